package cli

import (
	"slices"
	"strings"

	"example.com/locklab/internal/course"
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
	line := a.style.Shorten(rule+rule+" "+title+" ", screen.Width)
	return a.style.Paint(screen.Strong, line+strings.Repeat(rule, screen.Width-screen.Columns(line))) + "\n"
}

func titleOf(l course.Lock) string { return l.Name + ": " + l.Idea }

// columns lines up rows of cells, which may be painted.
func columns(rows [][]string, gap int) string {
	var widths []int
	for _, row := range rows {
		widths = append(widths, make([]int, max(0, len(row)-len(widths)))...)
		for i, text := range row {
			widths[i] = max(widths[i], screen.Columns(text))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		var line string
		for i, text := range row {
			line += screen.Pad(text, widths[i]+gap)
		}
		table.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return table.String()
}

// titles paints the head of a table.
func (a *app) titles(texts ...string) []string {
	for i, text := range texts {
		texts[i] = a.style.Paint(screen.Strong, text)
	}
	return texts
}
