package process

import "time"

// State is a process after one history of inputs. It never changes; Next and
// Wait lead to other states, and run the lock only the first time.
type State struct {
	View
	ID    uint32 // unique within its Lab
	Burst int    // commands answered since time last passed

	config    *Config
	signature string
	parent    *State
	input     Input
	children  []*State
	// mayRace is set once time has passed or something was cancelled. Only then
	// can a select find two cases ready, of which Go picks one at random.
	mayRace bool
	idle    time.Duration // 0 until known
	woken   *State        // the state after idle
	dozing  bool          // time has passed since parent, with no sign of life
	parked  []*bubble     // twins that are in this state now
}

// Next returns the state after an input.
func (l *Lab) Next(s *State, input Input) (*State, error) {
	if child := s.child(input); child != nil {
		return child, nil
	}
	child, _, err := l.learn(s.config, s, input)
	if err == nil {
		s.children = append(s.children, child)
	}
	return child, err
}

func (s *State) child(input Input) *State {
	for _, child := range s.children {
		if child.input == input {
			return child
		}
	}
	return nil
}

// Idle returns how long the process does nothing if left alone, up to Horizon.
func (l *Lab) Idle(s *State) (time.Duration, error) {
	if s.idle == 0 {
		woken, slept, err := l.learn(s.config, s, Input{Kind: wake})
		if err != nil {
			return 0, err
		}
		woken.input = waitFor(slept)
		s.idle, s.woken = slept, woken
	}
	return s.idle, nil
}

// Wait returns the state after a time that is no longer than what Idle returned.
func (l *Lab) Wait(s *State, d time.Duration) *State {
	if d == s.idle {
		return s.woken
	}
	// Two short waits are one long wait: the process cannot tell them apart.
	if s.dozing {
		s, d = s.parent, d+s.parent.idle-s.idle
	}
	child := s.child(waitFor(d))
	if child == nil {
		child = l.newState(s.config, s, waitFor(d), s.View, s.signature)
		child.dozing, child.idle, child.woken = true, s.idle-d, s.woken
		s.children = append(s.children, child)
	}
	return child
}

func waitFor(d time.Duration) Input { return Input{Kind: wait, Index: int(d.Milliseconds())} }

func (l *Lab) newState(config *Config, parent *State, input Input, view View, signature string) *State {
	l.states++
	s := &State{View: view, ID: uint32(l.states), config: config, signature: signature, parent: parent, input: input}
	s.mayRace = mayRace(parent, input)
	if parent != nil && input.Kind != wait && input.Kind != wake {
		s.Burst = parent.Burst + 1
	}
	return s
}

func mayRace(s *State, input Input) bool {
	return s != nil && (s.mayRace || input.Kind == wait || input.Kind == wake || input.Kind == Cancel)
}
