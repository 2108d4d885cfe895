package simulator

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/locklab/simulator/internal/process"
)

// Report is what a search found.
type Report struct {
	// Complete is false if the search was cut short; Stopped then says why.
	Complete bool   `json:"complete"`
	Stopped  string `json:"stopped,omitempty"`
	// Violations has one entry for each broken property, in the order of AllProperties.
	Violations []Violation `json:"violations"`
	Bounds     Bounds      `json:"bounds"` // as searched, with the defaults filled in
	States     int         `json:"states"`
	// Hang is a schedule after which a call has done its work but never returns, if there is one.
	Hang  string   `json:"hang,omitempty"`
	Notes []string `json:"notes,omitempty"` // further limits of this verdict
}

// Violation is a broken property, with a shortest schedule that breaks it. Its
// workers share a process only if the property holds without that.
type Violation struct {
	Property Property `json:"property"`
	Schedule string   `json:"schedule"`
	Summary  string   `json:"summary"`
	Trace    Trace    `json:"trace"`
	steps    int      // before a deadlock's long wait was folded into one
}

// Broken lists the broken properties. It is never nil.
func (r Report) Broken() []Property {
	broken := []Property{}
	for _, v := range r.Violations {
		broken = append(broken, v.Property)
	}
	return broken
}

// Explore tries every order of the workers' steps and every place for a fault,
// within the bounds. If ctx ends first, it returns what it has found, marked
// incomplete. An error means that the lock cannot be judged.
func Explore(ctx context.Context, newLock NewLock, b Bounds) (Report, error) {
	b, err := b.checked()
	if err != nil {
		return Report{}, err
	}
	reports, err := exploreAll(ctx, newLock, []Bounds{b})
	if err != nil {
		return Report{}, err
	}
	return reports[0], nil
}

// Matrix explores with each of b.Faults on its own, and returns a report for each.
// It is quicker than as many calls of Explore.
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
	return exploreAll(ctx, newLock, columns)
}

func exploreAll(ctx context.Context, newLock NewLock, all []Bounds) ([]Report, error) {
	reports := make([]Report, len(all))
	reset := func() {
		for i, b := range all {
			reports[i] = Report{Stopped: interrupted, Violations: []Violation{}, Bounds: b}
		}
	}
	reset()
	err := withModel(ctx, newLock, all[0].TTL, func(m *model) error {
		reset()
		for i := range reports {
			if err := m.explore(&reports[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && (ctx.Err() == nil || !errors.Is(err, ctx.Err())) {
		return nil, err
	}
	return reports, nil
}

const (
	interrupted = "it was interrupted"
	raceNote    = "The lock has a select or timers that race. Of each race, only the outcome that does the most was followed."
	mutexNote   = "Two callers of one lock value were not searched: one waits for a sync.Mutex, which the virtual clock cannot pass."
)

// spotCheck allows two changes to the fixed order, or else one fault.
func spotCheck(faults int) (reorders int) {
	if faults > 0 {
		return 0
	}
	return 2
}

// explore searches each layout that the report's bounds ask for.
func (m *model) explore(r *Report) error {
	if m.careful {
		r.Notes = append(r.Notes, raceNote)
	}
	b := r.Bounds
	if b.Layout == BothLayouts && m.sharingBlocks {
		b.Layout = Apart
	}
	stopped, err := m.search(b, r, func(int) int { return cmp.Or(b.MaxReorders, anyOrder) })
	if err == nil && stopped == "" && b.Layout == BothLayouts {
		b.Layout, b.Workers, b.MaxFaults = Shared, 2, min(b.MaxFaults, 1)
		if stopped, err = m.search(b, r, spotCheck); errors.Is(err, process.ErrMutex) {
			m.sharingBlocks, err = true, nil
		}
	}
	if r.Bounds.Layout == BothLayouts && m.sharingBlocks {
		r.Bounds.Layout, r.Notes = Apart, append(r.Notes, mutexNote)
	}
	if err == nil {
		r.Complete, r.Stopped = stopped == "", stopped
	}
	return err
}

// record adds a violation to the report.
func (m *model) record(r *Report, p Property, s schedule) error {
	steps := len(s.moves)
	if p == Deadlock {
		s.moves = m.foldWait(s)
	}
	trace, err := m.replay(s)
	if err != nil {
		return err
	}
	v := Violation{Property: p, Schedule: trace.Schedule, Trace: trace, steps: steps}
	for _, event := range trace.Events {
		for _, finding := range event.Findings {
			if finding.Property == p {
				v.Summary = finding.Summary
			}
		}
	}
	r.Violations = append(r.Violations, v)
	slices.SortFunc(r.Violations, func(a, b Violation) int { return cmp.Compare(bitOf(a.Property), bitOf(b.Property)) })
	return nil
}

// foldWait returns the shortest start of a deadlock's schedule after which
// playing on is enough to reach it.
func (m *model) foldWait(s schedule) []move {
	w, err := m.newWorld(s.workers, s.shared)
	if err != nil {
		return s.moves
	}
	w.begin()
	for n, next := range s.moves {
		if rest := w.clone(); rest.apply(move{kind: playOn}) == nil && rest.broken.has(Deadlock) {
			return append(s.moves[:n:n], move{kind: playOn})
		}
		if w.apply(next) != nil {
			break
		}
	}
	return s.moves // any error comes again when these are replayed
}
