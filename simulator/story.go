package simulator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/resp"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/token"
)

// story puts a run into words. Its methods do nothing on a nil story.
type story struct {
	moves   []move
	events  []Event
	broken  properties
	retries int // where the events of a long wait start to repeat; 0 if they do not
}

func (w *world) schedule(moves []move) schedule {
	return schedule{len(w.workers), w.shared, w.ttl, moves}
}

// trace returns the story so far.
func (w *world) trace() Trace {
	t := Trace{
		Schedule: w.schedule(w.story.moves).String(), Shared: w.shared, TTL: w.ttl,
		Events: append([]Event{}, w.story.events...), Broken: w.story.broken.list(),
	}
	for i := range w.workers {
		t.Workers = append(t.Workers, workerName(i))
	}
	return t
}

func (s *story) nextStep(m move) {
	if s != nil {
		s.moves, s.retries = append(s.moves, m), 0
	}
}

func (s *story) add(w *world, worker int, e Event) {
	e.Step, e.At, e.Keys = len(s.moves), w.now, keysOf(w.redis)
	if worker != judge.Nobody {
		e.Worker = workerName(worker)
	}
	s.events = append(s.events, e)
}

func keysOf(redis *store.State) []Key {
	keys := []Key{}
	for _, k := range redis.Keys {
		key := Key{Name: spell(k.Name), Value: spellAll(k.Items), TTL: k.TTL, Lock: k.Lock}
		if k.Type != "string" {
			key.Value = "[" + key.Value + "]"
		}
		if k.Claim.Owner != judge.Nobody {
			key.Owner = workerName(k.Claim.Owner)
		}
		keys = append(keys, key)
	}
	return keys
}

// spell names tokens after their workers, and escapes what a terminal cannot show.
func spell(text string) string {
	text = token.Spell(text, func(t token.Token) string {
		if t.Index == 1 {
			return workerName(t.Owner - 1)
		}
		return workerName(t.Owner-1) + strconv.Itoa(t.Index)
	})
	quoted := strconv.Quote(text)
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1 : len(quoted)-1])
}

func spellAll(texts []string) string { return spell(strings.Join(texts, " ")) }

var commandOptions = []string{"nx", "xx", "px", "ex", "pxat", "exat", "get", "keepttl", "gt", "lt"}

func spellCommands(commands [][]string) string {
	var spelt []string
	for _, command := range commands {
		args := slices.Clone(command)
		switch {
		case strings.HasPrefix(args[0], "EVAL") && len(args) > 2:
			args = append([]string{"EVAL", "script"}, args[3:]...)
		case args[0] == "SCRIPT" && len(args) > 1:
			args = []string{"SCRIPT", strings.ToUpper(args[1])}
		case args[0] == "SET" || strings.Contains(args[0], "EXPIRE"):
			for i := 3; i < len(args); i++ {
				if slices.Contains(commandOptions, args[i]) {
					args[i] = strings.ToUpper(args[i])
				}
			}
		}
		spelt = append(spelt, spellAll(args))
	}
	return strings.Join(spelt, "; ")
}

func (s *story) served(w *world, i int, request *process.Request, a *answer, lost bool) {
	if s == nil {
		return
	}
	// miniredis appends a stack trace to a script's error.
	reply, _, _ := strings.Cut(resp.Format(a.Reply), " stack traceback:")
	if a.Reply == "" {
		reply = "(blocks)"
	}
	s.add(w, i, Event{Kind: EventCommand, Text: spellCommands(a.commands), Reply: spell(reply), Source: Source(request.Source)})
	if lost {
		s.add(w, i, Event{Kind: EventFault, Fault: LostReply, Text: "the reply is lost"})
	}
}

func (s *story) dropColdScript() {
	if s != nil {
		s.events = s.events[:len(s.events)-1]
	}
}

func (s *story) delivered(w *world, i int, message string, lost bool) {
	if s == nil {
		return
	}
	if text := spell(resp.Format(message)); lost {
		s.add(w, i, Event{Kind: EventFault, Fault: LostReply, Text: "misses " + text})
	} else {
		s.add(w, i, Event{Kind: EventMessage, Text: "receives " + text})
	}
}

