package simulator

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/stage1_setnx"
	"example.com/locklab/stage2_expire"
	"example.com/locklab/stage3_atomic"
	"example.com/locklab/stage4_uuid"
	"example.com/locklab/stage5_lua"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var stages = map[string]NewLock{
	"stage1": stage1_setnx.New, "stage2": stage2_expire.New, "stage3": stage3_atomic.New,
	"stage4": stage4_uuid.New, "stage5": stage5_lua.New,
}

func oneFault(faults ...Fault) Bounds { return Bounds{Workers: 2, MaxFaults: 1, Faults: faults} }

// row abbreviates a lock's verdicts under none, crash, slow, expire and pause,
// and checks that each schedule replays to its violation.
func row(t *testing.T, newLock NewLock, layout Layout) string {
	t.Helper()
	letters := map[Property]string{Deadlock: "D", ForeignUnlock: "F", ForeignRenew: "R", Overlap: "O", LostUpdate: "L", Stall: "S"}
	bounds := oneFault(append([]Fault{None}, BasicFaults()...)...)
	bounds.Layout = layout
	reports, err := Matrix(t.Context(), newLock, bounds)
	require.NoError(t, err)
	var cells []string
	for _, report := range reports {
		require.True(t, report.Complete)
		cell := ""
		for _, v := range report.Violations {
			cell += letters[v.Property]
			trace, err := Replay(t.Context(), newLock, v.Schedule)
			require.NoError(t, err)
			require.Contains(t, trace.Broken, v.Property, v.Schedule)
			require.NotEmpty(t, v.Summary)
		}
		cells = append(cells, "|"+cell)
	}
	return strings.Join(cells, " ")
}

const (
	likeStage3 = "| | |FOL |FOL |FOL"
	likeStage4 = "| | |OL |FOL |FOL"
	likeStage5 = "| | |OL |OL |OL"
)

// The letters D, F and O are those of an independent SPIN model.
func TestTheFiveStages(t *testing.T) {
	for name, want := range map[string]string{
		"stage1": "| |D | | |", "stage2": "| |D |FOL |FOL |FOL", "stage3": likeStage3, "stage4": likeStage4, "stage5": likeStage5,
	} {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "stage4")
			t.Parallel()
			assert.Equal(t, want, row(t, stages[name], BothLayouts))
		})
	}
}

