package simulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/search"
	"example.com/locklab/simulator/internal/world"
)

// Explore tries every order of the workers' steps and every place for a fault,
// within the bounds. If ctx ends first, it returns what it has found, marked
// incomplete. An error means that the lock cannot be judged.
func Explore(ctx context.Context, newLock NewLock, b Bounds) (Report, error) {
	return first(ExploreEach(ctx, newLock, b))
}

func first(reports []Report, err error) (Report, error) {
	if err != nil {
		return Report{}, err
	}
	return reports[0], nil
}

// Matrix explores with each of b.Faults on its own, and returns a report for each.
func Matrix(ctx context.Context, newLock NewLock, b Bounds) ([]Report, error) {
	b, err := b.checked()
	if err != nil || len(b.Faults) == 0 {
		return nil, cmp.Or(err, errors.New("a matrix needs at least one fault, which may be "+string(None)))
	}
	var columns []Bounds
	for _, fault := range b.Faults {
		column := b
		column.Faults = []Fault{fault}
		columns = append(columns, column)
	}
	return ExploreEach(ctx, newLock, columns...)
}

// ExploreEach returns a report for each of some bounds with one TTL. It is quicker
// than as many calls of Explore, because it runs the lock only once for each history.
func ExploreEach(ctx context.Context, newLock NewLock, bounds ...Bounds) ([]Report, error) {
	return exploreEach(ctx, model.Subject{NewLock: newLock}, bounds)
}

func exploreEach(ctx context.Context, subject model.Subject, bounds []Bounds) (reports []Report, err error) {
	all := make([]Bounds, len(bounds))
	for i, b := range bounds {
		if all[i], err = b.checked(); err != nil {
			return nil, err
		}
	}
	if len(all) == 0 || slices.ContainsFunc(all, func(b Bounds) bool { return b.TTL != all[0].TTL || b.Servers != all[0].Servers }) {
		return nil, errors.New("the searches must be one or more, and have the same TTL and servers")
	}
	reports = make([]Report, len(all))
	reset := func() {
		for i, b := range all {
			reports[i] = Report{Stopped: "it was interrupted", Violations: []Violation{}, Bounds: b}
		}
	}
	reset()
	subject.TTL, subject.Servers = all[0].TTL, all[0].Servers
	err = subject.With(ctx, func(m *model.Model) (err error) {
		reset()
		for i := 0; i < len(reports) && err == nil; i++ {
			err = (&exploration{ctx: ctx, model: m, Report: &reports[i]}).run()
		}
		return err
	})
	if err != nil && (ctx.Err() == nil || !errors.Is(err, ctx.Err())) {
		return nil, err
	}
	return reports, nil
}

// exploration fills in one report, by a search for each layout.
type exploration struct {
	*Report
	ctx    context.Context
	model  *model.Model
	found  search.Failures
	struck model.KindSet
}

func (e *exploration) run() error {
	given := e.Bounds.TTL
	if e.model.Scenario {
		e.model.DeadlockAfter = max(e.model.DeadlockAfter, e.Bounds.DeadlockAfter)
	}
	e.Bounds, e.Queues = e.Bounds.withCaps(e.model.Profile), e.model.Queues
	b := e.Bounds
	b.TTL = given
	var reorders func(faults int) int
	if b.MaxReorders > 0 {
		reorders = func(int) int { return b.MaxReorders }
	}
	err := e.search(b, false, reorders)
	if err == nil && e.model.Runner.Jitter && reorders == nil {
		err = e.search(b, true, reorders)
	}
	if err == nil && b.Layout == BothLayouts {
		e.Sampled = append(e.Sampled, SampledSharing)
		b.Layout, b.Workers, b.MaxFaults, b.Arrival = Shared, 2, min(b.MaxFaults, 1), 0
		err = e.search(b, false, spotCheck)
	}
	e.noteLimits(err == nil)
	switch {
	case errors.Is(err, search.ErrMemory):
		e.Stopped = fmt.Sprintf("it reached its memory limit of %d MB", b.MemoryMB)
		return nil
	case err == nil:
		e.Complete, e.Stopped = true, ""
	}
	return err
}

