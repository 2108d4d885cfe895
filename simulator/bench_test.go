package simulator

import (
	"testing"

	"example.com/locklab/beyond/stage8_queue"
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
		benchmarkExplore(b, stage8_queue.New, Bounds{Workers: 3, MaxFaults: 1, Faults: AllFaults()})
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
