package process

// mostUnderWay keeps a step from waiting so long for a core that the lock seems to spin.
const mostUnderWay = 32

// Prepare tells whether Next should be called now. If not, it has begun the step, which can use
// another core. Its answer depends on the calls so far, and never on how far a step has come.
func (r *Runner) Prepare(s *State, input Input) (now bool) {
	if s.edge(input) != nil || r.prepared[step{s, input}] != nil || !r.trusts(s, input) {
		return true
	}
	if len(s.parked) > 0 && !s.parked[0].alone() { // twins write what they find into the Runner
		return true
	}
	t := r.begin(s.Config, s, input, 1)
	r.prepared[t.step] = t
	if r.underWay = append(r.underWay, t.twins); len(r.underWay) > mostUnderWay {
		if r.await(r.underWay[0]) != nil { // Next will report it; begin no more steps that may be stuck too
			r.needsTwins = true
		}
		r.underWay = r.underWay[1:]
	}
	return false
}

// PrepareIdle is Prepare for Idle.
func (r *Runner) PrepareIdle(s *State) (now bool) {
	return s.idle > 0 || r.Prepare(s, Input{Kind: wake})
}

// loneTrial returns a trial of a step for which one copy is enough, or else nil. It uses twins if they are there.
func (r *Runner) loneTrial(from *State, input Input) *trial {
	t := r.prepared[step{from, input}]
	if delete(r.prepared, step{from, input}); t == nil && r.trusts(from, input) {
		t = r.begin(from.Config, from, input, 1)
	}
	return t
}
