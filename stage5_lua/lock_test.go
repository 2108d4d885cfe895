package stage5_lua

import (
	"context"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/flakyredis"
	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
)

func TestReleasesWithOneScript(t *testing.T) {
	lessontest.Sends(t, New, "SET lock A PX 300 NX", "release script (A)")
}

// Acquiring is one step and releasing is one step, so no fault finds a gap.
func TestNoDeadlockAndNoForeignUnlock(t *testing.T) {
	for _, fault := range simulator.FaultsFor(1) {
		lessontest.Prevents(t, New, fault, simulator.Deadlock, simulator.ForeignUnlock)
	}
}

// But nothing stops a holder whose TTL has run out. It works on beside the next
// one, and the shop oversells. Stages 6 and 7 deal with this.
func TestSlowHolderStillOverlaps(t *testing.T) {
	lessontest.Breaks(t, New, simulator.Slow, simulator.Overlap)
	lessontest.Breaks(t, New, simulator.Slow, simulator.LostUpdate)
}

// And when the reply to SET NX is lost, go-redis sends it again. The second one
// finds the first one's key, so the worker waits for its own lock to expire.
func TestLostReplyStalls(t *testing.T) {
	lessontest.Breaks(t, New, simulator.LostReply, simulator.Stall)
}

// A caller whose deadline passes during SET NX cannot know whether Redis ran it.
// This stage sends no release then, so the key stays for its TTL. Stage 6 fixes that.
func TestTimedOutAcquireLeavesItsKey(t *testing.T) {
	lessontest.SkipIfStrict(t)
	flakyredis.Test(t, func(t *testing.T, server *flakyredis.Server) {
		rdb := server.NewClientWith(redis.Options{ContextTimeoutEnabled: true})
		rdb.DelayNextCommand(300 * time.Millisecond)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()

		err := New(rdb, 30*time.Second)(ctx, "lock", func(context.Context) error { return nil })
		time.Sleep(time.Second)

		assert.ErrorIs(t, err, lock.ErrNotAcquired)
		assert.True(t, server.Exists("lock"))
		t.Logf("%v, yet the key stays for another %v", err, server.TTL("lock"))
	})
}

func TestRowOfTheMatrix(t *testing.T) {
	lessontest.HasRow(t, New, lessontest.Row{
		simulator.None:   {},
		simulator.Crash:  {},
		simulator.Slow:   {simulator.Overlap, simulator.LostUpdate},
		simulator.Expire: {simulator.Overlap, simulator.LostUpdate},
		simulator.Pause:  {simulator.Overlap, simulator.LostUpdate},
	})
}
