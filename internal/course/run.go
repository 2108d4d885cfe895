package course

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/locklab/simulator"
)

// Explore searches the entry's scenario if it has one, and otherwise its lock.
func (l Lock) Explore(ctx context.Context, b simulator.Bounds) (simulator.Report, error) {
	if l.Scenario == nil {
		return simulator.Explore(ctx, l.New, b)
	}
	s, err := l.scenarioFor(b)
	if err != nil {
		return simulator.Report{}, err
	}
	report, err := simulator.ExploreScenario(ctx, s, b)
	l.noteTooFewWorkers(&report, b.Workers)
	return report, err
}

// Matrix is Explore with each of b.Faults on its own.
func (l Lock) Matrix(ctx context.Context, b simulator.Bounds) ([]simulator.Report, error) {
	if l.Scenario == nil {
		return simulator.Matrix(ctx, l.New, b)
	}
	s, err := l.scenarioFor(b)
	if err != nil {
		return nil, err
	}
	var columns []simulator.Bounds
	for i, fault := range b.Faults {
		if !slices.Contains(b.Faults[:i], fault) {
			column := b
			column.Faults = []simulator.Fault{fault}
			columns = append(columns, column)
		}
	}
	reports, err := simulator.ExploreScenarioEach(ctx, s, columns...)
	for i := range reports {
		l.noteTooFewWorkers(&reports[i], b.Workers)
	}
	return reports, err
}

func (l Lock) noteTooFewWorkers(report *simulator.Report, workers int) {
	if workers < l.Workers {
		report.Notes = append(report.Notes, fmt.Sprintf("This tests little: it takes %d workers to break the invariant, and the search had %d.", l.Workers, workers))
	}
}

// Replay runs one of the entry's schedules.
func (l Lock) Replay(ctx context.Context, schedule string) (simulator.Trace, error) {
	if l.Scenario == nil {
		return simulator.Replay(ctx, l.New, schedule)
	}
	b, err := simulator.ScheduleBounds(schedule)
	if err != nil {
		return simulator.Trace{}, err
	}
	return simulator.ReplayScenario(ctx, l.Scenario(b.Workers, b.TTL), schedule)
}

func (l Lock) scenarioFor(b simulator.Bounds) (simulator.Scenario, error) {
	if b.Workers < 1 || b.Workers > simulator.WorkerLimit {
		return simulator.Scenario{}, fmt.Errorf("workers must be from 1 to %d, got %d", simulator.WorkerLimit, b.Workers)
	}
	return l.Scenario(b.Workers, cmp.Or(b.TTL, simulator.DefaultTTL)), nil
}

// ScenarioNote goes with every verdict on a scenario.
const ScenarioNote = "A scenario is checked only for deadlock and for its invariant."

// Properties returns those that a search of the entry checks.
func (l Lock) Properties() []simulator.Property {
	if l.Scenario == nil {
		return simulator.LockProperties()
	}
	return []simulator.Property{simulator.Deadlock, simulator.Invariant}
}

// NeedLocks refuses a scenario for something, such as a command, that can run only a lock.
func NeedLocks(what string, entries ...Lock) error {
	for _, l := range entries {
		if l.Scenario != nil {
			return NotALockError{what, l.Name}
		}
	}
	return nil
}

// NotALockError is the refusal of NeedLocks.
type NotALockError struct{ What, Scenario string }

func (e NotALockError) Error() string {
	return fmt.Sprintf("%s takes a lock, and %s is a scenario", e.What, e.Scenario)
}
