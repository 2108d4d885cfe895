package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
)

// Comparison tells one story on two named locks: a table of the shared steps,
// the two endings side by side, and the Lua. It ends with a newline.
func Comparison(c simulator.Comparison, original, other string, options Options) string {
	options.Focus, options.PartsAt, options.Brief = "", 0, true
	split := SplitOf(c)
	left, right := newTimeline(c.Original, options), newTimeline(c.Other, options)
	left.name, right.name = left.foreign(original), right.foreign(other)

	var shared string
	if len(split.Shared) > 0 {
		shared = left.table(left.sharedRows(split.Shared, right.name))
	}
	divergence := "The runs never diverge: they agree on who has the lock, who works and what breaks."
	if c.PartsAt > 0 {
		divergence = fmt.Sprintf("The runs diverge at step %d.", c.PartsAt)
	}
	for _, step := range c.Unplayed {
		divergence += fmt.Sprintf(" The fault of step %d found no place to strike %s.", step, right.name)
	}
	bar := left.style.Glyph(" ┃ ", " | ")
	width := (left.style.LineWidth() - screen.Columns(bar)) / 2
	endings := screen.Beside(left.ending(split.Original, width), right.ending(split.Other, width), width, bar) +
		screen.Beside(left.verdict(width), right.verdict(width), width, bar)
	return paragraphs(shared, left.style.Paragraph("", screen.Command, divergence)+endings, scripts(left, right))
}

// sharedRows names the lock beside each event that only one of them has.
func (t timeline) sharedRows(shared []SharedEvent, other string) []row {
	var events []simulator.Event
	for _, e := range shared {
		if e.Side != Both {
			e.Text = map[Side]string{OriginalOnly: t.name, OtherOnly: other}[e.Side] + " only: " + e.Text
		}
		// Its line of Go and any further keys are those of one lock.
		e.Source = simulator.Source{}
		e.Keys = slices.DeleteFunc(slices.Clone(e.Keys), func(k simulator.Key) bool { return !k.Lock })
		events = append(events, e.Event)
	}
	return t.rows(events)
}

// ending is too narrow for a column for each worker, so its rows name them.
func (t timeline) ending(events []simulator.Event, width int) []string {
	g := grid{timeline: t, stepWidth: len("#"), redisWidth: len("lock")}
	for _, e := range events {
		g.stepWidth, g.redisWidth = max(g.stepWidth, len(e.Steps())), max(g.redisWidth, len(t.holders(e.Keys)))
	}
	g.cellWidth = width - g.stepWidth - g.redisWidth - len("  ")
	line := func(step, text, lock string) string {
		return fmt.Sprintf("%*s %s %s", g.stepWidth, step, screen.Pad(text, g.cellWidth), lock)
	}
	title := t.style.Paint(screen.Strong, t.style.Shorten(t.name, g.cellWidth))
	if len(events) > 0 {
		title = line("#", title, "lock")
	}
	lines := []string{title, strings.Repeat(t.style.Glyph("─", "-"), width)}
	for i, e := range events {
		r, lock := t.describe(e), t.holders(e.Keys)
		if i == 0 || events[i-1].Step != e.Step {
			r.step = e.Steps()
		}
		if r.source = ""; e.Worker != "" {
			r.text = e.Worker + ": " + r.text
		}
		for _, text := range g.words(r, g.cellWidth) {
			lines = append(lines, line(r.step, text, lock))
			r.step, lock = "", ""
		}
	}
	return lines
}

// holders gives "A, 300ms", or for several servers "A A -".
func (t timeline) holders(keys []simulator.Key) string {
	var owners []string
	for server := min(1, t.trace.Servers); server <= t.trace.Servers; server++ {
		key, held := lockOn(server, keys)
		switch {
		case t.trace.Servers == 0 && held:
			return strings.TrimSuffix(lease(key), " left")
		case t.trace.Servers == 0:
			return "free"
		case held:
			owners = append(owners, cmp.Or(key.Owner, "?"))
		default:
			owners = append(owners, "-")
		}
	}
	return strings.Join(owners, " ")
}

// verdict is the closing of a timeline, for half of the screen.
func (t timeline) verdict(width int) []string {
	g := grid{timeline: t}
	var lines []string
	for _, f := range t.told() {
		lines = append(lines, g.wrap(phrase{screen.Bad, t.cross() + " " + string(f.Property) + ": " + t.style.Clean(f.Summary)}, width)...)
	}
	if lines == nil {
		return g.wrap(phrase{screen.Good, nothingBroke}, width)
	}
	return lines
}
