package cli

import (
	"fmt"
	"slices"
	"strings"

	"example.com/locklab/internal/course/align"
	"example.com/locklab/simulator/render/screen"
)

func isChanged(row align.Row) bool { return row.Changed }

func (a *app) tellDifference(files []fileDifference, changesOnly bool) string {
	var blocks []string
	same := true
	for _, file := range files {
		same = same && !slices.ContainsFunc(file.Rows, isChanged)
		if file.Left == "" || file.Right == "" {
			blocks = append(blocks, a.loneFile(file))
		} else {
			blocks = append(blocks, a.sideBySide(file, changesOnly))
		}
	}
	if same {
		blocks = append(blocks, "The two are the same.\n")
	}
	return sections(blocks...)
}

// loneFile gives the whole width to a file that only one lock has.
func (a *app) loneFile(file fileDifference) string {
	width := a.style.LineWidth()
	lines := []string{a.fileTitle(file.Left+file.Right, width), strings.Repeat(a.style.Glyph("─", "-"), width)}
	for _, row := range file.Rows {
		lines = slices.Concat(lines, a.side(row.Left, width, true, "-", screen.Bad), a.side(row.Right, width, true, "+", screen.Good))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (a *app) fileTitle(name string, width int) string {
	return a.style.Paint(screen.Strong, a.style.Shorten(" "+a.style.Clean(name), width))
}

func (a *app) sideBySide(file fileDifference, changesOnly bool) string {
	bar := a.style.Glyph("│", "|")
	width := (a.style.LineWidth() - screen.Columns(bar)) / 2
	var text strings.Builder
	pair := func(left, right string) {
		text.WriteString(strings.TrimRight(screen.Pad(left, width)+bar+right, " ") + "\n")
	}
	pair(a.fileTitle(file.Left, width), a.fileTitle(file.Right, width))
	rule := strings.Repeat(a.style.Glyph("─", "-"), width)
	pair(rule, rule)
	skipping := false
	for i, row := range file.Rows {
		const near = 2
		if changesOnly && !slices.ContainsFunc(file.Rows[max(0, i-near):min(len(file.Rows), i+near+1)], isChanged) {
			if gap := " " + a.style.Glyph("⋯", "..."); !skipping {
				pair(gap, gap)
			}
			skipping = true
			continue
		}
		skipping = false
		left, right := a.side(row.Left, width, row.Changed, "-", screen.Bad), a.side(row.Right, width, row.Changed, "+", screen.Good)
		height := max(len(left), len(right))
		left, right = append(left, make([]string, height)...), append(right, make([]string, height)...)
		for n := range height {
			pair(left[n], right[n])
		}
	}
	return text.String()
}

// side wraps a line of Go to a width. Its continuations have no number and are indented.
func (a *app) side(line align.Line, width int, changed bool, mark string, ink screen.Ink) []string {
	if line.Number == 0 {
		return nil
	}
	if !changed {
		mark, ink = " ", screen.Plain
	}
	code := a.style.Clean(line.Text)
	words := strings.TrimLeft(code, " ")
	indent := code[:min(len(code)-len(words), width/4)]
	number, hang := fmt.Sprintf("%3d", line.Number), ""
	var lines []string
	for first := true; first || words != ""; first = false {
		start := number + a.style.Paint(ink, mark) + " " + indent + hang
		part := screen.Wrap(words, width-screen.Columns(start))[0]
		lines = append(lines, start+a.style.Paint(ink, part))
		words = strings.TrimLeft(strings.TrimPrefix(words, part), " ")
		number, hang = "   ", "   "
	}
	return lines
}