var zoo = map[string]struct {
	recipe
	want string
}{
	"hash":                   {recipe{take: takeHash, release: releaseScript(`return redis.call("HDEL", KEYS[1], ARGV[1])`)}, likeStage5},
	"hash, deleted blindly":  {recipe{take: takeHash, release: plainDelete}, likeStage3},
	"WATCH to take":          {recipe{take: takeByWatch}, likeStage5},
	"WATCH to release":       {recipe{release: releaseByWatch("")}, likeStage5},
	"WATCH of the wrong key": {recipe{release: releaseByWatch("s")}, likeStage4},
	"released by PEXPIRE 0":  {recipe{release: releaseScript(`return redis.call("PEXPIRE", KEYS[1], 0)`)}, likeStage3},
	"never released":         {recipe{release: func(context.Context, claim) error { return nil }}, "|S |S |OLS |OLS |OLS"},
	"waiters renew":          {recipe{take: takeAndAlwaysExpire}, "|R |DR |R |ROL |R"},
	"watchdog":               {recipe{around: watchdog(compareAndRenew, 1000)}, "| | | |OL |OL"},
	"watchdog that tires":    {recipe{around: watchdog(compareAndRenew, 2)}, likeStage5},
	"blind watchdog":         {recipe{around: watchdog(blindRenew, 1000)}, "| | |R |OL |ROL"},
	"fence after the grant":  {recipe{around: fenced}, "| | |O |O |O"},
	"BLPOP":                  {recipe{take: takeOrBlock("0.1"), release: releaseAndRing}, likeStage5},
	"BLPOP for ever":         {recipe{take: takeOrBlock("0"), release: releaseAndRing}, "| |D |D |DOLS |D"},
	"pub/sub":                {recipe{take: takeOrListen(true), release: releaseAndRing}, "| | |OL |OLS |OL"},
	"pub/sub, missed wake":   {recipe{take: takeOrListen(false), release: releaseAndRing}, "|S |S |OLS |OLS |OLS"},
	"expiry in the value":    {recipe{take: takeByTimestamp, release: plainDelete}, "| | |FOLS | |FOLS"},
	"sorted set": {recipe{
		take: script(`redis.call("ZREMRANGEBYSCORE", KEYS[1], "-inf", ARGV[3])
			if redis.call("ZCARD", KEYS[1]) > 0 then return 0 end
			redis.call("ZADD", KEYS[1], ARGV[3] + ARGV[2], ARGV[1]) redis.call("PEXPIRE", KEYS[1], ARGV[2]) return 1`),
		release: releaseScript(`return redis.call("ZREM", KEYS[1], ARGV[1])`),
	}, likeStage5},
	"list as a queue": {recipe{
		take: script(`if not redis.call("LPOS", KEYS[1], ARGV[1]) then redis.call("RPUSH", KEYS[1], ARGV[1]) end
			return redis.call("LINDEX", KEYS[1], 0) == ARGV[1] and 1 or 0`),
		release: releaseScript(`return redis.call("LREM", KEYS[1], 1, ARGV[1])`),
	}, "| |D | | |"},
	"its own, longer TTL":         {recipe{take: script(`return redis.call("SET", KEYS[1], ARGV[1], "NX", "EX", 1) and 1 or 0`)}, likeStage5},
	"ticker and timer that tie":   {recipe{take: takeEvery(100 * time.Millisecond)}, likeStage5},
	"pub/sub channel":             {recipe{take: takeOrWaitOnChannel, release: releaseAndRing}, likeStage5},
	"INCR in a pipeline":          {recipe{take: takeByPipeline, release: plainDelete}, "|R |R |FROL |FROL |FROL"},
	"watchdog that renews by SET": {recipe{around: watchdog(renewBySet, 3)}, "| | |FOL |OL |FROL"},
	"side key":                    {recipe{around: listed}, likeStage5},
	"flag without a token": {recipe{
		take:    script(`if redis.call("GET", KEYS[1]) == "1" then return 0 end redis.call("SET", KEYS[1], 1, "PX", ARGV[2]) return 1`),
		release: releaseScript(`redis.call("SET", KEYS[1], 0) return 1`),
	}, likeStage3},
	"clock token, late start": {recipe{token: tokenMakers["clock"], take: func(ctx context.Context, c claim) (bool, error) {
		time.Sleep(50 * time.Millisecond)
		return setNX(ctx, c)
	}}, likeStage3},
	"no exclusion": {recipe{take: func(context.Context, claim) (bool, error) { return true, nil }}, "|OL |OL |OL |OL |OL"},
}

func TestLocksThatPeopleWrite(t *testing.T) {
	for name, animal := range zoo {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "hash", "WATCH to release", "pub/sub")
			t.Parallel()
			assert.Equal(t, animal.want, row(t, animal.New, Apart))
		})
	}
}

func TestAnyKindOfToken(t *testing.T) {
	makers := maps.Clone(tokenMakers)
	if os.Getpid() >= 100 { // a smaller number cannot be told from any other
		makers["pid"] = func() string { return fmt.Sprintf("shop:%d:1", os.Getpid()) }
	}
	for name, token := range makers {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "counter")
			t.Parallel()
			want := likeStage4
			if name == "clock" || name == "counter" { // two processes can make the same
				want = likeStage3
			}
			assert.Equal(t, want, row(t, recipe{token: token, release: getThenDelete}.New, Apart))
		})
	}
}

func TestALeaseThatIsNoTTL(t *testing.T) {
	tier.Slow.Require(t)
	release := releaseScript(`return redis.call("HGET", KEYS[1], "owner") == ARGV[1] and redis.call("DEL", KEYS[1]) or 0`)
	reports, err := Matrix(t.Context(), recipe{take: takeFiveSecondLease, release: release}.New,
		Bounds{Workers: 2, MaxFaults: 1, Faults: []Fault{Crash, Slow}, Layout: Apart})
	require.NoError(t, err)
	assert.Empty(t, reports[0].Broken())
	assert.Equal(t, []Property{Overlap, LostUpdate}, reports[1].Broken())
}

