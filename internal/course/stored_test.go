package course_test

import (
	"os"
	"strings"
	"testing"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A change to the simulator, or to the steps of a lock, must keep what people have stored.
func TestStoredSchedulesReplayAsTheyDid(t *testing.T) {
	stored, err := os.ReadFile("testdata/v1-schedules.tsv")
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(stored)), "\n")[1:]
	require.NotEmpty(t, lines)
	for i, line := range lines {
		if i%16 != 0 && !tier.Slow.On() {
			continue
		}
		fields := strings.Fields(line)
		l, err := course.Find(fields[0])
		require.NoError(t, err)
		want := []simulator.Property{}
		for name := range strings.SplitSeq(fields[2], ",") {
			if name != "-" {
				want = append(want, simulator.Property(name))
			}
		}
		trace, err := simulator.Replay(t.Context(), l.New, fields[1])
		if assert.NoError(t, err, line) {
			assert.Equal(t, want, trace.Broken, line)
		}
	}
}
