package cli

import (
	"fmt"
	"slices"
	"strings"

	"example.com/locklab/internal/course/align"
	"example.com/locklab/simulator/render/screen"
)

func isChanged(row align.Row) bool { return row.Changed }

// atChange tells whether a row is changed, or is code next to a changed one.
func atChange(rows []align.Row, i int) bool {
	return rows[i].Changed || rows[i].Left.Text != "" && slices.ContainsFunc(rows[max(0, i-1):min(len(rows), i+2)], isChanged)
}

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
	pair := func(left, right string) { text.WriteString(screen.Beside([]string{left}, []string{right}, width, bar)) }
	pair(a.fileTitle(file.Left, width), a.fileTitle(file.Right, width))
	rule := strings.Repeat(a.style.Glyph("─", "-"), width)
	pair(rule, rule)
	lastShown := -1
	for i, row := range file.Rows {
		if changesOnly && !atChange(file.Rows, i) {
			continue
		}
		if gap := " " + a.style.Glyph("⋯", "..."); lastShown >= 0 && lastShown < i-1 {
			pair(gap, gap)
		}
		lastShown = i
		left, right := a.side(row.Left, width, row.Changed, "-", screen.Bad), a.side(row.Right, width, row.Changed, "+", screen.Good)
		text.WriteString(screen.Beside(left, right, width, bar))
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
