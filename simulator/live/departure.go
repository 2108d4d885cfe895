package live

import (
	"regexp"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/resp"
	"example.com/locklab/simulator/internal/token"
)

// Departure is the first point at which a real run differs from the simulated one.
type Departure struct {
	Step      int    `json:"step"`
	Simulated string `json:"simulated"`
	Real      string `json:"real"`
}

func (s script) departure(real []simulator.Event, observed []observe.Event) *Departure {
	wanted, wantedGists := gists(s.Events, s.cues)
	seen, seenGists := gists(real, observed)
	for i := range max(len(wanted), len(seen)) {
		want, got := eventAt(wanted, i), eventAt(seen, i)
		if i < min(len(wanted), len(seen)) && wantedGists[i] == seenGists[i] {
			continue
		}
		step := min(want.Step, got.Step)
		if step == 0 {
			step = max(want.Step, got.Step)
		}
		return &Departure{step, describe(want), describe(got)}
	}
	return nil
}

// gists leaves out the calls that were never sent: their number depends on the real clock.
func gists(told []simulator.Event, observed []observe.Event) (kept []simulator.Event, all []gist) {
	for i, e := range observed {
		if e.Kind != observe.Unsent {
			kept, all = append(kept, told[i]), append(all, gistOf(e, told[i]))
		}
	}
	return kept, all
}

func eventAt(events []simulator.Event, i int) simulator.Event {
	if i >= len(events) {
		return simulator.Event{Text: "the run ends"}
	}
	return unmarked(events[i])
}

func describe(e simulator.Event) string {
	text := e.Text
	if e.Worker != "" {
		text = e.Worker + ": " + text
	}
	if e.Kind == simulator.EventCommand {
		text += " -> " + e.Reply
	}
	return text
}

// gist is an event without what a real clock, or a server's wording, changes.
type gist struct {
	kind            observe.Kind
	worker          int
	source          simulator.Source
	reply           string
	failed, expired bool
}

// varying matches numbers that may be times (0 and 1 are answers), and what follows the code of an error.
var varying = regexp.MustCompile(`\d{2,}|[2-9]|\b(ERR|NOSCRIPT|WRONGTYPE) .*`)

func gistOf(e observe.Event, told simulator.Event) gist {
	g := gist{kind: e.Kind, worker: e.Worker, source: told.Source, failed: told.Error != "", expired: told.Expired}
	switch e.Kind {
	case observe.Ran:
		makers := token.Spell(resp.Format(e.Call.Reply), func(t token.Token) string { return string(rune('A' + t.Owner)) })
		g.reply = varying.ReplaceAllString(makers, "$1")
	case observe.Left:
		g.reply = told.Text
	}
	return g
}
