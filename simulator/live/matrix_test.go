package live_test

import (
	"slices"
	"testing"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/simulator"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestRealMatrixOfCounterexamples(t *testing.T) {
	redistest.RequireIntegration(t)
	bounds := simulator.Bounds{Workers: 2, MaxFaults: 1, Faults: append(simulator.FaultsFor(1), simulator.None)}
	all := course.Locks()
	reports := make([][]simulator.Report, len(all))
	var searches errgroup.Group
	for i, l := range all {
		searches.Go(func() (err error) {
			reports[i], err = simulator.Matrix(t.Context(), l.New, bounds)
			return err
		})
	}
	require.NoError(t, searches.Wait())

	// A replay mostly sleeps, so more run at once than t.Parallel would allow.
	var replays errgroup.Group
	replays.SetLimit(10)
	count := 0
	for i, l := range all {
		if isRefused(t, l.Name) {
			continue
		}
		var schedules []string
		for _, report := range reports[i] {
			require.True(t, report.Complete, l.Name)
			for _, v := range report.Violations {
				schedules = append(schedules, v.Schedule)
			}
		}
		require.NotEmpty(t, schedules, l.Name)
		slices.Sort(schedules)
		for _, schedule := range slices.Compact(schedules) {
			count++
			replays.Go(func() error {
				t.Run(l.Name+"/"+schedule, func(t *testing.T) {
					result, err := replay(t.Context(), l.Name, schedule, "auto")
					if l.Name == "watch-release" && divergesAtBackOff(result) {
						result.Departure = nil // the verdicts must still agree
					}
					requireSameRun(t, result, err)
					require.NotEmpty(t, result.Broken)
					if result.Attempts > 1 {
						t.Logf("it took %d attempts", result.Attempts)
					}
				})
				return nil
			})
		}
	}
	require.NoError(t, replays.Wait())
	t.Logf("%d counterexamples of %d locks", count, len(all))
}
