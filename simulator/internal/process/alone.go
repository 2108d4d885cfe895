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
)

// habit is a kind of step, and what came of it.
type habit struct {
	stepKind
	slept            time.Duration
	sends            [4]int // Request.kind
	inside, returned bool
}

func habitOf(from *State, input Input, to *View, slept time.Duration) habit {
	h := habit{stepKind: kindOf(from, input), slept: slept, inside: to.Callers[0].Inside, returned: to.Callers[0].Returned}
	for i, request := range to.Requests {
		h.sends[i%len(h.sends)] = h.sends[i%len(h.sends)]<<16 + request.kind
	}
	return h
}

// kindOf gives one number to requests that differ only in long numbers that came
// from Redis, such as fencing numbers. The request is sent in the step given.
func (r *Runner) kindOf(request *Request, in step) int {
	const tooLongToMatchByChance = 8
	general := *request
	general.Commands = mapArguments(request.Commands, func(arg string) string {
		if len(arg) >= tooLongToMatchByChance && isNumber(arg) && in.hasHeard(arg) {
			return "#"
		}
		return arg
	})
	key := general.key()
	if r.kinds[key] == 0 {
		r.kinds[key] = len(r.kinds) + 1
	}
	return r.kinds[key]
}

func (s step) hasHeard(text string) bool {
	return strings.Contains(s.input.Data, text) || s.from != nil && step{s.from.parent, s.from.input}.hasHeard(text)
}

// trusts tells whether one copy may try a step.
func (r *Runner) trusts(from *State, input Input) bool {
	random := r.SampleRaces || r.Jitter || len(r.Numbers.sites) > 0 || r.needsTwins || r.sawMutex
	return from != nil && r.states > statesByTwins && !random && r.runsNeeded(&sample{}, from, input) == 1
}

// addIfFamiliar adds a trial to a sample. If one copy has done something new, twins do it again.
func (r *Runner) addIfFamiliar(s *sample, t *trial) (err error) {
	if t, err = r.finish(t); err != nil {
		return err
	}
	if lone := t; lone.alone() && !r.isFamiliar(lone) {
		lone.stop()
		// A lock that sends the time, say, is always new. Each surprise is a run in vain.
		r.surprises++
		r.needsTwins = r.needsTwins || r.surprises > r.states/8
		if t, err = r.run(&lone.config, lone.from, lone.input); err != nil {
			return err
		}
		if t.result.shapes[0] != lone.result.shapes[0] {
			return ErrRace
		}
	}
	return r.add(s, t.twins, &t.result)
}

func (r *Runner) isFamiliar(t *trial) bool {
	view := &t.result.views[0]
	for _, request := range view.Requests {
		if known := r.requests[request.key()]; known != nil {
			request.kind = known.kind
		} else {
			request.kind = r.kindOf(request, t.step)
		}
	}
	var slept time.Duration
	if t.input.Kind == wake {
		slept = t.result.slept[0]
	}
	return view.Unsent == nil && r.habits[habitOf(t.from, t.input, view, slept)] >= familiarAfter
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

func mapArguments(commands [][]string, change func(string) string) (changed [][]string) {
	for _, command := range commands {
		command = slices.Clone(command)
		for i, arg := range command {
			command[i] = change(arg)
		}
		changed = append(changed, command)
	}
	return changed
}
