package process

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

// Twins are there to show what is random. In a long search most steps are of kinds that twins
// have agreed on many times. One copy then runs alone, for as long as it does nothing new.
const (
	statesByTwins = 1000 // so a short search has twins throughout
	familiarAfter = 3
	mostUnderWay  = 32 // so that none waits long for a core, which would look like a lock that spins
)

// habit is a kind of step, and what came of it.
type habit struct {
	stepKind
	slept            time.Duration
	sends            [4]int // Request.ID
	inside, returned bool
}

func habitOf(from *State, input Input, to *View, slept time.Duration) habit {
	h := habit{stepKind: kindOf(from, input), slept: slept, inside: to.Callers[0].Inside, returned: to.Callers[0].Returned}
	for i, request := range to.Requests {
		h.sends[i%len(h.sends)] = h.sends[i%len(h.sends)]<<16 + request.ID
	}
	return h
}

// trusts tells whether one copy may try a step.
func (r *Runner) trusts(from *State, input Input) bool {
	random := r.SampleRaces || r.Jitter || len(r.Numbers.sites) > 0 || r.needsTwins || r.sawMutex
	return from != nil && r.states > statesByTwins && !random && r.runsNeeded(&sample{}, from, input) == 1
}

// Prepare tells whether Next should be called now. If not, it has set off a lone copy, which can
// use another core. What it answers depends on the calls so far, and never on how far a copy has come.
func (r *Runner) Prepare(s *State, input Input) (now bool) {
	if s.edge(input) != nil || slices.Contains(s.prepared, input) || !r.trusts(s, input) {
		return true
	}
	s.prepared = slices.DeleteFunc(s.prepared, func(other Input) bool { return s.edge(other) != nil })
	if len(s.parked) > len(s.prepared) {
		return true
	}
	t := r.setOff(s.Config, s, 1)
	s.prepared = append(s.prepared, input)
	r.park(s, t)
	if r.underWay = append(r.underWay, t); len(r.underWay) > mostUnderWay {
		_ = r.await(r.underWay[0]) // Next gets the error again
		r.underWay = r.underWay[1:]
	}
	return false
}

// PrepareIdle is Prepare for Idle.
func (r *Runner) PrepareIdle(s *State) (now bool) {
	return s.idle > 0 || r.Prepare(s, Input{Kind: wake})
}

// runAlone adds a run to s if it is a familiar one.
func (r *Runner) runAlone(s *sample, from *State, input Input) (runs int, err error) {
	t, result, err := r.run(from.Config, from, input, 1)
	if err != nil {
		return 0, err
	}
	if t.alone() && !r.isFamiliar(from, input, result) {
		t.stop()
		alone := result
		if t, result, err = r.run(from.Config, from, input, 2); err != nil {
			return 0, err
		}
		if result.shapes[0] != alone.shapes[0] {
			t.stop()
			return 0, ErrRace
		}
	}
	return 1, r.add(s, t, result)
}

func (r *Runner) isFamiliar(from *State, input Input, result *outcome) bool {
	view := &result.views[0]
	for _, request := range view.Requests {
		known := r.requests[request.key()]
		if known == nil {
			return false
		}
		request.ID = known.ID
	}
	var slept time.Duration
	if input.Kind == wake {
		slept = result.slept[0]
	}
	return view.Unsent == nil && r.habits[habitOf(from, input, view, slept)] >= familiarAfter
}

func (t *twins) alone() bool { return len(t.instances) == 1 }

// shows tells whether a lone copy looks as twins did. It finds its tokens by theirs.
func (t *twins) shows(expected *View) bool {
	view, waiting, failure := t.instances[0].view(strings.Compare)
	var room [2][128]byte
	if failure != nil || !bytes.Equal(view.appendShape(room[0][:0]), expected.appendShape(room[1][:0])) {
		return false
	}
	t.waiting[0] = waiting
	sameCommand := func(a, b []string) bool { return slices.EqualFunc(a, b, t.tokens.Match) }
	return slices.EqualFunc(view.Requests, expected.Requests, func(a, b *Request) bool { return slices.EqualFunc(a.Commands, b.Commands, sameCommand) })
}

func (t *twins) hideTokens(commands [][]string) [][]string {
	hidden := make([][]string, len(commands))
	for i, command := range commands {
		hidden[i] = slices.Clone(command)
		for j, arg := range command {
			hidden[i][j] = t.tokens.Hide(arg, 0)
		}
	}
	return hidden
}
