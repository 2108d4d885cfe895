// Package render tells a simulator's trace as a timeline for a terminal.
package render

import (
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
	// Focus, if set, is the failure being told: the one closing sentence is about it.
	// Otherwise each broken property gets a sentence.
	Focus simulator.Property
	// PartsAt, if set, marks the step at which the run parts from another.
	PartsAt int
	// ReadSource returns the file that sent a command. If nil, files are read from
	// disk. A command whose file cannot be read still shows its file name and line.
	ReadSource func(simulator.Source) ([]byte, error)
}

// Timeline tells a run in lines that fit the width: a table with a column for
// each worker and one for Redis, the Go and Lua behind the commands, and what
// went wrong. It ends with a newline.
func Timeline(trace simulator.Trace, options Options) string {
	t := timeline{screen.Style{ASCII: options.ASCII, Color: options.Color, Width: options.Width}, options, trace}
	parts := []string{t.table(t.rows()), t.code(), t.scripts(), t.closing()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

type timeline struct {
	style   screen.Style
	options Options
	trace   simulator.Trace
}

// fatal tells whether a finding is one that the timeline is about.
func (t timeline) fatal(f simulator.Finding) bool {
	return t.options.Focus == f.Property || !slices.Contains(t.trace.Broken, t.options.Focus)
}

func (t timeline) cross() string { return t.style.Glyph("✗", "X") }

func (t timeline) closing() string {
	var text strings.Builder
	var told []simulator.Property
	for _, event := range t.trace.Events {
		for _, f := range event.Findings {
			if t.fatal(f) && !slices.Contains(told, f.Property) {
				told = append(told, f.Property)
				label := t.style.Paint(screen.Bad, t.cross()+" "+string(f.Property)+": ")
				text.WriteString(t.style.Paragraph(label, screen.Strong, t.style.Clean(f.Summary)))
			}
		}
	}
	if told == nil {
		return t.style.Paint(screen.Good, "Nothing broke in this run.") + "\n"
	}
	return text.String()
}
