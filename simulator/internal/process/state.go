package process

import "time"

// State is a process after one history of inputs. It never changes; Next and
// Wait lead to other states, and run the lock only the first time.
type State struct {
	View
	Config  *Config
	ID      uint32 // unique within its Runner
	Burst   int    // inputs since time last passed
	Retired bool   // it stands for others; see Runner.Retire

	signature string
	parent    *State
	input     Input
	cancelled bool // a context has been cancelled on the way here
	runs      int  // how often twins have been here
	edges     []edge
	idle      time.Duration // 0 until known
	woken     []*State      // the states after idle
	asleep    bool          // time has passed since parent, with no sign of life
	sleep     span          // how long idle can be
	decided   bool          // which of those it is
	rare      bool          // twins could not be led here again
	parked    []*twins      // twins that are in this state now
}

// edge is what came of an input.
type edge struct {
	input    Input
	outcomes []*State
	err      error
}

// Start returns a process that has made its lock. None of its callers has arrived.
func (r *Runner) Start(config Config) (*State, error) {
	if r.starts[config] == nil {
		outcomes, _, err := r.learn(&config, nil, Input{})
		if err != nil {
			return nil, err
		}
		r.starts[config] = outcomes[0]
	}
	return r.starts[config], nil
}

// Next returns the states after an input: one, unless the lock races with itself.
func (r *Runner) Next(s *State, input Input) ([]*State, error) {
	if known := s.edge(input); known != nil {
		return known.outcomes, known.err
	}
	outcomes, slept, err := r.learn(s.Config, s, input)
	if s.edges = append(s.edges, edge{input, outcomes, err}); input.Kind == wake && err == nil {
		s.sleep, s.idle, s.woken = slept, slept.longest, outcomes
	}
	return outcomes, err
}

func (s *State) edge(input Input) *edge {
	for i := range s.edges {
		if s.edges[i].input == input {
			return &s.edges[i]
		}
	}
	return nil
}

// Idle returns how long the process does nothing if left alone, up to its horizon.
func (r *Runner) Idle(s *State) (_ time.Duration, err error) {
	if s.idle == 0 {
		_, err = r.Next(s, Input{Kind: wake})
	}
	return s.idle, err
}

// Wait returns the states after a time that is no longer than what Idle returned.
func (r *Runner) Wait(s *State, d time.Duration) []*State {
	if d == s.idle {
		return s.woken
	}
	// Two short waits are one long wait: the process cannot tell them apart.
	if s.asleep {
		s, d = s.parent, d+s.parent.idle-s.idle
	}
	if s.edge(waitFor(d)) == nil {
		really := d
		if s.sleep.random() { // its own clock must not wake it yet
			really = min(d, s.sleep.shortest*3/4)
		}
		child := r.newState(s.Config, s, waitFor(really), s.View, s.signature)
		child.asleep, child.idle, child.woken, child.Unsent = true, s.idle-d, s.woken, nil
		child.fallsBack = 0 // a deadline may have passed
		s.edges = append(s.edges, edge{input: waitFor(d), outcomes: []*State{child}})
	}
	return s.edge(waitFor(d)).outcomes
}

func waitFor(d time.Duration) Input { return Input{Kind: wait, Index: int(d.Milliseconds())} }

func (r *Runner) newState(config *Config, parent *State, input Input, view View, signature string) *State {
	r.states++
	s := &State{View: view, ID: uint32(r.states), Config: config, signature: signature, parent: parent, input: input}
	s.cancelled = input.Kind == Cancel || parent != nil && parent.cancelled
	if parent != nil && input.Kind < wait {
		s.Burst = parent.Burst + 1
	}
	return s
}
