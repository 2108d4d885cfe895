package cachelab

import (
	"fmt"
	"slices"
	"strings"

	"example.com/locklab/internal/course/grid"
	"example.com/locklab/simulator/render/screen"
)

// Render draws the report as tables with bars.
func (r Report) Render(style screen.Style) string {
	p := painter{style}
	var sections []string
	add := func(scenario, setting string, tables ...string) {
		sections = append(sections, style.Paragraph(style.Paint(screen.Strong, scenario)+": ", screen.Plain, setting)+"\n"+strings.Join(tables, "\n\n"))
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
	sections = append(sections, style.Paragraph("", screen.Plain, r.origin()))
	return strings.Join(sections, "\n\n")
}

// origin says where the figures come from.
func (r Report) origin() string {
	var simulated, sentences []string
	for _, row := range r.Rows {
		if row.Simulated {
			simulated = append(simulated, fmt.Sprintf("%s (with %s)", row.Strategy, screen.Count(min(r.Requests, racers), "request")))
		}
	}
	if len(r.Rows) > len(simulated) {
		sentences = append(sentences, "Counted on "+r.Redis+".")
	}
	if len(r.Updates) > 0 {
		simulated = append(simulated, LostUpdate)
	}
	if len(simulated) > 0 {
		sentences = append(sentences, "For "+strings.Join(simulated, " and ")+", the simulator tried every order of commands, with no Redis server.")
	}
	return strings.Join(sentences, " ")
}

func (r Report) rowsOf(scenario string) []Row {
	return slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return row.Scenario != scenario })
}

type painter struct{ screen.Style }

func (p painter) barWidth() int { return min(p.LineWidth(), screen.Width) * 24 / screen.Width }

// queries compares the strategies by one count. The lowest is green.
func (p painter) queries(rows []Row, heading string, count func(Row) int) string {
	counts := make([]int, len(rows))
	for i, row := range rows {
		counts[i] = count(row)
	}
	timed := rows[0].Scenario == Breakdown
	table, numeric, width := [][]string{{"strategy", heading, "", ""}}, []int{1}, p.barWidth()
	if timed {
		table[0], numeric, width = slices.Insert(table[0], 3, "slowest answer"), []int{1, 3}, p.barWidth()/2
	}
	for i, row := range rows {
		cells := []string{row.Strategy, screen.Number(counts[i]), p.bar(counts[i], slices.Max(counts), width, counts[i] == slices.Min(counts))}
		if timed {
			cells = append(cells, slowest(row))
		}
		table = append(table, append(cells, row.about))
	}
	return p.table(numeric, table)
}

func slowest(row Row) string {
	text := screen.Number(int(row.Slowest.Milliseconds())) + " ms"
	switch {
	case row.Simulated:
		return "simulated"
	case row.Slowest == 0:
		return "not timed"
	case row.GaveUp > 0:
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
	table := [][]string{headings}
	for i, minute := range rows[0].Load {
		cells := []string{screen.Number(minute.Minute)}
		for _, row := range rows {
			queries := row.Load[i].DBQueries
			cells = append(cells, screen.Number(queries), p.bar(queries, slices.Max(peaks), p.barWidth(), row.Peak == slices.Min(peaks)))
		}
		table = append(table, cells)
	}
	return p.table(numeric, table)
}

func (p painter) updates(updates []Update) string {
	table := [][]string{{"strategy", "balance", "", ""}}
	for _, u := range updates {
		outcome := "right"
		if u.Balance != u.Expected {
			outcome = fmt.Sprintf("%d lost", u.Expected-u.Balance)
		}
		table = append(table, []string{u.Strategy, screen.Number(u.Balance), p.verdict(u.Balance == u.Expected, outcome), u.about})
	}
	return p.table([]int{1}, table)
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

// table sets its numeric columns to the right. Its first row is the head.
func (p painter) table(numeric []int, rows [][]string) string {
	for _, i := range numeric {
		width := 0
		for _, row := range rows {
			width = max(width, len(row[i]))
		}
		for _, row := range rows {
			row[i] = fmt.Sprintf("%*s", width, row[i])
		}
	}
	const gap, margin = 2, " "
	lines := grid.Lines(rows, gap, p.LineWidth()-len(margin))
	rule := strings.Repeat(p.Glyph("─", "-"), min(grid.Width(rows, gap)+2*len(margin), p.LineWidth()))
	return margin + lines[0] + "\n" + rule + "\n" + margin + strings.Join(lines[1:], "\n"+margin)
}
