package course

import (
	"example.com/locklab/beyond/stage6_watchdog"
	"example.com/locklab/beyond/stage7_fencing"
	"example.com/locklab/beyond/stage8_queue"
	"example.com/locklab/simulator"
	"example.com/locklab/stage1_setnx"
	"example.com/locklab/stage2_expire"
	"example.com/locklab/stage3_atomic"
	"example.com/locklab/stage4_uuid"
	"example.com/locklab/stage5_lua"
)

var stages = []Lock{
	{
		Name: "stage1", Group: Basic, File: "stage1_setnx/lock.go", New: stage1_setnx.New,
		Idea: "SETNX, then DEL", Fault: simulator.Crash, Property: simulator.Deadlock, Next: "stage2",
	},
	{
		Name: "stage2", Group: Basic, File: "stage2_expire/lock.go", New: stage2_expire.New,
		Idea: "adds a TTL with EXPIRE", Fault: simulator.Crash, Property: simulator.Deadlock, Next: "stage3",
	},
	{
		Name: "stage3", Group: Basic, File: "stage3_atomic/lock.go", New: stage3_atomic.New,
		Idea: "SET NX and TTL in one", Fault: simulator.Slow, Property: simulator.ForeignUnlock, Next: "stage4",
	},
	{
		Name: "stage4", Group: Basic, File: "stage4_uuid/lock.go", New: stage4_uuid.New,
		Idea: "checks a UUID, then DEL", Fault: simulator.Pause, Property: simulator.ForeignUnlock, Next: "stage5",
	},
	{
		Name: "stage5", Group: Basic, File: "stage5_lua/lock.go", New: stage5_lua.New,
		Idea: "check and DEL in Lua", Fault: simulator.Slow, Property: simulator.Overlap, Next: "stage6",
	},
	{
		Name: "stage6", Group: Beyond, File: "beyond/stage6_watchdog/lock.go", New: stage6_watchdog.New,
		Idea: "renews the TTL", Fault: simulator.Pause, Property: simulator.LostUpdate, Next: "stage7",
	},
	{
		Name: "stage7", Group: Beyond, File: "beyond/stage7_fencing/lock.go", New: stage7_fencing.New,
		Idea: "numbers each grant", Fault: simulator.Pause, Property: simulator.Overlap, Next: "stage8",
	},
	{
		Name: "stage8", Group: Beyond, File: "beyond/stage8_queue/lock.go", New: stage8_queue.New,
		Idea: "first come, first served", Fault: simulator.Pause, Property: simulator.Overlap,
	},
}
