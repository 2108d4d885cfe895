package simulator

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/judge"
)

// Comparison is one story played on two locks.
type Comparison struct {
	Original Trace `json:"original"`
	// Other has a schedule of its own, because the locks may differ in their steps.
	// Its events carry the step numbers of Original, so that the two line up.
	Other Trace `json:"other"`
	// PartsAt is the first step after which the two differ in who has the lock,
	// whether it has a TTL, who is working, or what broke. It is 0 if they never do.
	PartsAt int `json:"parts_at"`
	// OriginalThen and OtherThen describe the two at that step.
	OriginalThen string `json:"original_then,omitempty"`
	OtherThen    string `json:"other_then,omitempty"`
}

// beat is what one step of a schedule meant, in terms that fit any lock.
type beat struct {
	move
	endsWork    bool
	before      phase // of the worker
	moreDue     bool  // the worker has another step due afterwards
	entered     bool
	releaseLeft int // steps of a usual release that are still to come
	after       situation
}

// situation is what a reader sees of a world, without the lock's own details.
type situation struct {
	now   time.Duration
	words string
}

// Compare replays a schedule on original, and plays the same story on other: the
// same workers take, work and release in the same order, under the same faults.
func Compare(ctx context.Context, original, other NewLock, scheduleText string) (Comparison, error) {
	s, err := parseSchedule(scheduleText)
	if err != nil {
		return Comparison{}, err
	}
	var c Comparison
	var beats []beat
	err = withModel(ctx, original, s.ttl, func(m *model) (err error) {
		if c.Original, err = m.replay(s); err == nil {
			beats, err = m.beats(s)
		}
		return err
	})
	if err != nil {
		return Comparison{}, err
	}
	err = withModel(ctx, other, s.ttl, func(m *model) error { return m.retell(s, beats, &c) })
	return c, err
}

func (m *model) beats(s schedule) ([]beat, error) {
	w, err := m.tell(s)
	if err != nil {
		return nil, err
	}
	beats, released := make([]beat, len(s.moves)), make([]int, s.workers)
	for n, next := range s.moves {
		i := int(next.worker)
		b := beat{move: next, before: w.workers[i].phase}
		b.endsWork = next.kind == step && w.actions(i, nil)[next.index].endsWork()
		if err := w.apply(next); err != nil {
			return nil, err
		}
		if next.kind == step && b.before == releasing {
			released[i]++
		}
		_, b.moreDue = w.steps(i)
		b.entered, b.releaseLeft, b.after = w.workers[i].works(), m.releaseSteps-released[i], w.situation(w.broken)
		beats[n] = b
	}
	return beats, nil
}

func (m *model) retell(s schedule, beats []beat, c *Comparison) error {
	w, err := m.tell(s)
	if err != nil {
		return err
	}
	c.PartsAt = 0
	for n, b := range beats {
		first, earlier := len(w.story.events), w.story.broken
		w.story.broken = 0
		if err := w.follow(b); err != nil {
			return err
		}
		for i := range w.story.events[first:] {
			w.story.events[first+i].Step = n + 1
		}
		if here := w.situation(w.story.broken); c.PartsAt == 0 && here.words != b.after.words {
			c.PartsAt, c.OriginalThen, c.OtherThen = n+1, b.after.words, here.words
		}
		w.story.broken |= earlier
	}
	c.Other = w.trace()
	return w.confirm()
}

// follow does what comes closest to a beat.
func (w *world) follow(b beat) error {
	switch b.kind {
	case step:
		return w.followStep(b)
	case tick:
		for w.now < b.after.now && !w.over() {
			next := move{kind: tick}
			if i := w.firstDue(); i != judge.Nobody {
				next = move{kind: step, worker: int16(i)}
			} else if !w.allows(next) {
				break
			}
			if err := w.apply(next); err != nil {
				return err
			}
		}
		return nil
	}
	return w.tryMove(b.move) // a fault with no place here is left out
}

func (w *world) tryMove(m move) error {
	if !w.allows(m) {
		return nil
	}
	return w.apply(m)
}

func (w *world) followStep(b beat) error {
	i := int(b.worker)
	switch here := w.workers[i].phase; {
	case b.endsWork:
		if err := w.stepWhile(i, waiting); err != nil || !w.workers[i].works() {
			return err
		}
		n, _ := w.steps(i)
		return w.tryMove(move{step, uint8(n - 1), b.worker})
	case here != b.before:
		return nil
	case here == working: // a renewal, if this lock has one
		if n, _ := w.steps(i); n < 2 {
			return nil
		}
	case b.entered || !b.moreDue:
		return w.stepWhile(i, here)
	case here == releasing && b.releaseLeft >= w.releaseSteps:
		return nil // releases line up at their last step, the one that removes the key
	}
	return w.tryMove(move{kind: step, worker: b.worker})
}

// stepWhile lets a worker go on until it has to wait or leaves a phase.
func (w *world) stepWhile(i int, p phase) error {
	next := move{kind: step, worker: int16(i)}
	for w.workers[i].phase == p && w.allows(next) {
		if err := w.apply(next); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) situation(broken properties) situation {
	var parts []string
	for _, key := range keysOf(w.redis) {
		part := "the lock is taken"
		if key.Owner != "" {
			part = key.Owner + " has the lock"
		}
		if key.TTL == 0 {
			part += " with no TTL"
		}
		if key.Lock && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if parts == nil {
		parts = []string{"the lock is free"}
	}
	for i := range w.workers {
		if w.workers[i].works() {
			parts = append(parts, workerName(i)+" is working")
		}
	}
	for _, p := range broken.list() {
		parts = append(parts, string(p))
	}
	return situation{w.now, strings.Join(parts, ", ")}
}
