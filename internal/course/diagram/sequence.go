package diagram

import (
	"fmt"
	"slices"
	"strings"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
)

// compact has Mermaid leave less room between the lines, so that a run fits a screen.
const compact = `%%{init: {"sequence": {"mirrorActors": false, "height": 28, "boxMargin": 4, "noteMargin": 2}}}%%` + "\n"

func sequenceLines(trace simulator.Trace) []string {
	const narrow, wide = 40, 80
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	// The tints are see-through, so they suit a light and a dark theme.
	mark := func(tint, over, text string) {
		add("rect rgba(%s, 0.25)", tint)
		add("Note over %s: %s", over, text)
		add("end")
	}

	servers := serverColumns(trace.Servers)
	columns := slices.Insert(slices.Clone(trace.Workers), 1, servers...)
	for _, column := range columns {
		add("participant %s", column)
	}
	everyone := columns[0] + "," + columns[len(columns)-1]

	shown := slices.Repeat([]string{lockState(nil)}, len(servers))
	for _, event := range render.Fold(trace.Events, 0) {
		over, width := event.Worker, narrow
		if over == "" {
			over, width = everyone, wide
		}
		switch event.Kind {
		case simulator.EventCommand:
			to := servers[max(event.Server-1, 0)]
			add("%s->>%s: %s → %s", event.Worker, to, label(strings.TrimPrefix(event.Text, to+": "), narrow), label(event.Reply, narrow))
		case simulator.EventMessage:
			add("Redis-->>%s: %s", event.Worker, label(event.Text, narrow))
		case simulator.EventCheck: // how an invariant reads Redis is no part of the story
		case simulator.EventFault:
			mark("255, 170, 0", over, label("FAULT: "+event.Text, width))
		default:
			add("Note over %s: %s", over, label(event.Text, width))
		}
		for i, server := range servers {
			if state := serverState(event, i, shown[i]); state != shown[i] {
				add("Note over %s: %s", server, label(state, narrow))
				shown[i] = state
			}
		}
		for _, finding := range event.Findings {
			mark("255, 60, 60", everyone, label(strings.ToUpper(string(finding.Property))+": "+finding.Summary, wide))
		}
	}
	return lines
}

// lockState leaves out how much of the TTL is left, which changes on every tick.
func lockState(keys []simulator.Key) string {
	at := slices.IndexFunc(keys, func(key simulator.Key) bool { return key.Lock })
	if at < 0 {
		return "free"
	}
	state := "held"
	if keys[at].Owner != "" {
		state = keys[at].Owner + "'s lock"
	}
	if keys[at].TTL == 0 {
		return state + ", no TTL"
	}
	return state + ", with a TTL"
}
