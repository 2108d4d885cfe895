//go:build unix

package main

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// usage is what some work took.
type usage struct {
	wall, processor time.Duration
	megabytes       int64 // at the peak
	output          string
}

// execute runs a program in a folder.
func execute(ctx context.Context, dir string, args ...string) (usage, error) {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir = dir
	start := time.Now()
	output, err := command.CombinedOutput()
	if err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	state := command.ProcessState
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) >> 10 //nolint:unconvert // 32 bits on some systems
	if runtime.GOOS == "darwin" {                                  // which counts bytes, not kilobytes
		peak >>= 10
	}
	return usage{time.Since(start), state.UserTime() + state.SystemTime(), peak, string(output)}, nil
}

// timed measures only the time on the clock.
func timed(f func() error) func() (usage, error) {
	return func() (usage, error) {
		start := time.Now()
		err := f()
		return usage{wall: time.Since(start)}, err
	}
}

// medians runs its rivals in turn, so that a change in the machine's speed touches
// them all. It stops after 11 rounds, or after about 5 seconds for each rival.
func medians(rivals ...func() (usage, error)) ([]usage, error) {
	walls, processors := make([][]time.Duration, len(rivals)), make([][]time.Duration, len(rivals))
	results := make([]usage, len(rivals))
	for start := time.Now(); len(walls[0]) < 11 && time.Since(start) < time.Duration(len(rivals))*5*time.Second; {
		for i, rival := range rivals {
			took, err := rival()
			if err != nil {
				return nil, err
			}
			walls[i], processors[i] = append(walls[i], took.wall), append(processors[i], took.processor)
			results[i] = usage{median(walls[i]), median(processors[i]), max(results[i].megabytes, took.megabytes), took.output}
		}
	}
	return results, nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func short(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Round(time.Millisecond).Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func ratio(slow, fast time.Duration) string {
	return fmt.Sprintf("%.1fx", slow.Seconds()/fast.Seconds())
}
