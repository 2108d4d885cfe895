// Package grid lines up rows of text in columns.
package grid

import (
	"slices"
	"strings"

	"example.com/locklab/simulator/render/screen"
)

// narrowest is the least width at which wrapped text still reads well.
const narrowest = 16

// Lines sets the cells a gap apart, and wraps the widest columns until the lines fit a width.
// A cell of one word, or of at most 16 columns, is never wrapped, and so may be painted.
func Lines(rows [][]string, gap, width int) (lines []string) {
	widths := widthsOf(rows, screen.Columns)
	least := widthsOf(rows, func(cell string) int {
		if len(strings.Fields(cell)) > 1 {
			return narrowest
		}
		return screen.Columns(cell)
	})
	for range Width(rows, gap) - width {
		spare := make([]int, len(widths))
		for i := range spare {
			spare[i] = widths[i] - least[i]
		}
		if most := slices.Max(spare); most > 0 {
			widths[slices.Index(spare, most)]--
		}
	}
	for _, row := range rows {
		wrapped, indent := []string{""}, 0
		for i, cell := range row {
			for n, piece := range wrap(cell, widths[i]) {
				if n == len(wrapped) {
					wrapped = append(wrapped, "")
				}
				wrapped[n] = screen.Pad(wrapped[n], indent) + piece
			}
			indent += widths[i] + gap
		}
		for _, line := range wrapped {
			lines = append(lines, strings.TrimRight(line, " "))
		}
	}
	return lines
}

// Width is what the rows need if no cell is wrapped.
func Width(rows [][]string, gap int) int {
	total := -gap
	for _, width := range widthsOf(rows, screen.Columns) {
		total += width + gap
	}
	return total
}

func widthsOf(rows [][]string, measure func(cell string) int) (widths []int) {
	for _, row := range rows {
		widths = append(widths, make([]int, max(0, len(row)-len(widths)))...)
		for i, cell := range row {
			widths[i] = max(widths[i], measure(cell))
		}
	}
	return widths
}

func wrap(cell string, width int) []string {
	if screen.Columns(cell) <= width { // Wrap would count the paint too
		return []string{cell}
	}
	return screen.Wrap(cell, width)
}
