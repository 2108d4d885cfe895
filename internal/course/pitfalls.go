package course

import (
	"example.com/locklab/beyond/pitfalls"
	"example.com/locklab/simulator"
)

var pitfallLocks = []Lock{
	{
		Name: "no-defer", Group: Pitfall, File: "beyond/pitfalls/no_defer.go", New: pitfalls.NoDefer,
		Idea: "releases only on the normal path", Fault: simulator.Panic, Property: simulator.Deadlock, Next: "stage1",
	},
	{
		Name: "check-then-set", Group: Pitfall, File: "beyond/pitfalls/check_then_set.go", New: pitfalls.CheckThenSet,
		Idea: "looks for the key, then writes it", Fault: simulator.None, Property: simulator.Overlap, Next: "stage5",
	},
	{
		Name: "zero-ttl", Group: Pitfall, File: "beyond/pitfalls/zero_ttl.go", New: pitfalls.ZeroTTL,
		Idea: "an unset setting gives SetNX a TTL of 0", Fault: simulator.Crash, Property: simulator.Deadlock, Next: "stage5",
	},
	{
		Name: "script-no-rollback", Group: Pitfall, File: "beyond/pitfalls/script_no_rollback.go", New: pitfalls.ScriptNoRollback,
		Idea: "the script's EXPIRE fails after its SET ran", Fault: simulator.None, Property: simulator.Deadlock, Next: "take-by-script",
	},
	{
		Name: "loser-unlocks", Group: Pitfall, File: "beyond/pitfalls/loser_unlocks.go", New: pitfalls.LoserUnlocks,
		Idea: "defers a DEL before it knows that it won", Fault: simulator.None, Property: simulator.ForeignUnlock, Next: "stage5",
	},
	{
		Name: "node-token", Group: Pitfall, File: "beyond/pitfalls/node_token.go", New: pitfalls.NodeToken,
		Idea: "one token for all goroutines of a process", Fault: simulator.Slow, Property: simulator.ForeignUnlock, Next: "stage5",
	},
	{
		Name: "shared-handle", Group: Pitfall, File: "beyond/pitfalls/shared_handle.go", New: pitfalls.SharedHandle,
		Idea: "the next caller overwrites the token", Fault: simulator.Slow, Property: simulator.ForeignUnlock, Next: "stage5",
	},
	{
		Name: "cancelled-release", Group: Pitfall, File: "beyond/pitfalls/cancelled_release.go", New: pitfalls.CancelledRelease,
		Idea: "releases with the caller's context", Fault: simulator.Cancel, Property: simulator.Stall, Next: "stage5",
	},
	{
		Name: "blind-renew", Group: Pitfall, File: "beyond/pitfalls/blind_renew.go", New: pitfalls.BlindRenew,
		Idea: "renews without comparing the token", Fault: simulator.Pause, Property: simulator.ForeignRenew, Next: "stage6",
	},
	{
		Name: "orphan-watchdog", Group: Pitfall, File: "beyond/pitfalls/orphan_watchdog.go", New: pitfalls.OrphanWatchdog,
		Idea: "one way out leaves the watchdog running", Fault: simulator.Cancel, Property: simulator.Deadlock, Next: "stage6",
	},
	{
		Name: "pooled-wait", Group: Pitfall, File: "beyond/pitfalls/pooled_wait.go", New: pitfalls.PooledWait,
		Idea: "sends WAIT on another connection than SET", Fault: simulator.Failover, Property: simulator.Overlap, Next: "wait-replica",
	},
	{
		Name: "take-by-script", Group: Variant, File: "beyond/pitfalls/take_by_script.go", New: pitfalls.TakeByScript,
		Idea: "stage 5, acquired by a Lua script", Fault: simulator.Slow, Property: simulator.Overlap, Next: "stage6",
	},
}
