package render

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"example.com/locklab/simulator"
)

// Split is a comparison as a reader needs it: the shared steps once, and then
// the two endings. All its events are folded.
type Split struct {
	Shared []SharedEvent
	// Original and Other are the endings. Either may be empty.
	Original, Other []simulator.Event
}

// SharedEvent happened before two runs diverge.
type SharedEvent struct {
	simulator.Event // the original's, if both have it; tokens that differ read as "token"
	Side            Side
}

// Side says which of two compared runs has an event.
type Side int

// The sides. Locks that send different commands can still agree on who has the lock.
const (
	Both Side = iota
	OriginalOnly
	OtherOnly
)

// SplitOf splits a comparison where its runs diverge, or earlier if time passes differently
// in them. Locks on different numbers of servers share nothing: their endings are the whole runs.
func SplitOf(c simulator.Comparison) Split {
	original, other := Fold(c.Original.Events, c.PartsAt), Fold(c.Other.Events, c.PartsAt)
	end := cmp.Or(c.PartsAt, math.MaxInt)
	for _, e := range merge(original, other) {
		if e.Kind == simulator.EventTime && e.Side != Both {
			end = min(end, cmp.Or(e.FirstStep, e.Step))
		}
	}
	if c.Original.Servers != c.Other.Servers {
		end = 0
	}
	before := func(events []simulator.Event) int {
		return sort.Search(len(events), func(i int) bool { return events[i].Step >= end })
	}
	a, b := before(original), before(other)
	return Split{merge(original[:a], other[:b]), original[a:], other[b:]}
}

// merge keeps the order of both runs, and has once what is alike in them.
func merge(original, other []simulator.Event) (shared []SharedEvent) {
	takeOther := func() { shared, other = append(shared, SharedEvent{other[0], OtherOnly}), other[1:] }
	for _, event := range original {
		twin := slices.IndexFunc(other, func(e simulator.Event) bool { return alike(e, event) })
		if twin < 0 {
			for len(other) > 0 && other[0].Step < event.Step {
				takeOther()
			}
			shared = append(shared, SharedEvent{event, OriginalOnly})
			continue
		}
		for range twin {
			takeOther()
		}
		event.Text = commonText(event, other[0])
		shared, other = append(shared, SharedEvent{event, Both}), other[1:]
	}
	for len(other) > 0 {
		takeOther()
	}
	return shared
}

func alike(a, b simulator.Event) bool {
	return a.Step == b.Step && a.Worker == b.Worker && commonText(a, b) == commonText(b, a) && a.Reply == b.Reply && len(a.Findings) == len(b.Findings)
}

// commonText is the text of a, with "token" wherever just one of the two commands has its worker's token.
func commonText(a, b simulator.Event) string {
	words, others := strings.Split(a.Text, " "), strings.Split(b.Text, " ")
	for i := range min(len(words), len(others)) {
		if a.Kind == simulator.EventCommand && (words[i] == a.Worker) != (others[i] == a.Worker) {
			words[i] = "token"
		}
	}
	return strings.Join(words, " ")
}
