package process

import (
	"slices"

	"example.com/locklab/simulator/trace"
)

// Of two ready cases, a select picks one at random, and nothing can steer it. So a
// race shows only by repetition. These count runs of twins.
const (
	runsIfSuspect = 3
	runsToSeeRace = 6
	runsToRuleOut = 10 // for a replay, and the first step of a kind: an even race then hides once in a million
	runsToSeeAll  = 40
	runsToGiveUp  = 400
	runsToRetrace = 4000
	// Random sleeps make many outcomes, and some rare histories.
	runsToSeeCommon     = 20
	runsToRetraceCommon = 60
)

// runsNeeded tells how often to run a step, given what its runs so far have shown.
func (r *Runner) runsNeeded(s *sample, from *State, input Input) int {
	runs := 1
	switch {
	case len(s.endings) > 1 && r.Jitter:
		runs = runsToSeeCommon
	case slices.ContainsFunc(s.endings, ending.unconfirmed):
		runs = runsToGiveUp
	case len(s.endings) > 1 && r.Thorough:
		runs = runsToSeeAll
	case len(s.endings) > 1:
		runs = runsToSeeRace
	case r.SampleRaces && (r.Thorough || r.steady[kindOf(from, input)] == 0):
		runs = runsToRuleOut
	case r.SampleRaces && r.steady[kindOf(from, input)] < 0:
		runs = runsToSeeRace
	case r.mayRace(from, input) && r.steady[kindOf(from, input)] < steadyAfter:
		runs = runsIfSuspect
	}
	if r.Jitter && input.Kind == wake {
		return max(runs, r.runsToTime(s))
	}
	return runs
}

// stepKind is an input, and the line and the phase of the caller that it is for.
type stepKind struct {
	input                       Kind
	source                      trace.Source
	entries                     int
	inside, returned, cancelled bool
}

// steadyAfter so many steps of a kind with one outcome, the rest run once.
const steadyAfter = 4

func kindOf(from *State, input Input) (kind stepKind) {
	if from == nil {
		return kind
	}
	caller := from.Callers[0]
	if input.Kind >= Reply && input.Kind < wait && !input.OnSession {
		kind.source, caller = from.Requests[input.Index].Source, from.Callers[from.Requests[input.Index].Caller]
	}
	kind.cancelled = from.cancelled
	kind.input, kind.entries, kind.inside, kind.returned = input.Kind, caller.Entries, caller.Inside, caller.Returned
	return kind
}

// mayRace is true after a cancel in any code: selects with two ready cases are common there.
func (r *Runner) mayRace(from *State, input Input) bool {
	return r.SampleRaces || input.Kind == Cancel || from != nil && from.cancelled
}

func (r *Runner) noteOutcomes(from *State, input Input, several bool) {
	if kind := kindOf(from, input); several {
		r.steady[kind] = -1
	} else if r.mayRace(from, input) && r.steady[kind] >= 0 {
		r.steady[kind]++
	}
}
