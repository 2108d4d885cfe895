// Package screen lays out text for a terminal, with or without
// colour and characters beyond ASCII. It uses no terminal library, because
// locktest would bring that into every user's module.
package screen

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Width is the most columns that a line may take, unless a Style says otherwise.
const Width = 100

// Widest is as long as a line can be and still be read.
const Widest = 160

// narrowest is the least that a table needs. A narrower terminal wraps the lines itself.
const narrowest = 40

// Style says what the reader's terminal can show. The zero value is Unicode without colour.
type Style struct {
	ASCII, Color bool
	Width        int // in columns; 0 stands for the constant Width
}

// ForGoTest is the style of a test's log. A test cannot see the terminal, so it takes
// COLUMNS or else 80, less what go test indents.
func ForGoTest() Style {
	const usual, indent = 80, 8
	return Style{Width: max(cmp.Or(GivenWidth(), usual)-indent, narrowest)}
}

// GivenWidth is the width that COLUMNS asks for, or 0.
func GivenWidth() int {
	columns, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	return min(max(columns, 0), Widest)
}

// LineWidth is the most columns that a line may take.
func (s Style) LineWidth() int { return max(cmp.Or(s.Width, Width), narrowest) }

// Ink is a role that text plays. Colour only repeats what the words and marks say.
type Ink int

// The inks. They use the terminal's own palette, so they suit light and dark themes.
const (
	Plain Ink = iota
	Strong
	Aside
	Good
	Warning
	Bad
	Command
)

// inks holds the ANSI code of each: 1 is bold, and 31 to 36 are colours.
var inks = [...]string{Strong: "1", Aside: "36", Good: "32", Warning: "1;35", Bad: "1;31", Command: "1;36"}

var paint = regexp.MustCompile(`\x1b\[[\d;]*m`)

// Paint colours one line.
func (s Style) Paint(ink Ink, line string) string {
	if !s.Color || ink == Plain || line == "" {
		return line
	}
	return "\x1b[" + inks[ink] + "m" + line + "\x1b[m"
}

// Glyph chooses between a symbol and its stand-in.
func (s Style) Glyph(symbol, ascii string) string {
	if s.ASCII {
		return ascii
	}
	return symbol
}

// Clean makes one line of foreign text safe to print, by escaping what the
// terminal would obey or could not show.
func (s Style) Clean(text string) string {
	var clean strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			clean.WriteString("  ")
		case unicode.IsPrint(r) && (r <= unicode.MaxASCII || !s.ASCII):
			clean.WriteRune(r)
		default:
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return clean.String()
}

// Shorten cuts unpainted text down to a number of columns, and shows that it did.
func (s Style) Shorten(text string, columns int) string {
	if Columns(text) <= columns {
		return text
	}
	dots := s.Glyph("…", "...")
	return head(text, columns-Columns(dots)) + dots
}

// head returns as much of text as fits a number of columns.
func head(text string, columns int) string {
	for i, r := range text {
		if columns -= columnsOf(r); columns < 0 {
			return text[:i]
		}
	}
	return text
}

// Paragraph wraps text to the screen, after a label that its further lines line up behind.
func (s Style) Paragraph(label string, ink Ink, text string) string {
	var out strings.Builder
	for _, line := range Wrap(text, s.LineWidth()-Columns(label)) {
		out.WriteString(label + s.Paint(ink, line) + "\n")
		label = Pad("", Columns(label))
	}
	return out.String()
}

// Columns is the width of a line on the screen.
func Columns(line string) (columns int) {
	for _, r := range paint.ReplaceAllString(line, "") {
		columns += columnsOf(r)
	}
	return columns
}

func columnsOf(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Cc, unicode.Mn, unicode.Me), r >= '🏻' && r <= '🏿': // accents and skin tones join the rune before them
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// Pad adds spaces to a line until it fills a number of columns.
func Pad(line string, columns int) string {
	return line + strings.Repeat(" ", max(0, columns-Columns(line)))
}

// Wrap breaks unpainted text into lines of at most a number of columns. It breaks
// at spaces where it can, and never prefers a hyphen: names such as lost-reply stay whole.
func Wrap(text string, columns int) (lines []string) {
	const widestRune = 2
	columns = max(columns, widestRune)
	for rest := range strings.SplitSeq(text, "\n") {
		for line := head(rest, columns); line != rest; line = head(rest, columns) {
			if space := strings.LastIndexByte(rest[:len(line)+1], ' '); space > 0 {
				line = rest[:space]
			}
			lines, rest = append(lines, strings.TrimRight(line, " ")), strings.TrimLeft(rest[len(line):], " ")
		}
		lines = append(lines, rest)
	}
	return lines
}

// Count gives a number with its noun: "1 state", "12,345 states".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Number groups the digits of a count.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// List joins words as a sentence does: "a, b and c".
func List[Word ~string](words []Word, conjunction string) string {
	var list strings.Builder
	for i, word := range words {
		switch {
		case i == 0:
		case i == len(words)-1:
			list.WriteString(" " + conjunction + " ")
		default:
			list.WriteString(", ")
		}
		list.WriteString(string(word))
	}
	return list.String()
}

// Beside sets two columns of lines side by side, with a bar between them. width is the left one's.
func Beside(left, right []string, width int, bar string) string {
	var text strings.Builder
	height := max(len(left), len(right))
	left, right = slices.Concat(left, make([]string, height)), slices.Concat(right, make([]string, height))
	for i := range height {
		text.WriteString(strings.TrimRight(Pad(left[i], width)+bar+right[i], " ") + "\n")
	}
	return text.String()
}
