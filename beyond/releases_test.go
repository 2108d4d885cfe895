package beyond_test

import (
	"testing"

	"example.com/locklab/beyond/delex"
	"example.com/locklab/beyond/delifeq"
	"example.com/locklab/beyond/watchrelease"
	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator"
	"example.com/locklab/stage5_lua"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReleasesWithoutLuaHaveTheVerdictsOfStage5(t *testing.T) {
	const acquire = "SET lock A PX 300 NX"
	faults := append(simulator.FaultsFor(1), simulator.None)
	want := lessontest.Verdicts(t, stage5_lua.New, faults...)
	for name, c := range map[string]struct {
		newLock simulator.NewLock
		sends   []string
	}{
		"delex":         {delex.New, []string{acquire, "DELEX lock IFEQ A"}},
		"delifeq":       {delifeq.New, []string{acquire, "DELIFEQ lock A"}},
		"watch-release": {watchrelease.New, []string{acquire, "WATCH lock", "GET lock", "MULTI; DEL lock; EXEC"}},
	} {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "delex")
			assert.Equal(t, want, lessontest.Verdicts(t, c.newLock, faults...))
			lessontest.Sends(t, c.newLock, c.sends...)
		})
	}
}

// The same verdict, but one more way to it: a lost reply ends this release before its DEL.
func TestLostReplyInAWatchedReleaseStalls(t *testing.T) {
	const schedule = "v1-2w-A-A-loseA-run"
	watched, err := simulator.Replay(t.Context(), watchrelease.New, schedule)
	require.NoError(t, err)
	assert.Equal(t, []simulator.Property{simulator.Stall}, watched.Broken)
	lessontest.Survives(t, stage5_lua.New, schedule)
}
