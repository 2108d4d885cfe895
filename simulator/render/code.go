package render

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
)

// code lists the lines of Go that sent the commands, and marks the fatal ones.
func (t timeline) code() string {
	var sources []simulator.Source
	fatal := map[simulator.Source]bool{}
	for _, event := range t.trace.Events {
		if event.Source.File != "" {
			sources = append(sources, event.Source)
			fatal[event.Source] = fatal[event.Source] || slices.ContainsFunc(event.Findings, func(f simulator.Finding) bool { return t.fatal(event, f) })
		}
	}
	slices.SortFunc(sources, func(a, b simulator.Source) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	var text strings.Builder
	for _, source := range slices.Compact(sources) {
		if t.options.Brief && !fatal[source] {
			continue
		}
		mark, ink := "  ", screen.Plain
		if fatal[source] {
			mark, ink = t.cross()+" ", screen.Bad
		}
		// The folder comes from the import path, which is the same on every machine.
		place := t.place(path.Join(path.Base(source.Package), path.Base(source.File)), source.Line)
		if t.options.Brief {
			place = t.place(path.Base(source.File), source.Line)
		}
		label := " " + t.style.Paint(ink, mark) + t.style.Paint(screen.Aside, t.style.Shorten(place, t.style.LineWidth()/2)) + "  "
		text.WriteString(strings.TrimRight(t.style.Paragraph(label, ink, t.sourceLine(source)), " \n") + "\n")
	}
	return text.String()
}

// sourceLine returns the text of a line, or nothing if it cannot be had.
func (t timeline) sourceLine(source simulator.Source) string {
	read := t.options.ReadSource
	if read == nil {
		read = func(source simulator.Source) ([]byte, error) { return os.ReadFile(source.File) }
	}
	file, err := read(source)
	lines := strings.Split(string(file), "\n")
	if err != nil || source.Line < 1 || source.Line > len(lines) {
		return ""
	}
	return t.foreign(strings.TrimSpace(lines[source.Line-1]))
}
