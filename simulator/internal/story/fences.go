package story

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/trace"
)

// Fences are the fencing numbers of a run that were made from a clock in microseconds, in order.
// Only that order matters, so a reader sees them as 1, 2, 3.
type Fences []int64

var microseconds = regexp.MustCompile(`\b\d{15,16}\b`)

// Shorten rewrites events, and returns f with their numbers added. f itself stays as it is.
func (f Fences) Shorten(p model.Profile, events []trace.Event) Fences {
	if !p.Fences && !p.Scenario {
		return f
	}
	f = slices.Clone(f)
	rewrite(events, func(text string) string {
		for _, digits := range microseconds.FindAllString(text, -1) {
			if isClock(number(digits)) {
				f = append(f, number(digits))
			}
		}
		return text
	})
	slices.Sort(f)
	f = slices.Compact(f)
	rewrite(events, f.In)
	return f
}

// In returns text with the short form of each number that f has.
func (f Fences) In(text string) string {
	return microseconds.ReplaceAllStringFunc(text, func(digits string) string {
		if at, found := slices.BinarySearch(f, number(digits)); found {
			return strconv.Itoa(at + 1)
		}
		return digits
	})
}

// isClock tells a time, simulated or real, from other long numbers such as an order's.
func isClock(microseconds int64) bool {
	const near = 48 * time.Hour
	at := time.UnixMicro(microseconds)
	return at.Sub(process.Epoch).Abs() < near || time.Since(at).Abs() < near
}

func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64) // 16 digits always fit
	return n
}

// rewrite changes each text of the events. It copies their slices, which others may share.
func rewrite(events []trace.Event, change func(string) string) {
	for i := range events {
		e := &events[i]
		e.Text, e.Reply, e.Error = change(e.Text), change(e.Reply), change(e.Error)
		e.Keys, e.Findings = slices.Clone(e.Keys), slices.Clone(e.Findings)
		for k := range e.Keys {
			e.Keys[k].Value = change(e.Keys[k].Value)
		}
		for k := range e.Findings {
			e.Findings[k].Summary = change(e.Findings[k].Summary)
		}
	}
}