func TestACancelCanFallInsideAScriptsFirstRun(t *testing.T) {
	forgetsItsGrant := takesBy(func(ctx context.Context, c claim) (bool, error) {
		taken, err := script(`return redis.call("SET", KEYS[1], ARGV[1], "NX", "PX", ARGV[2]) and 1 or 0`)(ctx, c)
		return taken && ctx.Err() == nil, err
	})
	report, err := Explore(t.Context(), forgetsItsGrant, oneFault(Cancel))
	require.NoError(t, err)
	assert.Equal(t, []Property{Stall}, report.Broken())
}

func TestTheOtherFaults(t *testing.T) {
	tier.Slow.Require(t)
	reports, err := Matrix(t.Context(), stage5_lua.New, oneFault(Panic, Cancel, LostReply, Failover, Error, Delay, Skew))
	require.NoError(t, err)
	for i, want := range [][]Property{{}, {}, {Stall}, {Overlap, LostUpdate, Stall}, {Stall}, {Overlap, LostUpdate, Stall}, {}} {
		assert.Equal(t, want, reports[i].Broken(), reports[i].Bounds.Faults)
	}

	reports, err = Matrix(t.Context(), recipe{around: onAnotherGoroutine}.New, oneFault(Panic, Cancel))
	require.NoError(t, err)
	assert.Empty(t, reports[0].Broken())
	assert.Contains(t, reports[1].Broken(), Overlap)

	// A counter starts again after a failover, so its numbers no longer protect the stock.
	report, err := Explore(t.Context(), recipe{around: fenced}.New, oneFault(Failover))
	require.NoError(t, err)
	assert.Contains(t, report.Broken(), LostUpdate)
}

func TestAFailoverLosesAnyTail(t *testing.T) {
	tier.Slow.Require(t)
	for name, lost := range map[string]string{"stage1": "DEL", "stage2": "PEXPIRE"} {
		report, err := Explore(t.Context(), stages[name], oneFault(Failover))
		require.NoError(t, err)
		require.Contains(t, report.Broken(), Deadlock, "%s loses its %s", name, lost)
		assert.Contains(t, report.Violations[0].Schedule, "-sync-")
	}
}

func TestASlowReplyBreaksStage4(t *testing.T) {
	report, err := Explore(t.Context(), stages["stage4"], oneFault(Delay))
	require.NoError(t, err)
	require.Equal(t, ForeignUnlock, report.Violations[0].Property)
	events := report.Violations[0].Trace.Events
	struck := slices.IndexFunc(events, func(e Event) bool { return e.Fault == Delay })
	assert.Equal(t, "GET lock, the reply is held up", events[struck-1].Text+", "+events[struck].Text)
}

func TestARequestLandsAfterItsSenderGaveUp(t *testing.T) {
	// go-redis times out and resends. The copy takes the lock and releases it; then the first lands.
	trace, err := Replay(t.Context(), stages["stage5"], "v1-1w-delayA-t-t-A-A2-A-A")
	require.NoError(t, err)
	last := trace.Events[len(trace.Events)-1]
	assert.Equal(t, EventReturn, trace.Events[len(trace.Events)-2].Kind)
	assert.Equal(t, "SET OK A", last.Command+" "+last.Reply+" "+last.Keys[0].Owner)
}

func TestADelayedTransactionKeepsItsWatch(t *testing.T) {
	tier.Slow.Require(t)
	report, err := Explore(t.Context(), zoo["WATCH to release"].New, Bounds{Workers: 2, MaxFaults: 2, Faults: []Fault{Delay, Crash}, Layout: Apart})
	require.NoError(t, err)
	assert.Equal(t, []Property{Overlap, LostUpdate, Stall}, report.Broken())
}

func TestOnlyAHashIsAnsweredWithNoScript(t *testing.T) {
	byHash := recipe{release: func(ctx context.Context, c claim) error {
		return c.rdb.EvalSha(ctx, strings.Repeat("0", 40), []string{c.key}).Err()
	}}
	trace, err := Replay(t.Context(), byHash.New, "v1-1w-A-A-A")
	require.NoError(t, err)
	sent := trace.Events[len(trace.Events)-2]
	assert.Regexp(t, "^EVALSHA .* NOSCRIPT", sent.Text+" "+sent.Reply)
}
