package render

import (
	"fmt"
	"slices"
	"strings"

	"example.com/locklab/simulator/internal/story"
	"example.com/locklab/simulator/render/screen"
)

const (
	// If their columns would be narrower than this, the workers get a lane each,
	// and share one column of words.
	narrowestCell = 26
	redisTitle    = "Redis: lock"
)

// grid draws rows in columns of fixed widths.
type grid struct {
	timeline
	stepWidth, cellWidth, redisWidth int
	lanes                            bool
}

func (t timeline) table(rows []row) string {
	g := grid{timeline: t, stepWidth: 2, redisWidth: len(redisTitle)}
	for _, r := range rows {
		g.stepWidth = max(g.stepWidth, len(r.step))
		for _, line := range r.redis {
			g.redisWidth = max(g.redisWidth, min(screen.Columns(line), t.style.LineWidth()/3))
		}
	}
	if t.trace.Servers > 0 {
		g.redisWidth = screen.Columns(t.serverColumns(story.ServerName))
	}
	const gap = len("| ") + len(" ")
	room, workers := t.style.LineWidth()-g.stepWidth-gap-g.redisWidth, max(1, len(t.trace.Workers))
	if g.cellWidth = room/workers - gap; g.cellWidth < narrowestCell {
		g.lanes, g.cellWidth = true, room-workers*len("| ")-len("  ")
	}
	lines := g.head()
	for _, r := range rows {
		lines = append(lines, g.draw(r)...)
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n") + "\n"
}

func (g grid) bar() string { return g.style.Glyph("│", "|") }

func (g grid) head() []string {
	var titles string
	for i, name := range g.trace.Workers {
		if g.lanes {
			titles += g.style.Paint(screen.Strong, name) + " "
			continue
		}
		if name = "Worker " + name; g.trace.Shared && i < 2 {
			name += " (shares a process)"
		}
		titles += g.cell(g.bar(), g.style.Paint(screen.Strong, g.style.Shorten(name, g.cellWidth)))
	}
	if title := "What happens"; g.lanes {
		if g.trace.Shared {
			title += " (A and B are one process)"
		}
		titles += g.cell("", g.style.Paint(screen.Strong, g.style.Shorten(title, g.cellWidth)))
	}
	last := redisTitle
	if g.trace.Scenario {
		last = "Redis"
	} else if g.trace.Servers > 0 {
		last = g.serverColumns(story.ServerName)
	}
	titles = g.line("#", titles, g.style.Paint(screen.Strong, last))
	if g.options.Brief {
		return []string{titles}
	}
	return []string{titles, strings.Repeat(g.style.Glyph("─", "-"), screen.Columns(titles)+g.redisWidth-screen.Columns(last))}
}

func (g grid) line(step, workers, redis string) string {
	return fmt.Sprintf("%*s %s%s %s", g.stepWidth, step, workers, g.bar(), redis)
}

func (g grid) cell(edge, text string) string {
	return edge + " " + screen.Pad(text, g.cellWidth) + " "
}

// edge is the line beside a worker: thick while it works, so that an overlap shows.
func (g grid) edge(s state) string {
	switch s {
	case working:
		return g.style.Paint(screen.Good, g.style.Glyph("█", "#"))
	case crashed:
		return g.style.Glyph("┊", ":")
	}
	return g.bar()
}

func (g grid) draw(r row) []string {
	var left, right []string
	for _, text := range r.redis {
		right = append(right, screen.Wrap(text, g.redisWidth)...)
	}
	var blank string
	switch {
	case g.lanes:
		left, blank = g.inLanes(r), g.laneEdges(r, everyone)+g.cell("", "")
	case r.worker == everyone:
		left, blank = g.across(r), g.inColumn(r, "")
	default:
		for _, text := range g.words(r, g.cellWidth) {
			left = append(left, g.inColumn(r, text))
		}
		blank = g.inColumn(r, "")
	}
	lines := make([]string, max(len(left), len(right)))
	left = append(left, slices.Repeat([]string{blank}, len(lines)-len(left))...)
	right = append(right, make([]string, len(lines)-len(right))...)
	for i := range lines {
		lines[i], r.step = g.line(r.step, left[i], right[i]), ""
	}
	return lines
}

// inColumn puts one line of text in the column of the row's worker.
func (g grid) inColumn(r row, text string) string {
	var line string
	for i, s := range r.states {
		if i == r.worker {
			line += g.cell(g.edge(s), text)
		} else {
			line += g.cell(g.edge(s), "")
		}
	}
	return line
}

// across lays a row that belongs to no worker over all their columns.
func (g grid) across(r row) []string {
	dot, stride := g.style.Glyph("·", "."), screen.Columns(g.cell("|", ""))
	dots := func(n int) string { return strings.Repeat(dot, max(0, n)) }
	lead := dots(3) + " "
	var lines []string
	for _, text := range g.words(r, len(r.states)*stride-len("| ")-len("... ")-len(" ")) {
		var line string
		for i, s := range r.states {
			if i == 0 {
				line = g.edge(s) + " " + lead + text + " "
			} else if screen.Columns(line) == i*stride {
				line += g.edge(s) + " "
			}
			if end := (i + 1) * stride; screen.Columns(line) < end {
				line += dots(end-screen.Columns(line)-1) + " "
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func (g grid) inLanes(r row) []string {
	if r.worker != everyone {
		r.text = g.trace.Workers[r.worker] + ": " + r.text
	}
	var lines []string
	for _, text := range g.words(r, g.cellWidth) {
		lines, r.worker = append(lines, g.laneEdges(r, r.worker)+g.cell("", text)), everyone
	}
	return lines
}

func (g grid) laneEdges(r row, acting int) string {
	var edges string
	for i, s := range r.states {
		if i == acting && s != working {
			edges += g.style.Paint(screen.Strong, g.style.Glyph("●", "o")) + " "
		} else {
			edges += g.edge(s) + " "
		}
	}
	return edges
}

// words wraps what a row says. Each part stays on the line before it if it fits there.
// The source gets no line of its own, because it is listed under the table too.
func (g grid) words(r row, width int) []string {
	lines := g.wrap(phrase{r.ink, r.text}, width)
	room := func() int { return width - screen.Columns(lines[len(lines)-1]) }
	add := func(p phrase) {
		if screen.Columns(p.text) < room() {
			lines[len(lines)-1] += " " + g.style.Paint(p.ink, p.text)
		} else {
			lines = append(lines, g.wrap(p, width)...)
		}
	}
	if r.reply != "" {
		add(phrase{screen.Plain, r.reply})
	}
	if r.source != "" && screen.Columns(r.source) < room() && (r.verdicts == nil || !g.options.Brief) {
		lines[len(lines)-1] += screen.Pad("", room()-screen.Columns(r.source)) + g.style.Paint(screen.Aside, r.source)
	}
	for _, verdict := range r.verdicts {
		add(verdict)
	}
	return lines
}

func (g grid) wrap(p phrase, width int) []string {
	lines := screen.Wrap(p.text, width)
	if head, tail, ok := strings.Cut(p.text, ": "); ok && len(lines) == 2 && !slices.Contains(g.trace.Workers, head) &&
		max(screen.Columns(head)+1, screen.Columns(tail)) <= width {
		lines = []string{head + ":", tail} // as long, and reads better
	}
	for i, line := range lines {
		lines[i] = g.style.Paint(p.ink, line)
	}
	return lines
}
