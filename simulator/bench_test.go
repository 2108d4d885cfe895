package simulator

import (
	"testing"

	"example.com/locklab/beyond/stage8_queue"
	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/world"
	"github.com/stretchr/testify/require"
)

var crashSlowPause = []Fault{Crash, Slow, Pause}

func benchmarkExplore(b *testing.B, newLock NewLock, bounds Bounds) {
	for b.Loop() {
		report, err := Explore(b.Context(), newLock, bounds)
		require.NoError(b, err)
		require.True(b, report.Complete)
		b.ReportMetric(float64(report.States), "states")
	}
}

func BenchmarkExplore(b *testing.B) {
	b.Run("stage5,4w,2f", func(b *testing.B) {
		benchmarkExplore(b, stages["stage5"], Bounds{Workers: 4, MaxFaults: 2, Faults: crashSlowPause})
	})
	b.Run("stage4,5w,2f", func(b *testing.B) {
		benchmarkExplore(b, stages["stage4"], Bounds{Workers: 5, MaxFaults: 2, Faults: BasicFaults()})
	})
	b.Run("stage8,3w,1f", func(b *testing.B) {
		benchmarkExplore(b, stage8_queue.New, Bounds{Workers: 3, MaxFaults: 1, Faults: FaultsFor(1)})
	})
}

func BenchmarkStress(b *testing.B) {
	for name, newLock := range map[string]NewLock{"stage5": stages["stage5"], "stage8": stage8_queue.New} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := Stress(b.Context(), newLock, Load{Workers: 200, Rounds: 5, Faults: BasicFaults()})
				require.NoError(b, err)
			}
		})
	}
}

// BenchmarkEnumeration sets the search beside running every schedule from its
// start, with nothing merged or remembered. Both skip the pauses that cannot matter.
func BenchmarkEnumeration(b *testing.B) {
	bounds := Bounds{Workers: 3, MaxFaults: 1, Faults: crashSlowPause, Layout: Apart}
	b.Run("search", func(b *testing.B) { benchmarkExplore(b, stages["stage5"], bounds) })
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, model.Subject{NewLock: stages["stage5"], TTL: DefaultTTL}.With(b.Context(), func(m *model.Model) error {
				schedules, err := runEverySchedule(m, bounds)
				b.ReportMetric(float64(schedules), "schedules")
				return err
			}))
		}
	})
}

func runEverySchedule(m *model.Model, b Bounds) (schedules int, err error) {
	space := model.Space{Model: m, Faults: model.KindsOf(b.Faults...), MaxFaults: b.MaxFaults}
	for starts := [][]world.Move{nil}; len(starts) > 0; schedules++ {
		moves := starts[len(starts)-1]
		starts = starts[:len(starts)-1]
		m.ForgetProcesses()
		s, err := m.Start(model.Setup{Workers: b.Workers}, nil)
		for n := 0; err == nil && (n < len(moves) || len(space.Choices(s, nil)) > 0); n++ {
			if n == len(moves) {
				choices := space.Choices(s, nil)
				for _, other := range choices[1:] {
					starts = append(starts, append(moves[:n:n], other))
				}
				moves = append(moves, choices[0])
			}
			err = s.Apply(moves[n])
		}
		if err != nil {
			return 0, err
		}
	}
	return schedules, nil
}
