package render

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/internal/story"
	"example.com/locklab/simulator/render/screen"
)

// Fold replaces each stretch in which only time passes and workers repeat
// themselves with one event. No stretch reaches into the step divergesAt.
func Fold(events []simulator.Event, divergesAt int) []simulator.Event {
	var folded []simulator.Event
	for start, end := 0, 0; start < len(events); start = max(end, start+1) {
		for end = start; end < len(events) && isDull(events[end]) && events[end].Step != divergesAt; {
			if end++; isNews(events[end-1]) {
				break
			}
		}
		stretch := events[start:max(end, start+1)]
		if len(stretch) == 1 || !slices.ContainsFunc(stretch, func(e simulator.Event) bool { return e.Kind != simulator.EventGiveUp }) {
			folded = append(folded, stretch...)
			continue
		}
		var began time.Duration
		if start > 0 {
			began = events[start-1].At
		}
		folded = append(folded, summarise(stretch, began))
	}
	for i := 1; i < len(folded); i++ {
		if next := folded[i-1].Step + 1; folded[i].Kind == simulator.EventTime && next < folded[i].Step {
			folded[i].FirstStep = next
		}
	}
	return folded
}

// isNews tells whether something came of time passing.
func isNews(e simulator.Event) bool { return e.Expired || len(e.Findings) > 0 }

// isDull marks repeats and the passing of time. The end of an endless wait comes
// already folded, with its retries uncounted.
func isDull(e simulator.Event) bool {
	endless := slices.ContainsFunc(e.Findings, func(f simulator.Finding) bool { return f.Property == simulator.Deadlock })
	return e.Repeat || e.Kind == simulator.EventTime && !endless
}

// summarise gives "300ms pass (B repeats SET 2 times): the TTL runs out".
func summarise(stretch []simulator.Event, began time.Duration) simulator.Event {
	var repeats []string
	times := map[string]int{}
	for _, e := range stretch {
		if e.Kind == simulator.EventCommand {
			repeat := e.Worker + " repeats " + cmp.Or(e.ScriptName, e.Command)
			if times[repeat]++; times[repeat] == 1 {
				repeats = append(repeats, repeat)
			}
		}
	}
	for i, repeat := range repeats {
		if times[repeat] > 1 {
			repeats[i] += " " + screen.Count(times[repeat], "time")
		}
	}
	last := stretch[len(stretch)-1]
	text := strings.Join(repeats, ", ")
	if passed := last.At - began; passed > 0 || repeats == nil {
		text = story.Passing(passed, repeats, slices.ContainsFunc(stretch, func(e simulator.Event) bool { return e.Retries }))
	}
	text = story.WithExpiry(text, last.Expired)
	return simulator.Event{Step: last.Step, At: last.At, Kind: simulator.EventTime, Text: text, Keys: last.Keys, Findings: last.Findings}
}
