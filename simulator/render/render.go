// Package render tells a simulator's trace as a timeline for a terminal.
package render

import (
	"cmp"
	"slices"
	"strings"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
)

// Options adjust a timeline. The zero value gives plain Unicode text.
type Options struct {
	ASCII bool // use no other characters
	Color bool // add ANSI colours, whatever the output is
	Width int  // in columns; 0 stands for screen.Width
	// Focus, if set, is the failure being told: the closing is about it, and about what
	// breaks in later steps. Otherwise each broken property gets a sentence.
	Focus simulator.Property
	// PartsAt, if set, marks the step at which the run diverges from another.
	PartsAt int
	// Brief is for one screen. It has fewer rules, and only the lines of Go that broke something.
	Brief bool
	// Unfinished is for the first steps of a run. If nothing has broken yet, there is no closing.
	Unfinished bool
	// OmitScripts leaves the Lua to one call of Scripts, for several runs of a lock.
	OmitScripts bool
	// ReadSource returns the file that sent a command. If nil, files are read from
	// disk. A command whose file cannot be read still shows its file name and line.
	ReadSource func(simulator.Source) ([]byte, error)
}

// Timeline tells a run in lines that fit the width: a table with a column for
// each worker and one for Redis, the Go and Lua behind the commands, and what
// went wrong. It ends with a newline.
func Timeline(trace simulator.Trace, options Options) string {
	t := newTimeline(trace, options)
	table, lua := t.table(t.rows(Fold(trace.Events, options.PartsAt))), ""
	if !options.OmitScripts {
		lua = scripts(t)
	}
	if options.Brief {
		return paragraphs(table, t.code()+lua+t.closing())
	}
	return paragraphs(table, t.code(), lua, t.closing())
}

// ForGoTest is Timeline at the width of a test's log.
func ForGoTest(trace simulator.Trace, options Options) string {
	options.Width = screen.ForGoTest().Width
	return Timeline(trace, options)
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

type timeline struct {
	style   screen.Style
	options Options
	trace   simulator.Trace
	name    string // of the lock, in a comparison
	focusAt int    // the last step at which Focus broke
}

func newTimeline(trace simulator.Trace, options Options) timeline {
	t := timeline{style: screen.Style{ASCII: options.ASCII, Color: options.Color, Width: options.Width}, options: options, trace: trace, focusAt: -1}
	for _, event := range trace.Events {
		if slices.ContainsFunc(event.Findings, func(f simulator.Finding) bool { return f.Property == options.Focus }) {
			t.focusAt = event.Step
		}
	}
	return t
}

// fatal tells whether a finding is one that the timeline is about.
func (t timeline) fatal(event simulator.Event, f simulator.Finding) bool {
	return f.Property == t.options.Focus || event.Step > t.focusAt
}

func (t timeline) cross() string { return t.style.Glyph("✗", "X") }

// told returns the first fatal finding of each property.
func (t timeline) told() (told []simulator.Finding) {
	for _, event := range t.trace.Events {
		for _, f := range event.Findings {
			if t.fatal(event, f) && !slices.ContainsFunc(told, func(old simulator.Finding) bool { return old.Property == f.Property }) {
				told = append(told, f)
			}
		}
	}
	return told
}

const nothingBroke = "Nothing broke in this run."

func (t timeline) closing() (text string) {
	for _, f := range t.told() {
		label := t.style.Paint(screen.Bad, t.cross()+" "+string(f.Property)+": ")
		text += t.style.Paragraph(label, screen.Strong, t.style.Clean(f.Summary))
	}
	if t.options.Unfinished {
		return text
	}
	return cmp.Or(text, t.style.Paint(screen.Good, nothingBroke)+"\n")
}
