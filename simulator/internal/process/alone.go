package process

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"
)

// Twins are there to show what is random. In a long search most steps are of kinds that twins
// have agreed on many times. One copy then runs alone, for as long as it does nothing new.
const (
	statesByTwins = 500 // so a short search has twins throughout
	familiarAfter = 3
)

// habit is a kind of step, and what came of it.
type habit struct {
	stepKind
	slept  time.Duration
	result string // each caller's phase, and the kind of each request
}

func habitOf(from *State, input Input, to *View, slept time.Duration) habit {
	result := make([]byte, 0, 32)
	for _, c := range to.Callers {
		result = append(result, bit(c.Inside), bit(c.Returned))
	}
	for _, request := range to.Requests {
		result = binary.AppendUvarint(result, uint64(request.kind))
	}
	return habit{kindOf(from, input), slept, string(result)}
}

// requestKind gives one number to requests that differ only in long numbers that came
// from Redis, such as fencing numbers. The request is sent in the step given.
func (r *Runner) requestKind(request *Request, in step) int {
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
	random := r.SampleRaces || r.Jitter || len(r.Numbers.sites) > 0
	return from != nil && r.states > statesByTwins && !random && !r.needsTwins && !r.sawMutex && r.runsNeeded(&sample{}, from, input) == 1
}

// addLone adds a trial to a sample. If one copy has done something new, twins do it again.
func (r *Runner) addLone(s *sample, t *trial) (err error) {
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
			request.kind = r.requestKind(request, t.step)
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
	if failure != nil || !view.sameShape(expected) {
		return false
	}
	t.waiting[0] = waiting
	sameCommand := func(a, b []string) bool {
		a, _ = inFieldOrder(a, b)
		return slices.EqualFunc(a, b, t.tokens.Match)
	}
	return slices.EqualFunc(view.Requests, expected.Requests, func(a, b *Request) bool { return slices.EqualFunc(a.Commands, b.Commands, sameCommand) })
}

// hideTokens is merge for a lone copy.
func (t *twins) hideTokens(commands [][]string) [][]string {
	hidden := mapArguments(commands, func(arg string) string { return t.tokens.Hide(arg, 0) })
	for i := range hidden {
		hidden[i], _ = inFieldOrder(hidden[i], commands[i])
	}
	return hidden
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
