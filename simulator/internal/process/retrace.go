package process

import "slices"

// Go cannot copy a running process. To try a second input on a state, fresh twins go through its history again.

// run gives an input to at least so many copies of a process in the state from.
func (r *Runner) run(config *Config, from *State, input Input, copies int) (t *twins, result *outcome, err error) {
	if from != nil {
		if len(from.parked) > 0 && len(from.parked[0].instances) >= copies {
			t, from.parked = from.parked[0], slices.Clone(from.parked[1:]) // the old array would keep them in memory
		}
	}
	if t == nil {
		if from.followsRare() {
			return nil, nil, ErrRare
		}
		t = r.setOff(config, from, copies)
	}
	if t, err = r.arrive(t, from); err != nil {
		return nil, nil, err
	}
	var done outcome
	t.begin(func() { done = t.step(from, input) })
	if err = r.await(t); err != nil {
		return nil, nil, err
	}
	if done.failure != nil {
		t.stop()
	}
	return t, &done, done.failure
}

// setOff starts fresh twins on their way to a state, and does not wait for them.
func (r *Runner) setOff(config *Config, to *State, copies int) *twins {
	var path []*State
	for s := to; s != nil; s = s.parent {
		path = append(path, s)
	}
	t := r.startTwins(config, copies)
	t.begin(func() {
		for _, s := range slices.Backward(path) {
			if t.instead = t.follow(s); t.instead != nil {
				t.missed = s
				return
			}
		}
	})
	return t
}

// arrive waits for twins to reach a state. If they stray, and may do so, it sends others.
func (r *Runner) arrive(t *twins, to *State) (*twins, error) {
	for runs := 1; ; runs++ {
		if err := r.await(t); err != nil || t.missed == nil {
			return t, err
		}
		t.stop()
		missed, instead := t.missed, t.instead
		r.noteOutcomes(missed.parent, missed.input, true)
		switch {
		case instead.failure != nil:
			return nil, instead.failure
		case t.alone() && instead.shapes[0] == string(missed.appendShape(nil)):
			r.needsTwins = true
		case instead.signature != "" && r.Numbers.explain(&missed.View, &instead.views[0]):
			return nil, ErrNumber
		case !r.SampleRaces && !r.Jitter:
			return nil, ErrRace
		case r.Jitter && runs == runsToRetraceCommon:
			to.rare = true
			return nil, ErrRare
		case runs == runsToRetrace:
			return nil, unrepeatable(difference(&missed.View, instead))
		}
		t = r.setOff(&t.config, to, 2)
	}
}

// Confirm runs the history of a state again, often enough to expose a race in it.
func (r *Runner) Confirm(s *State) error {
	for ; !r.SampleRaces && !r.Jitter && s.runs < runsToSeeRace; s.runs++ {
		t, err := r.arrive(r.setOff(s.Config, s, 2), s)
		if err != nil {
			return err
		}
		t.stop()
	}
	return nil
}

func (s *State) followsRare() bool { return s != nil && (s.rare || s.parent.followsRare()) }
