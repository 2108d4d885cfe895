package render

import (
	"path"
	"slices"
	"strings"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/internal/story"
	"example.com/locklab/simulator/render/screen"
	"example.com/locklab/simulator/trace"
)

// Scripts shows the Lua that some runs of one lock sent, each script once; see Options.OmitScripts.
func Scripts(runs []simulator.Trace, options Options) string {
	var timelines []timeline
	for _, run := range runs {
		timelines = append(timelines, newTimeline(run, options))
	}
	return scripts(timelines...)
}

func scripts(timelines ...timeline) string {
	var events []simulator.Event
	for _, t := range timelines {
		events = append(events, t.trace.Events...)
	}
	var text strings.Builder
	for _, event := range trace.Scripts(events) {
		users := slices.DeleteFunc(slices.Clone(timelines), func(t timeline) bool { return !t.runs(event.Script) })
		t := users[0]
		name := t.foreign(event.ScriptName)
		if name == story.Script && event.Source.File != "" {
			name += " at " + t.place(path.Base(event.Source.File), event.Source.Line)
		}
		if t.name != "" && len(users) < len(timelines) {
			name = t.name + "'s " + name
		}
		text.WriteString(t.script(name, event.Script))
	}
	return text.String()
}

func (t timeline) runs(lua string) bool {
	return slices.ContainsFunc(t.trace.Events, func(e simulator.Event) bool { return e.Script == lua })
}

// script sets Lua beside its name if there is room, and otherwise below it.
func (t timeline) script(name, lua string) (text string) {
	var lines []string
	for line := range strings.Lines(lua) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, t.style.Clean(line))
		}
	}
	width := t.style.LineWidth()
	label := "   " + t.style.Paint(screen.Aside, t.style.Shorten(name, width/2)) + "  "
	if slices.ContainsFunc(lines, func(line string) bool { return screen.Columns(label+line) > width }) {
		text, label = strings.TrimRight(label, " ")+"\n", "     "
	}
	for _, line := range lines {
		code := strings.TrimLeft(line, " ")
		start := label + screen.Pad("", min(len(line)-len(code), width/4))
		first := screen.Wrap(code, width-screen.Columns(start))[0]
		text += start + first + "\n"
		if rest := strings.TrimSpace(code[len(first):]); rest != "" { // marked, or the end of a comment would pass for code
			text += t.style.Paragraph(screen.Pad("", screen.Columns(start))+t.style.Glyph("  … ", "  ... "), screen.Plain, rest)
		}
		label = screen.Pad("", screen.Columns(label))
	}
	return text
}