func (s *story) entered(w *world, i int) {
	if s == nil {
		return
	}
	sale := w.workers[i].sale
	text := fmt.Sprintf("starts work: reads stock %d", sale.Read)
	if sale.Fenced {
		fence := strconv.FormatInt(sale.Fence, 10)
		if len(fence) > 12 { // made from a clock: only the end differs
			fence = "..." + fence[len(fence)-7:]
		}
		text += ", fence " + fence
	}
	s.add(w, i, Event{Kind: EventEnter, Text: text})
}

func (s *story) sold(w *world, i int, outcome judge.Outcome) {
	if s == nil {
		return
	}
	text := fmt.Sprintf("ends work: writes stock %d", w.stock.Left)
	if outcome == judge.Refused {
		text = "ends work: the stock refuses its stale fence"
	}
	s.add(w, i, Event{Kind: EventLeave, Text: text})
}

func (w *world) errorText(i int, caller *process.Caller) string {
	return spell(strings.ReplaceAll(token.Rename(caller.Err, w.namesOf(w.leader(i)).public), "\n", "; "))
}

func (s *story) returned(w *world, i int, caller *process.Caller) {
	if s == nil {
		return
	}
	text := "returns"
	if caller.Err != "" {
		text += ": " + w.errorText(i, caller)
	}
	s.add(w, i, Event{Kind: EventReturn, Text: text})
}

func (s *story) refusals(w *world, leader int, before, after *process.State) {
	if s == nil {
		return
	}
	for n := range w.callers(leader) {
		if caller := &after.Callers[n]; caller.Refusals > before.Callers[n].Refusals {
			text := strings.TrimSuffix("gives up for now: "+w.errorText(leader+n, caller), ": ")
			s.add(w, leader+n, Event{Kind: EventGiveUp, Text: text})
		}
	}
}

func (s *story) resumed(w *world, i int) {
	if s != nil {
		s.add(w, i, Event{Kind: EventResume, Text: "resumes"})
	}
}

var faultTexts = map[moveKind]string{
	crash: "crashes", slow: "the work runs slow", pause: "pauses", panicWork: "the work panics",
	cancel: "its context is cancelled", expire: "the TTL runs out", failover: "Redis fails over and comes back empty",
}

func (s *story) struck(w *world, m move) {
	if s == nil {
		return
	}
	worker, text := judge.Nobody, faultTexts[m.kind]
	if m.kind.hasWorker() {
		worker = int(m.worker)
	}
	if (m.kind == crash || m.kind == pause) && w.callers(w.leader(worker)) > 1 {
		text += ", and " + workerName(1-worker) + " with it"
	}
	s.add(w, worker, Event{Kind: EventFault, Fault: m.kind.fault(), Text: text})
}

func (s *story) passed(w *world, d time.Duration, before *store.State) {
	if s == nil {
		return
	}
	text := d.String() + " pass"
	if slices.ContainsFunc(before.Keys, func(k store.Key) bool { return k.Lock && w.redis.Key(k.Name) == nil }) {
		text += ": the TTL runs out"
	}
	s.add(w, judge.Nobody, Event{Kind: EventTime, Text: text})
}

// markRetries notes where a wait has gone on for a TTL: a reader has seen enough of it.
func (s *story) markRetries(w *world) {
	if s != nil && s.retries == 0 && w.unused >= w.lease && len(s.events) > 0 {
		s.retries = len(s.events)
	}
}

// foldRetries replaces the rest of a wait that never ended with one line.
func (s *story) foldRetries(w *world) {
	if s == nil {
		return
	}
	text := "nobody gets in"
	if s.retries > 0 {
		s.events = s.events[:s.retries]
		text = fmt.Sprintf("%v more pass: %s", w.now-s.events[s.retries-1].At, text)
	}
	s.add(w, judge.Nobody, Event{Kind: EventTime, Text: text})
}

func (s *story) finding(w *world, p Property, culprit, victim int) {
	if s == nil {
		return
	}
	s.broken |= bitOf(p)
	last := &s.events[len(s.events)-1]
	last.Findings = append(last.Findings, Finding{p, w.explain(p, culprit, victim)})
	s.retries = 0 // folding must not hide a finding
}
