package process

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

const maxParked = 1024

func (r *Runner) startTwins(config *Config, copies int) *twins {
	if len(r.running) == cap(r.running) {
		r.running = slices.DeleteFunc(r.running, func(t *twins) bool { return isClosed(t.bubbles[0].gone) })
	}
	t := r.newTwins(*config, copies)
	r.running = append(r.running, t)
	return t
}

// park keeps the twins that reached a state, so that its first successor needs
// one step and not a run from the start.
func (r *Runner) park(s *State, there []*twins) {
	room := maxParked
	if r.SampleRaces || r.sawMutex { // more twins for each state, or a look at every goroutine now and then
		room = 32
	}
	s.parked = there
	r.parked = append(r.parked, s)
	if len(r.parked) < room+room/4 {
		return
	}
	r.parked = slices.DeleteFunc(r.parked, func(s *State) bool { return len(s.parked) == 0 })
	// A process that has finished seldom gets another input.
	slices.SortStableFunc(r.parked, func(a, b *State) int { return cmp.Compare(bit(b.finished()), bit(a.finished())) })
	evicted := r.parked[:max(0, len(r.parked)-room)]
	for _, s := range evicted {
		s.unpark()
	}
	r.parked = slices.Delete(r.parked, 0, len(evicted))
}

func (v *View) finished() bool {
	return len(v.Requests) == 0 && !slices.ContainsFunc(v.Callers, func(c Caller) bool { return !c.done() })
}

func (s *State) unpark() {
	stopAll(s.parked)
	s.parked = nil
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
			r.running = slices.DeleteFunc(r.running, func(other *twins) bool { return other == t })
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
	stopAll(r.running)
	limit := time.NewTimer(SpinLimit)
	if r.sawMutex { // a caller may wait for it for ever
		limit.Reset(checkEvery)
	}
	defer limit.Stop()
	for _, t := range r.running {
		select {
		case <-t.bubbles[0].gone:
		case <-limit.C:
			return
		}
	}
}
