package live_test

import (
	"strings"
	"testing"

	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/simulator/live"
	"github.com/stretchr/testify/require"
)

// isRefused tells whether a lock of the course cannot run on this server. Then its replay must say why.
func isRefused(t *testing.T, name string) bool {
	const alone = "v1-1w-run-run"
	switch command := map[string]string{"delex": "DELEX", "delifeq": "DELIFEQ"}[name]; {
	case name == "wait-replica" || name == "pooled-wait":
		_, err := replay(t.Context(), name, alone, "auto")
		require.ErrorIs(t, err, live.ErrNotForReal)
		require.ErrorContains(t, err, "WAIT")
	case command != "" && !redistest.Has(t, command):
		result, err := replay(t.Context(), name, alone, "auto")
		require.NoError(t, err)
		require.NotNil(t, result.Departure)
		require.Contains(t, result.Departure.Real, "unknown command '"+command+"'")
	default:
		return false
	}
	return true
}

// divergesAtBackOff knows one difference. go-redis's resends on a broken WATCH connection never reach
// the gate. The simulator shows their back-off as a step of 1ms, and a real run does not.
func divergesAtBackOff(result live.Result) bool {
	d := result.Departure
	return d != nil && d.Simulated == "1ms pass" && strings.Contains(d.Real, "Conn is in a bad state")
}