// spotCheck allows two changes to the fixed order, or else one fault.
func spotCheck(faults int) (reorders int) {
	if faults > 0 {
		return 0
	}
	return 2
}

func (e *exploration) search(b Bounds, slowest bool, reorders func(faults int) int) error {
	space := &model.Space{Model: e.model, Faults: model.KindsOf(b.Faults...), MaxFaults: b.MaxFaults, Reorders: reorders}
	if b.FirstFault != "" {
		space.First = model.KindsOf(b.FirstFault)
	}
	onTime := b.setup()
	onTime.Slowest = slowest
	setups, starts, err := e.model.Starts(onTime)
	if err != nil {
		return err
	}
	earlier := e.States
	s := search.Search[model.State, world.Move]{Model: space, MaxBytes: b.MemoryMB << 20, Known: e.found}
	s.Found = func(failures search.Failures, path search.Path[world.Move]) error {
		return e.record(failures, setups[path.Start], path.Moves)
	}
	if b.Progress != nil {
		s.Progress = func() { b.Progress(earlier + s.States()) }
	}
	err = s.Run(e.ctx, starts...)
	e.States, e.found, e.struck = earlier+s.States(), s.Known, e.struck|space.Struck
	e.sampled(space.Lost > 0, SampledTiming, "some runs were cut short, because the random sleeps seldom led there again.")
	if space.Blocked != nil {
		e.sampled(true, SampledMutex, "the orders in which one caller waits for another's sync.Mutex in the middle of its call ("+space.Blocked.Line+") were left out.")
	}
	return err
}

// record adds the failures at the end of a path to the report.
func (e *exploration) record(failures search.Failures, setup model.Setup, path []world.Move) error {
	if failures&model.Hang != 0 {
		schedule, err := e.model.Record(setup, path, false)
		if err != nil {
			return err
		}
		e.Hang = schedule.String()
		e.note(true, "A call of the lock never returns after %s.", e.Hang)
	}
	for _, p := range model.Properties(failures) {
		v, err := e.violation(p, setup, path)
		if err != nil {
			return err
		}
		e.Violations = append(e.Violations, v)
	}
	for _, p := range model.UnexcusedProperties(failures) {
		v, err := e.violation(p, setup, path)
		if err != nil {
			return err
		}
		e.Unexcused = append(e.Unexcused, v)
	}
	slices.SortFunc(e.Violations, func(a, b Violation) int { return cmp.Compare(model.FailureOf(a.Property), model.FailureOf(b.Property)) })
	return nil
}

func (e *exploration) violation(p Property, setup model.Setup, path []world.Move) (v Violation, err error) {
	schedule, err := e.model.Record(setup, path, p == Deadlock)
	if err != nil {
		return v, err
	}
	v = Violation{Property: p, Schedule: schedule.String()}
	v.Trace, err = replay(e.model, schedule)
	for _, event := range v.Trace.Events {
		if at := slices.IndexFunc(event.Findings, func(f Finding) bool { return f.Property == p }); at >= 0 {
			v.Summary = event.Findings[at].Summary
		}
	}
	if err == nil && p == Deadlock && returnsEarly(v.Trace) {
		err = fmt.Errorf("with no fault and the lock free, a call keeps returning without its work, after the schedule %s. %s", v.Schedule, model.UseAScenario)
	}
	return v, err
}

// returnsEarly tells whether the last worker to give up had no fault and no lock in its way.
func returnsEarly(run Trace) bool {
	early := false
	for _, event := range run.Events {
		if event.Fault != "" {
			return false
		}
		if event.Kind == EventGiveUp {
			early = !slices.ContainsFunc(event.Keys, func(k Key) bool { return k.Lock })
		}
	}
	return early
}
