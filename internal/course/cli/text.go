package cli

import (
	"slices"
	"strings"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/course/grid"
	"example.com/locklab/simulator/render/screen"
)

// sections puts an empty line between blocks of whole lines.
func sections(blocks ...string) string {
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n")
}

// say wraps text to the screen.
func (a *app) say(ink screen.Ink, text string) string {
	if text == "" {
		return ""
	}
	return a.style.Paragraph("", ink, text)
}

// heading sets a title in a rule across the screen.
func (a *app) heading(title string) string {
	rule := a.style.Glyph("━", "=")
	line := a.style.Shorten(rule+rule+" "+title+" ", a.style.LineWidth())
	return a.style.Paint(screen.Strong, line+strings.Repeat(rule, a.style.LineWidth()-screen.Columns(line))) + "\n"
}

func titleOf(l course.Lock) string { return l.Name + ": " + l.Idea }

// columns lines up rows of cells, and wraps the long ones to the screen.
func (a *app) columns(rows [][]string, gap int) string {
	return strings.Join(grid.Lines(rows, gap, a.style.LineWidth()), "\n") + "\n"
}

// titles paints the head of a table.
func (a *app) titles(texts ...string) []string {
	for i, text := range texts {
		texts[i] = a.style.Paint(screen.Strong, text)
	}
	return texts
}
