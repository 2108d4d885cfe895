package cli

import (
	"slices"
	"strings"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/course/grid"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
)

var letters = map[simulator.Property]string{
	simulator.Deadlock: "D", simulator.ForeignUnlock: "F", simulator.ForeignRenew: "R",
	simulator.Overlap: "O", simulator.LostUpdate: "L", simulator.Stall: "S", simulator.Invariant: "I",
}

const unfinishedMark = "?"

func (a *app) intactMark() string { return a.style.Paint(screen.Good, a.style.Glyph("·", ".")) }

// matrixTable takes the roomiest form that fits the screen, or else splits the faults over two tables.
// The narrowest screen has room for any name beside one fault.
func (a *app) matrixTable(m matrix) string {
	for _, form := range []tableForm{{true, " ", 4}, {true, " ", 2}, {false, " ", 3}, {false, "", 2}, {false, "", 1}} {
		rows := a.matrixRows(m, form)
		if grid.Width(rows, form.gap) <= a.style.LineWidth() {
			return a.columns(rows, form.gap)
		}
	}
	halves := [2]matrix{{locks: m.locks}, {locks: m.locks}}
	for _, l := range m.locks {
		row := m.row(l)
		halves[0].Cells, halves[1].Cells = append(halves[0].Cells, row[:len(row)/2]...), append(halves[1].Cells, row[len(row)/2:]...)
	}
	return sections(a.matrixTable(halves[0]), a.matrixTable(halves[1]))
}

type tableForm struct {
	ideas   bool   // each lock's idea follows its name
	between string // two letters
	gap     int    // between columns
}

func (a *app) matrixRows(m matrix, form tableForm) [][]string {
	head, nameWidth := []string{""}, 0
	for _, c := range m.row(m.locks[0]) {
		head = append(head, string(c.Fault))
	}
	for _, l := range m.locks {
		nameWidth = max(nameWidth, len(l.Name))
	}
	rows := [][]string{a.titles(head...)}
	for _, l := range m.locks {
		row := []string{a.style.Paint(screen.Strong, l.Name)}
		if form.ideas {
			row[0] = screen.Pad(row[0], nameWidth) + "  " + l.Idea
		}
		for _, c := range m.row(l) {
			row = append(row, a.cellText(c, form.between))
		}
		rows = append(rows, row)
	}
	return rows
}

func (a *app) cellText(c cell, between string) string {
	var marks []string
	for _, p := range c.Broken {
		marks = append(marks, a.letter(p))
	}
	if !c.Complete {
		marks = append(marks, unfinishedMark)
	}
	if marks == nil {
		return a.intactMark()
	}
	return strings.Join(marks, between)
}

func (a *app) letter(p simulator.Property) string { return a.style.Paint(screen.Bad, letters[p]) }

// matrixLegend explains the marks and the faults that the table shows, and no others.
func (a *app) matrixLegend(m matrix) string {
	var rows [][]string
	for _, p := range simulator.AllProperties() {
		if slices.ContainsFunc(m.Cells, func(c cell) bool { return slices.Contains(c.Broken, p) }) {
			rows = append(rows, []string{a.letter(p) + " " + string(p), p.Meaning()})
		}
	}
	if !m.Complete {
		rows = append(rows, []string{unfinishedMark, "the search was cut short, so more may break"})
	}
	for _, c := range m.row(m.locks[0]) {
		rows = append(rows, []string{a.style.Paint(screen.Strong, string(c.Fault)), c.Fault.Meaning()})
	}
	return a.columns(rows, 2)
}

func (a *app) matrixBounds(m matrix) string {
	var bounds []simulator.Bounds
	var notes []string
	for _, c := range m.Cells {
		bounds = append(bounds, c.Bounds)
		for _, note := range c.Notes {
			if note = c.Lock + ": " + note; !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	dot := "A dot means that nothing broke within these bounds: " + course.MatrixBounds(bounds).String() + "."
	if slices.ContainsFunc(m.Cells, func(c cell) bool { return c.Scenario }) {
		dot += " " + course.ScenarioNote
	}
	text := a.say(screen.Plain, dot)
	for _, note := range notes {
		text += a.note(note)
	}
	return text + a.unfinished(m)
}

// unfinished gives each reason for which a search was cut short.
func (a *app) unfinished(m matrix) (text string) {
	for _, c := range m.Cells {
		if why := a.incomplete("A search", c.Stopped); !c.Complete && !strings.Contains(text, why) {
			text += why
		}
	}
	return text
}
