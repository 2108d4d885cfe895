// Package screen lays out text for a terminal of 100 columns, with or without
// colour and characters beyond ASCII.
package screen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Width is the most columns that a line may take.
const Width = 100

// Style says what the reader's terminal can show. The zero value is Unicode without colour.
type Style struct{ ASCII, Color bool }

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

var inks = [...]ansi.Style{
	Strong:  ansi.Style{}.Bold(),
	Aside:   ansi.Style{}.ForegroundColor(ansi.Cyan),
	Good:    ansi.Style{}.ForegroundColor(ansi.Green),
	Warning: ansi.Style{}.Bold().ForegroundColor(ansi.Magenta),
	Bad:     ansi.Style{}.Bold().ForegroundColor(ansi.Red),
	Command: ansi.Style{}.Bold().ForegroundColor(ansi.Cyan),
}

// Paint colours one line.
func (s Style) Paint(ink Ink, line string) string {
	if !s.Color || ink == Plain || line == "" {
		return line
	}
	return inks[ink].Styled(line)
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

// Shorten cuts text down to width columns, and shows that it did.
func (s Style) Shorten(text string, width int) string {
	return ansi.Truncate(text, width, s.Glyph("…", "..."))
}

// Paragraph wraps text to the screen, after a label that its further lines line up behind.
func (s Style) Paragraph(label string, ink Ink, text string) string {
	var out strings.Builder
	for _, line := range Wrap(text, Width-Columns(label)) {
		out.WriteString(label + s.Paint(ink, line) + "\n")
		label = Pad("", Columns(label))
	}
	return out.String()
}

// Columns is the width of a line on the screen.
func Columns(line string) int { return ansi.StringWidth(line) }

// Pad adds spaces to a line until it is width columns wide.
func Pad(line string, width int) string {
	return line + strings.Repeat(" ", max(0, width-Columns(line)))
}

// Wrap breaks unpainted text into lines of at most width columns. It breaks at
// spaces where it can, and never prefers a hyphen: names such as lost-reply stay whole.
func Wrap(text string, width int) []string {
	const hyphen, unbreakable = "-", "\u00a0" // Clean leaves none of the latter
	wrapped := ansi.Wrap(strings.ReplaceAll(text, hyphen, unbreakable), width, "")
	wrapped = ansi.Hardwrap(wrapped, width, true) // Wrap overruns after a leading space
	return strings.Split(strings.ReplaceAll(wrapped, unbreakable, hyphen), "\n")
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
