package diagram

import (
	"fmt"
	"html"
	"slices"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
)

// Against tells one story on two locks. What both do is told once, and the rest side by side.
// It is a table, because Mermaid can only set two endings one below the other. GitHub
// drops its classes, and the offline page colours them.
func Against(names [2]string, c simulator.Comparison) string {
	split := render.SplitOf(c)
	sides := [2]teller{newTeller(c.Original), newTeller(c.Other)}
	head := fmt.Sprintf("<tr><th>%s</th><th>%s</th></tr>\n", html.EscapeString(names[0]), html.EscapeString(names[1]))
	var rows, both, left, right string
	endRow := func() {
		if both != "" {
			rows += `<tr><td colspan="2" align="center">` + "\n" + both + "</td></tr>\n"
		}
		if left+right != "" {
			rows += `<tr valign="top"><td>` + "\n" + left + "</td><td>\n" + right + "</td></tr>\n"
		}
		both, left, right = "", "", ""
	}
	for _, event := range split.Shared {
		switch event.Side {
		case render.OriginalOnly:
			left += sides[0].tell(event.Event)
		case render.OtherOnly:
			right += sides[1].tell(event.Event)
		case render.Both:
			if left+right != "" {
				endRow()
			}
			both += sides[0].tell(event.Event)
			copy(sides[1].locks, sides[0].locks)
		}
	}
	endRow()
	left, right = sides[0].ending(split.Original), sides[1].ending(split.Other)
	if rows != "" && left+right != "" {
		rows += head
	}
	endRow()
	return `<table class="against" lang="en">` + "\n" + head + rows + "</table>\n"
}

// teller writes the events of one run, and names a lock only when it changes.
type teller struct {
	trace simulator.Trace
	locks []string // on each server
}

func newTeller(trace simulator.Trace) teller {
	return teller{trace, slices.Repeat([]string{lockState(nil)}, max(trace.Servers, 1))}
}

func (t teller) tell(event simulator.Event) string {
	text := html.EscapeString(event.Text)
	switch event.Kind {
	case simulator.EventCommand:
		text = "<code>" + text + " → " + html.EscapeString(event.Reply) + "</code>"
	case simulator.EventFault:
		text = `<b class="note fault">FAULT: ` + text + "</b>"
	}
	if event.Worker != "" {
		text = fmt.Sprintf(`<b class="badge" data-worker="%s">%[1]s</b> %s`, event.Worker, text)
	}
	for i, server := range serverColumns(t.trace.Servers) {
		if state := serverState(event, i, t.locks[i]); state != t.locks[i] {
			text += fmt.Sprintf(` <kbd>%s: %s</kbd>`, server, state)
			t.locks[i] = state
		}
	}
	lines := "<div>" + text + "</div>\n"
	for _, f := range event.Findings {
		lines += fmt.Sprintf(`<div class="finding"><b>✗ %s</b> %s</div>`+"\n", f.Property, html.EscapeString(f.Summary))
	}
	return lines
}

func (t teller) ending(events []simulator.Event) (lines string) {
	for _, event := range events {
		lines += t.tell(event)
	}
	if len(t.trace.Broken) == 0 {
		lines += `<div class="finding holds"><b>✓ nothing broke in this run</b></div>` + "\n"
	}
	return lines
}
