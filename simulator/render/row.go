package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
)

// longestText bounds a command or a reply, so that one huge value cannot bury the story.
const longestText = 160

// everyone stands for the worker of a row about time or Redis.
const everyone = -1

// row is an event, ready to be laid out at any width.
type row struct {
	step                string // empty if the row before has the same
	worker              int
	text, reply, source string
	ink                 screen.Ink
	verdicts            []phrase // the properties that broke here
	states              []state  // of each worker, during the row
	redis               []string
}

type phrase struct {
	ink  screen.Ink
	text string
}

// state is what the line beside a worker's column shows.
type state int

const (
	outside state = iota
	working
	crashed
)

func (t timeline) rows(events []simulator.Event) []row {
	var rows []row
	var before simulator.Event
	states := make([]state, len(t.trace.Workers))
	down := make([]bool, t.trace.Servers)
	diverged := t.options.PartsAt == 0
	diverge := func() {
		text := fmt.Sprintf("THE RUNS DIVERGE AT STEP %d", t.options.PartsAt)
		rows, diverged = append(rows, row{worker: everyone, text: text, ink: screen.Command, states: slices.Clone(states)}), true
	}
	for _, event := range events {
		if !diverged && event.Step >= t.options.PartsAt {
			diverge()
		}
		r := t.describe(event)
		if event.Step != before.Step {
			r.step = event.Steps()
		}
		r.redis, r.states = t.redis(before.Keys, event), t.advance(states, event, r.worker)
		if t.trace.Servers > 0 {
			r.redis = []string{t.servers(down, event)}
		}
		rows, before = append(rows, r), event
	}
	if !diverged {
		diverge()
	}
	return rows
}

// advance updates the workers' states, and returns those to draw beside the event.
func (t timeline) advance(states []state, event simulator.Event, worker int) []state {
	if worker == everyone {
		return slices.Clone(states)
	}
	if event.Kind == simulator.EventEnter {
		states[worker] = working
	}
	during := slices.Clone(states)
	switch {
	case event.Fault == simulator.Crash && t.trace.Shared && worker < 2:
		states[0], states[1] = crashed, crashed
	case event.Fault == simulator.Crash:
		states[worker] = crashed
	case event.Kind == simulator.EventLeave, event.Kind == simulator.EventReturn, event.Fault == simulator.Panic:
		states[worker] = outside
	}
	return during
}

func (t timeline) describe(event simulator.Event) row {
	r := row{worker: slices.Index(t.trace.Workers, event.Worker), text: t.foreign(event.Text)}
	switch event.Kind {
	case simulator.EventCommand:
		r.ink, r.reply = screen.Strong, t.style.Glyph("→ ", "-> ")+t.foreign(event.Reply)
	case simulator.EventCheck:
		if event.Reply != "" {
			r.reply = t.style.Glyph("→ ", "-> ") + t.foreign(event.Reply)
		}
	case simulator.EventFault:
		r.ink, r.text = screen.Warning, fmt.Sprintf("! FAULT %s: %s", event.Fault, r.text)
	}
	if event.Source.File != "" {
		r.source = t.place(path.Base(event.Source.File), event.Source.Line)
	}
	for _, f := range event.Findings {
		verdict := phrase{screen.Plain, "(also " + string(f.Property) + ")"}
		if t.fatal(event, f) {
			verdict = phrase{screen.Bad, t.cross() + " BREAKS HERE: " + string(f.Property)}
		}
		r.verdicts = append(r.verdicts, verdict)
	}
	return r
}

func (t timeline) foreign(text string) string {
	return t.style.Shorten(t.style.Clean(text), longestText)
}

func (t timeline) place(file string, line int) string {
	return t.foreign(file) + ":" + strconv.Itoa(line)
}

// redis tells who has the lock and for how long, then the other keys that the event changed.
func (t timeline) redis(before []simulator.Key, event simulator.Event) []string {
	var locks, others []string
	for _, key := range event.Keys {
		same := func(old simulator.Key) bool { return old.Name == key.Name && old.Value == key.Value }
		switch {
		case key.Lock && t.trace.Scenario:
			locks = append(locks, t.foreign(key.Name)+": "+lease(key))
		case key.Lock:
			locks = append(locks, lease(key))
		case !slices.ContainsFunc(before, same):
			others = append(others, t.foreign(key.Name+" = "+key.Value))
		}
	}
	for _, old := range before {
		if !old.Lock && !slices.ContainsFunc(event.Keys, func(key simulator.Key) bool { return key.Name == old.Name }) {
			others = append(others, t.foreign(old.Name+" is gone"))
		}
	}
	if locks == nil && !t.trace.Scenario {
		locks = []string{"free"}
	}
	return append(slices.Compact(locks), others...)
}

// serverWidth fits "A 300ms".
const serverWidth = 7

// servers gives each of several a column, with the holder of its lock. It updates which are down.
func (t timeline) servers(down []bool, event simulator.Event) string {
	if event.Fault == simulator.Down || event.Fault == simulator.Failover {
		down[event.Server-1] = event.Fault == simulator.Down
	}
	return t.serverColumns(func(server int) string {
		key, held := lockOn(server, event.Keys)
		switch {
		case down[server-1]:
			return "down"
		case !held:
			return "free"
		}
		return cmp.Or(key.Owner, "?") + " " + briefly(key.TTL)
	})
}

// lockOn returns the lock's key on a server, which is number 0 if there is only one.
func lockOn(server int, keys []simulator.Key) (key simulator.Key, held bool) {
	if at := slices.IndexFunc(keys, func(k simulator.Key) bool { return k.Lock && k.Server == server }); at >= 0 {
		return keys[at], true
	}
	return key, false
}

// briefly gives a TTL in five characters.
func briefly(ttl time.Duration) string {
	switch {
	case ttl == 0:
		return "stays"
	case ttl < time.Second:
		return ttl.String()
	case ttl < 100*time.Second:
		return fmt.Sprintf("%.3gs", ttl.Seconds())
	}
	return fmt.Sprintf("%.0fs", ttl.Seconds())
}

func (t timeline) serverColumns(text func(server int) string) string {
	var columns []string
	for server := range t.trace.Servers {
		columns = append(columns, screen.Pad(text(server+1), serverWidth))
	}
	return strings.Join(columns, t.style.Glyph("│", "|"))
}

func lease(key simulator.Key) string {
	words := []string{"taken", "no TTL"}
	if key.Owner != "" {
		words[0] = key.Owner
	}
	if key.TTL > 0 {
		words[1] = key.TTL.String() + " left"
	}
	return strings.Join(words, ", ")
}
