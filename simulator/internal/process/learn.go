package process

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator/trace"
)

var (
	// ErrUnrepeatable reports a lock that is random in more than its tokens and its races.
	ErrUnrepeatable = errors.New("the lock behaves differently on replay")
	// ErrRace asks for a fresh start with SampleRaces.
	ErrRace = errors.New("the lock has a select or timers that race")
	// ErrJitter asks for a fresh start with Jitter.
	ErrJitter = errors.New("the lock sleeps for random times")
	// ErrRare reports a history that random sleeps once led to, and now do not.
	ErrRare = fmt.Errorf("%w: its random sleeps seldom lead to the same steps twice", ErrUnrepeatable)
)

func unrepeatable(how string) error {
	return fmt.Errorf("%w: after the same replies, %s. Only tokens, sleeps and TTLs may be random, "+
		"and state must not outlive a run, as that of a package-level variable does", ErrUnrepeatable, how)
}

// sample is what repeated runs of one step have shown.
type sample struct {
	first   *outcome
	endings []ending // one for each shape that any twin had
	slept   []time.Duration
	differs string // how two runs did, if any did
}

type ending struct {
	shape  string
	count  int      // of the runs in which both had it
	agreed *outcome // of twins that both had it
	there  []*twins // some such twins
}

func (e ending) unconfirmed() bool { return e.agreed == nil }

// learn runs the lock to find the states after an input, or the first state if from is nil.
func (r *Runner) learn(config *Config, from *State, input Input) (states []*State, slept span, err error) {
	var s sample
	runs := 0
	if t := r.loneTrial(from, input); t != nil {
		runs, err = 1, r.addLone(&s, t)
	}
	for ; err == nil && runs < r.runsNeeded(&s, from, input); runs++ {
		var t *trial
		if t, err = r.run(config, from, input); err == nil {
			err = r.add(&s, t.twins, &t.result)
		}
	}
	for runs := 0; errors.Is(err, ErrNumber) && r.Numbers.sampling() && runs < samplesOfRange; runs++ {
		if t, err := r.run(config, from, input); err == nil {
			t.stop()
		}
	}
	switch {
	case err != nil:
	case r.Jitter && !slices.ContainsFunc(s.endings, func(e ending) bool { return !e.unconfirmed() }):
		err = ErrRare
	case !r.Jitter && slices.ContainsFunc(s.endings, ending.unconfirmed):
		err = unrepeatable(s.differs)
	case input.Kind == wake && !r.Jitter:
		slept = span{s.slept[0], s.slept[0]}
	case input.Kind == wake:
		var known bool
		if slept, known = r.spanOf(&s); slept.random() && !known {
			r.spans[s.first.active().String()] = append(r.spans[s.first.active().String()], slept)
		} else if !slept.random() {
			r.fixedSleeps[slept.longest]++
		}
	}
	r.noteOutcomes(from, input, len(s.endings) > 1)
	s.dropUncommon(r.Jitter && input.Kind >= wait)
	// The outcome that does the most comes first: it is the one that a schedule means unless it says otherwise.
	slices.SortFunc(s.endings, func(a, b ending) int {
		return cmp.Or(len(b.agreed.signature)-len(a.agreed.signature), cmp.Compare(b.agreed.signature, a.agreed.signature))
	})
	for _, e := range s.endings {
		state := r.newState(config, from, input, r.intern(e.agreed, step{from, input}), e.agreed.signature)
		if state.finished() && slept.longest >= config.Horizon() { // nothing will wake it
			stopAll(e.there)
		} else {
			r.park(state, e.there)
		}
		r.habits[habitOf(from, input, &state.View, slept.longest)]++
		states = append(states, state)
	}
	return states, slept, err
}

// dropUncommon keeps the endings that twins agreed on. Of those that depend on random sleeps, it keeps only the common ones.
func (s *sample) dropUncommon(timed bool) {
	least := 1
	for _, e := range s.endings {
		if timed {
			least = max(least, e.count/3)
		}
	}
	s.endings = slices.DeleteFunc(s.endings, func(e ending) bool {
		if e.count < least {
			stopAll(e.there)
		}
		return e.count < least
	})
}

func (s *sample) ending(shape string) *ending {
	at := slices.IndexFunc(s.endings, func(e ending) bool { return e.shape == shape })
	if at < 0 {
		at, s.endings = len(s.endings), append(s.endings, ending{shape: shape})
	}
	return &s.endings[at]
}

func (r *Runner) add(s *sample, t *twins, result *outcome) error {
	s.first, s.slept = cmp.Or(s.first, result), append(s.slept, result.slept...)
	shapes, agree := result.shapes, result.shapes[0] == result.shapes[1]
	if r.Jitter && agree { // after random sleeps, a call may or may not have begun anew, with a new token
		shapes = [2]string{result.signature, result.signature}
	}
	s.ending(shapes[1])
	e := s.ending(shapes[0])
	if agree {
		e.count++
	}
	if s.differs == "" && (len(s.endings) > 1 || result.signature != s.first.signature) {
		s.differs = difference(&s.first.views[0], result)
	}
	if agree && len(e.there) < runsToSeeRace {
		e.agreed, e.there = cmp.Or(e.agreed, result), append(e.there, t)
	} else {
		t.stop()
	}
	switch {
	case !r.Jitter && !slices.Equal(result.slept, s.first.slept):
		return ErrJitter
	case s.differs != "" && agree && r.Numbers.explain(&s.first.views[0], &result.views[0]):
		return ErrNumber
	case s.differs != "" && !r.SampleRaces && !r.Jitter:
		return ErrRace
	case agree && result.signature != e.agreed.signature:
		return unrepeatable(difference(&e.agreed.views[0], result))
	}
	return nil
}

func difference(expected *View, result *outcome) string {
	if result.shapes[0] != result.shapes[1] {
		return fmt.Sprintf("one run %v, another %v", &result.views[0], &result.views[1])
	}
	return fmt.Sprintf("one run %v, another %v", expected, &result.views[0])
}

// intern makes equal requests one pointer, by which Redis's answers are remembered.
func (r *Runner) intern(result *outcome, in step) View {
	view := result.views[0]
	for i, request := range view.Requests {
		key := request.key()
		if r.requests[key] == nil {
			request.ID, request.kind = len(r.requests)+1, r.requestKind(request, in)
			r.requests[key] = request
		}
		view.Requests[i] = r.requests[key]
	}
	return view
}

type requestKey struct {
	text   string
	source trace.Source
}

func (r *Request) key() requestKey {
	return requestKey{string(r.appendArguments([]byte{byte(r.Caller), byte(r.Server), byte(r.Session), bit(r.Cancellable), bit(r.Pinned)})), r.Source}
}
