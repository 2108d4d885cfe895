package cachelab

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"
	"example.com/locklab/internal/screen"
)

const barWidth = 24

// Render draws the report as tables with bars.
func (r Report) Render(style screen.Style) string {
	p := painter{style}
	var sections []string
	add := func(scenario, setting string, tables ...string) {
		sections = append(sections, style.Paint(screen.Strong, scenario)+": "+setting+"\n\n"+strings.Join(tables, "\n\n"))
	}
	total := func(row Row) int { return row.DBQueries }
	requests := screen.Count(r.Requests, "request")
	if rows := r.rowsOf(Breakdown); len(rows) > 0 {
		add(Breakdown, fmt.Sprintf("%s at once, on %s, for an expired key whose query takes %d ms",
			requests, screen.Count(r.Servers, "server"), queryTime.Milliseconds()),
			p.queries(rows, "db queries", total))
	}
	if rows := r.rowsOf(Penetration); len(rows) > 0 {
		add(Penetration, requests+", one after another, for a shop that does not exist",
			p.queries(rows, "db queries", total))
	}
	if rows := r.rowsOf(Avalanche); len(rows) > 0 {
		add(Avalanche, screen.Count(r.Requests, "shop")+" cached at minute 0, and each asked for once a minute",
			p.queries(rows, "peak a minute", func(row Row) int { return row.Peak }), p.load(rows))
	}
	if len(r.Updates) > 0 {
		add(LostUpdate, fmt.Sprintf("two servers each add 100 to a balance of %d", r.Updates[0].Start), p.updates(r.Updates))
	}
	sections = append(sections, style.Paragraph("", screen.Plain, "Counted on "+r.Redis+"."))
	return strings.Join(sections, "\n\n")
}

func (r Report) rowsOf(scenario string) []Row {
	return slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return row.Scenario != scenario })
}

type painter struct{ screen.Style }

// queries compares the strategies by one count. The lowest is green.
func (p painter) queries(rows []Row, heading string, count func(Row) int) string {
	counts := make([]int, len(rows))
	for i, row := range rows {
		counts[i] = count(row)
	}
	timed := rows[0].Scenario == Breakdown
	t, width := p.table([]int{1}, "strategy", heading, "", ""), barWidth
	if timed {
		t, width = p.table([]int{1, 3}, "strategy", heading, "", "slowest answer", ""), barWidth/2
	}
	for i, row := range rows {
		cells := []string{row.Strategy, screen.Number(counts[i]), p.bar(counts[i], slices.Max(counts), width, counts[i] == slices.Min(counts))}
		if timed {
			cells = append(cells, slowest(row))
		}
		t.Row(append(cells, row.about)...)
	}
	return draw(t)
}

func slowest(row Row) string {
	text := screen.Number(int(row.Slowest.Milliseconds())) + " ms"
	if row.GaveUp > 0 {
		return "over " + text
	}
	return text
}

// load shows the strategies' queries minute by minute, side by side on one scale.
func (p painter) load(rows []Row) string {
	headings, numeric := []string{"minute"}, []int{0}
	var peaks []int
	for _, row := range rows {
		numeric = append(numeric, len(headings))
		headings = append(headings, row.Strategy, "")
		peaks = append(peaks, row.Peak)
	}
	t := p.table(numeric, headings...)
	for i, minute := range rows[0].Load {
		cells := []string{screen.Number(minute.Minute)}
		for _, row := range rows {
			queries := row.Load[i].DBQueries
			cells = append(cells, screen.Number(queries), p.bar(queries, slices.Max(peaks), barWidth, row.Peak == slices.Min(peaks)))
		}
		t.Row(cells...)
	}
	return draw(t)
}

func (p painter) updates(updates []Update) string {
	t := p.table([]int{1}, "strategy", "balance", "", "")
	for _, u := range updates {
		outcome := "right"
		if u.Balance != u.Expected {
			outcome = fmt.Sprintf("%d lost", u.Expected-u.Balance)
		}
		t.Row(u.Strategy, screen.Number(u.Balance), p.verdict(u.Balance == u.Expected, outcome), u.about)
	}
	return draw(t)
}

func (p painter) verdict(good bool, text string) string {
	if good {
		return p.Paint(screen.Good, text)
	}
	return p.Paint(screen.Bad, text)
}

// bar draws n out of most. Only 0 draws nothing.
func (p painter) bar(n, most, width int, best bool) string {
	if n == 0 {
		return ""
	}
	blocks := []rune(p.Glyph("▏▎▍▌▋▊▉█", "#"))
	steps := len(blocks)
	length := max(1, (n*width*steps+most/2)/most)
	full, tip := blocks[steps-1], blocks[(length-1)%steps]
	return p.verdict(best, strings.Repeat(string(full), (length-1)/steps)+string(tip))
}

// table starts a table whose numeric columns are set to the right.
func (p painter) table(numeric []int, headings ...string) *table.Table {
	return table.New().Headers(headings...).Border(lipgloss.Border{Top: p.Glyph("─", "-")}).
		BorderTop(false).BorderBottom(false).BorderLeft(false).BorderRight(false).BorderColumn(false).
		StyleFunc(func(_, column int) lipgloss.Style {
			style := lipgloss.NewStyle().Padding(0, 1)
			if slices.Contains(numeric, column) {
				return style.Align(lipgloss.Right)
			}
			return style
		})
}

// draw drops the padding at the ends of lines.
func draw(t *table.Table) string {
	lines := strings.Split(t.String(), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}
