// Package align lays two texts side by side.
package align

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Row is a line of each text. A side with no line there is zero.
type Row struct {
	Changed bool `json:"changed"`
	Left    Line `json:"left,omitzero"`
	Right   Line `json:"right,omitzero"`
}

// Line is a line of text without its end. The first has Number 1.
type Line struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
}

// Gap is what a listing in the docs has opposite a line that only the other side has.
// It is longer than a blank line of a diff, so that the two can be told apart.
const Gap = "  "

// Lines pairs the lines of two texts.
func Lines(left, right string) []Row {
	var rows []Row
	var leftCount, rightCount int
	add := func(changed bool, leftPart, rightPart string) {
		first := len(rows)
		rows = append(rows, slices.Repeat([]Row{{Changed: changed}}, max(len(linesOf(leftPart)), len(linesOf(rightPart))))...)
		for i, text := range linesOf(leftPart) {
			leftCount++
			rows[first+i].Left = Line{leftCount, text}
		}
		for i, text := range linesOf(rightPart) {
			rightCount++
			rows[first+i].Right = Line{rightCount, text}
		}
	}
	done := 0
	for _, edit := range udiff.Lines(left, right) {
		add(false, left[done:edit.Start], left[done:edit.Start])
		add(true, left[edit.Start:edit.End], edit.New)
		done = edit.End
	}
	add(false, left[done:], left[done:])
	return rows
}

func linesOf(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}
