package simulator

import (
	"context"
	"fmt"
	"strings"
)

// Replay runs one schedule, such as a Violation's, and stops where it ends.
func Replay(ctx context.Context, newLock NewLock, scheduleText string) (Trace, error) {
	s, err := parseSchedule(scheduleText)
	if err != nil {
		return Trace{}, err
	}
	var trace Trace
	err = withModel(ctx, newLock, s.ttl, func(m *model) (err error) {
		trace, err = m.replay(s)
		return err
	})
	return trace, err
}

func (m *model) replay(s schedule) (Trace, error) {
	w, err := m.tell(s)
	if err != nil {
		return Trace{}, err
	}
	if err := w.play(s.moves...); err != nil {
		return Trace{}, err
	}
	return w.trace(), w.confirm()
}

// tell returns the world at the start of a schedule, ready to put it into words.
func (m *model) tell(s schedule) (*world, error) {
	w, err := m.newWorld(s.workers, s.shared)
	if err != nil {
		return nil, err
	}
	w.story = &story{}
	w.begin()
	return w, nil
}

// play makes moves that nobody has checked yet.
func (w *world) play(moves ...move) error {
	for n, m := range moves {
		if !w.allows(m) {
			return w.misfit(n, m)
		}
		if err := w.apply(m); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) misfit(n int, m move) error {
	var possible []string
	for _, other := range w.moves(0, nil) {
		possible = append(possible, other.String())
	}
	reason := "the run is over by then"
	if len(possible) > 0 {
		reason = "faults aside, what can happen there is " + strings.Join(possible, " or ")
	}
	if err := w.confirm(); err != nil {
		return err
	}
	return fmt.Errorf("step %d of the schedule, %q, does not fit this lock: %s. A schedule fits the lock that it was found on", n+1, m, reason)
}

// confirm runs each process again from its start, to see that it does the same.
func (w *world) confirm() error {
	for _, k := range w.workers {
		if k.process != nil {
			if err := w.lab.Confirm(k.process); err != nil {
				return err
			}
		}
	}
	return nil
}
