package process

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/token"
)

var (
	// ErrUnrepeatable reports a lock that does different things after the same history.
	ErrUnrepeatable = errors.New("the lock behaves differently on replay")
	// ErrRace asks for a fresh start in a careful Lab.
	ErrRace = errors.New("the lock has a select or timers that race")
)

const (
	// A careful Lab repeats a step this often to see whether it races, and this
	// often to see all the ways in which a race can end.
	runsToSeeRace, runsToSettleRace = 6, 40
	runsToRetrace                   = 4000
	runsPastCoincidence             = 3
)

// Lab runs processes and remembers their states. It is for one goroutine.
type Lab struct {
	ctx context.Context
	// careful makes the Lab repeat each step that may race, and always follow the
	// same one of its outcomes.
	careful  bool
	padding  map[token.Token]string
	requests map[string]*Request
	states   int
	parked   []*State // oldest first
	bubbles  []*bubble
}

// NewLab returns a Lab that works until ctx ends. Close it afterwards.
func NewLab(ctx context.Context, careful bool) *Lab {
	return &Lab{ctx: ctx, careful: careful, padding: map[token.Token]string{}, requests: map[string]*Request{}}
}

// States counts the states that the Lab remembers.
func (l *Lab) States() int { return l.states }

// Bytes estimates the memory of the remembered states and of the running twins.
func (l *Lab) Bytes() int {
	const stateBytes, twinsBytes = 600, 160 << 10
	bytes := stateBytes * l.states
	for _, s := range l.parked {
		bytes += twinsBytes * len(s.parked)
	}
	return bytes
}

// Start returns the first state of a process.
func (l *Lab) Start(config Config) (*State, error) {
	s, _, err := l.learn(&config, nil, Input{})
	return s, err
}

// learn runs the lock to find the state after an input, or the first state if from is nil.
func (l *Lab) learn(config *Config, from *State, input Input) (*State, time.Duration, error) {
	if err := l.ctx.Err(); err != nil {
		return nil, 0, err
	}
	b, result, err := l.run(config, from, input)
	if err != nil {
		return nil, 0, err
	}
	there := []*bubble{b}
	if l.careful && mayRace(from, input) {
		if there, result, err = l.settleRace(from, input, b, result); err != nil {
			return nil, 0, err
		}
	} else if result.disagreed != "" {
		b.stop()
		return nil, 0, divergence(mayRace(from, input), result.disagreed)
	}
	for i, request := range result.view.Requests {
		result.view.Requests[i] = l.intern(request, result.stacks[i])
	}
	s := l.newState(config, from, input, result.view, result.signature)
	l.park(s, there)
	return s, result.slept, nil
}

// intern makes equal requests one pointer, by which Redis's answers are remembered.
func (l *Lab) intern(request *Request, stack []uintptr) *Request {
	request.Source = sourceOf(stack)
	key := string(request.appendSignature([]byte(request.Source.String())))
	if known, ok := l.requests[key]; ok {
		return known
	}
	l.requests[key] = request
	return request
}

// run gives an input to twins in the state from.
func (l *Lab) run(config *Config, from *State, input Input) (b *bubble, result outcome, err error) {
	if from != nil && len(from.parked) > 0 {
		b, from.parked = from.parked[0], from.parked[1:]
	} else if b, err = l.retrace(config, from); err != nil {
		return nil, outcome{}, err
	}
	var done outcome
	err = b.do(l.ctx, func(t *twins) {
		if b.steps.Add(1); from == nil {
			done = t.observe()
		} else {
			done = t.apply(input)
		}
	})
	if err != nil {
		l.abandon(b)
		return nil, outcome{}, err
	}
	if done.failure != nil {
		b.stop()
	}
	return b, done, done.failure
}

// retrace starts fresh twins and leads them to a state, checking every step.
func (l *Lab) retrace(config *Config, to *State) (*bubble, error) {
	var path []*State
	for s := to; s != nil; s = s.parent {
		path = append(path, s)
	}
	slices.Reverse(path)
	for runs := 1; ; runs++ {
		b := l.startBubble(config)
		var strayed *State
		var result outcome
		err := b.do(l.ctx, func(t *twins) {
			for i, s := range path {
				if b.steps.Add(1); i == 0 {
					result = t.observe()
				} else {
					result = t.apply(s.input)
				}
				if result.signature != s.signature {
					strayed = s
					return
				}
			}
		})
		if err != nil {
			l.abandon(b)
			return nil, err
		}
		if strayed == nil {
			return b, nil
		}
		b.stop()
		if result.failure != nil {
			return nil, result.failure
		}
		// Twins can draw the same short token by chance, which then looks like plain text.
		coincidence := runs < runsPastCoincidence && result.disagreed == "" && sameShape(&result.view, &strayed.View)
		if race := l.careful && strayed.mayRace && runs < runsToRetrace; !race && !coincidence {
			if result.disagreed == "" {
				result.disagreed = "one run " + strayed.String() + ", another " + result.view.String()
			}
			return nil, divergence(strayed.mayRace && !l.careful, result.disagreed)
		}
	}
}

func divergence(mayBeRace bool, how string) error {
	if mayBeRace {
		return ErrRace
	}
	return fmt.Errorf("%w: after the same replies, %s. Only tokens may be random: "+
		"fix any jitter, and keep no state outside what newLock makes", ErrUnrepeatable, how)
}

// Confirm runs the history of a state again, often enough to expose a race in it.
func (l *Lab) Confirm(s *State) error {
	runs := 1
	if s.mayRace && !l.careful {
		runs = runsToSeeRace
	}
	for range runs {
		b, err := l.retrace(s.config, s)
		if err != nil {
			return err
		}
		b.stop()
	}
	return nil
}

// ReadsClock tells whether the history of a state changes with a clock that is
// a microsecond ahead, as it does when a lock makes its token from the time.
func (l *Lab) ReadsClock(s *State) bool {
	skewed := *s.config
	skewed.Skew += time.Microsecond
	b, err := l.retrace(&skewed, s)
	if err == nil {
		b.stop()
	}
	return errors.Is(err, ErrUnrepeatable) || errors.Is(err, ErrRace)
}
