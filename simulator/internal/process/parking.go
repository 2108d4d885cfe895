package process

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

const maxParked = 1024

func (r *Runner) startTwins(config *Config, copies int) *twins {
	if len(r.bubbles) == cap(r.bubbles) {
		r.bubbles = slices.DeleteFunc(r.bubbles, func(b *bubble) bool { return isClosed(b.gone) })
	}
	t := r.newTwins(*config, copies)
	r.bubbles = append(r.bubbles, t.bubbles[0])
	return t
}

// park keeps the twins that reached a state, so that its first successor needs
// one step and not a run from the start.
func (r *Runner) park(s *State, there ...*twins) {
	room := maxParked
	if r.SampleRaces || r.sawMutex { // more twins for each state, or a look at every goroutine now and then
		room = 32
	}
	if len(s.parked) == 0 {
		r.parked = append(r.parked, s)
	}
	s.parked = append(s.parked, there...)
	if len(r.parked) < room+room/4 {
		return
	}
	r.parked = slices.DeleteFunc(r.parked, func(s *State) bool { return len(s.parked) == 0 })
	// A process that has finished seldom gets another input.
	slices.SortStableFunc(r.parked, func(a, b *State) int { return cmp.Compare(bit(b.finished()), bit(a.finished())) })
	r.evict(max(0, len(r.parked)-room))
}

func (v *View) finished() bool {
	return len(v.Requests) == 0 && !slices.ContainsFunc(v.Callers, func(c Caller) bool { return !c.done() })
}

func (r *Runner) evict(first int) {
	for _, s := range r.parked[:first] {
		stopAll(s.parked)
		s.parked = nil
	}
	r.parked = slices.Delete(r.parked, 0, first)
}

func stopAll(all []*twins) {
	for _, t := range all {
		t.stop()
	}
}

// await waits for the job of some twins, if they have one. It gives them up if they do not answer: Go cannot kill their goroutines.
func (r *Runner) await(t *twins) error {
	firstCheck := checkEvery
	if r.sawMutex {
		firstCheck = time.Millisecond
	}
	if t.busy {
		if t.busy, t.stuck = false, t.await(r.ctx, firstCheck); t.stuck != nil {
			r.bubbles = slices.DeleteFunc(r.bubbles, func(other *bubble) bool { return other == t.bubbles[0] })
			r.sawMutex = r.sawMutex || errors.As(t.stuck, new(*MutexError))
		}
	}
	err := cmp.Or(t.stuck, r.ctx.Err())
	if err != nil {
		t.stop()
	}
	return err
}

// Close ends every running process and waits for its goroutines.
func (r *Runner) Close() {
	r.evict(len(r.parked))
	limit := time.NewTimer(SpinLimit)
	defer limit.Stop()
	for _, b := range r.bubbles {
		select {
		case <-b.gone:
		case <-limit.C:
			return
		}
	}
}
