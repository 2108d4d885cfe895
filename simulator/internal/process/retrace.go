package process

import "slices"

// Go cannot copy a running process. To try a second input on a state, fresh twins go through its history again.

// step is an input to a state. Before the first state there is neither.
type step struct {
	from  *State
	input Input
}

// trial is one run of a step, which may still be under way.
type trial struct {
	*twins
	step
	result outcome
	missed *State // a state on the way to from; result is then what they did instead
}

// begin starts a trial by at least so many copies of a process, and does not wait for it.
func (r *Runner) begin(config *Config, from *State, input Input, copies int) *trial {
	t := &trial{step: step{from, input}}
	var path []*State
	if from != nil && len(from.parked) > 0 && len(from.parked[0].instances) >= copies {
		t.twins, from.parked = from.parked[0], slices.Clone(from.parked[1:]) // the old array would keep them in memory
	} else {
		t.twins = r.startTwins(config, copies)
		for s := from; s != nil; s = s.parent {
			path = append(path, s)
		}
	}
	t.start(func() {
		for _, s := range slices.Backward(path) {
			if instead := t.follow(s); instead != nil {
				t.missed, t.result = s, *instead
				return
			}
		}
		t.result = t.take(t.step)
	})
	return t
}

// run gives an input to twins in the state from.
func (r *Runner) run(config *Config, from *State, input Input) (*trial, error) {
	if from != nil && len(from.parked) == 0 && from.followsRare() {
		return nil, ErrRare
	}
	return r.finish(r.begin(config, from, input, 2))
}

func (s *State) followsRare() bool { return s != nil && (s.rare || s.parent.followsRare()) }

// finish waits for a trial. If its twins stray on their way, and may do so, it sends others.
func (r *Runner) finish(t *trial) (*trial, error) {
	for runs := 1; ; runs++ {
		if err := r.await(t.twins); err != nil {
			return nil, err
		}
		if t.missed == nil && t.result.failure == nil {
			return t, nil
		}
		if t.stop(); t.missed != nil {
			r.noteOutcomes(t.missed.parent, t.missed.input, true)
		}
		switch instead := &t.result; {
		case instead.failure != nil:
			return nil, instead.failure
		case t.alone() && instead.views[0].sameShape(&t.missed.View):
			r.needsTwins = true
		case instead.signature != "" && r.Numbers.explain(&t.missed.View, &instead.views[0]):
			return nil, ErrNumber
		case !r.SampleRaces && !r.Jitter:
			return nil, ErrRace
		case r.Jitter && runs == runsToRetraceCommon:
			t.from.rare = true
			return nil, ErrRare
		case runs == runsToRetrace:
			return nil, unrepeatable(difference(&t.missed.View, instead))
		}
		t = r.begin(&t.config, t.from, t.input, 2)
	}
}

// Confirm runs the history of a state again, often enough to expose a race in it.
func (r *Runner) Confirm(s *State) error {
	for ; !r.SampleRaces && !r.Jitter && s.runs < runsToSeeRace; s.runs++ {
		s.unpark()
		t, err := r.run(s.Config, s, waitFor(0))
		if err != nil {
			return err
		}
		t.stop()
	}
	return nil
}
