package live

import (
	"regexp"
	"strings"

	"example.com/locklab/simulator"
)

// Departure is the first point at which a real run differs from the simulated one.
type Departure struct {
	Step      int    `json:"step"`
	Simulated string `json:"simulated"`
	Real      string `json:"real"`
}

func (s script) departure(real []simulator.Event) *Departure {
	for i := range max(len(s.Events), len(real)) {
		want, got := eventAt(s.Events, i), eventAt(real, i)
		if gistOf(want) == gistOf(got) {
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

func eventAt(events []simulator.Event, i int) simulator.Event {
	if i >= len(events) {
		return simulator.Event{Text: "the run ends"}
	}
	return events[i]
}

func describe(e simulator.Event) string {
	text := e.Text
	if e.Worker != "" {
		text = e.Worker + ": " + text
	}
	if e.Kind == simulator.EventCommand {
		text += " -> " + e.Reply
	}
	return unmarked(text)
}

// gist is an event without what a real clock, or a server's wording, changes.
type gist struct {
	kind            simulator.EventKind
	worker, outcome string
	fault           simulator.Fault
	source          simulator.Source
}

var (
	numbers    = regexp.MustCompile(`\d+`)
	errorWords = regexp.MustCompile(`\b(ERR|NOSCRIPT|WRONGTYPE) .*`)
)

func gistOf(e simulator.Event) gist {
	g := gist{kind: e.Kind, worker: e.Worker, fault: e.Fault, source: e.Source}
	switch e.Kind {
	case simulator.EventCommand:
		g.outcome = e.Reply
	case simulator.EventTime:
		_, g.outcome, _ = strings.Cut(e.Text, ":")
	case simulator.EventLeave, simulator.EventReturn:
		g.outcome = e.Text
	}
	if len(g.outcome) > 1 { // 0 and 1 are answers, not times
		g.outcome = numbers.ReplaceAllString(errorWords.ReplaceAllString(unmarked(g.outcome), "$1"), "#")
	}
	return g
}
