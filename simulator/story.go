package simulator

import (
	"slices"
	"time"

	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/token"
	"example.com/locklab/simulator/internal/words"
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
		key := Key{Name: spell(k.Name), Value: spell(words.Value(k.Type, k.Items)), TTL: k.TTL, Lock: k.Lock}
		if k.Claim.Owner != judge.Nobody {
			key.Owner = workerName(k.Claim.Owner)
		}
		keys = append(keys, key)
	}
	return keys
}

func workerName(i int) string { return words.Worker(i) }

// spell names tokens after their workers, and escapes what a terminal cannot show.
func spell(text string) string {
	return words.Escape(token.Spell(text, func(t token.Token) string { return words.Token(t.Owner-1, t.Index) }))
}

func spellCommands(commands [][]string) string { return spell(words.Commands(commands)) }

func (s *story) served(w *world, i int, request *process.Request, a *answer, lost bool) {
	if s == nil {
		return
	}
	s.add(w, i, Event{Kind: EventCommand, Text: spellCommands(a.commands), Reply: spell(words.Reply(a.Reply)), Source: Source(request.Source)})
	if lost {
		s.add(w, i, Event{Kind: EventFault, Fault: LostReply, Text: words.ReplyLost})
	}
}

func (s *story) delivered(w *world, i int, message string, lost bool) {
	if s == nil {
		return
	}
	if text := spell(words.Message(message, lost)); lost {
		s.add(w, i, Event{Kind: EventFault, Fault: LostReply, Text: text})
	} else {
		s.add(w, i, Event{Kind: EventMessage, Text: text})
	}
}

func (s *story) entered(w *world, i int) {
	if s != nil {
		s.add(w, i, Event{Kind: EventEnter, Text: words.Entered(w.workers[i].sale)})
	}
}

func (s *story) sold(w *world, i int, outcome judge.Outcome) {
	if s != nil {
		s.add(w, i, Event{Kind: EventLeave, Text: words.Left(outcome, w.stock.Left)})
	}
}

func (w *world) errorText(i int, caller *process.Caller) string {
	return token.Rename(caller.Err, w.namesOf(w.leader(i)).public)
}

func (s *story) returned(w *world, i int, caller *process.Caller) {
	if s != nil {
		s.add(w, i, Event{Kind: EventReturn, Text: spell(words.Returned(w.errorText(i, caller)))})
	}
}

func (s *story) refusals(w *world, leader int, before, after *process.State) {
	if s == nil {
		return
	}
	for n := range w.callers(leader) {
		if caller := &after.Callers[n]; caller.Refusals > before.Callers[n].Refusals {
			text := spell(words.GaveUp(w.errorText(leader+n, caller)))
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
	expired := slices.ContainsFunc(before.Keys, func(k store.Key) bool { return k.Lock && w.redis.Key(k.Name) == nil })
	s.add(w, judge.Nobody, Event{Kind: EventTime, Text: words.Passed(d, expired)})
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
	text := words.NobodyIn
	if s.retries > 0 {
		s.events = s.events[:s.retries]
		text = words.PassedInVain(w.now - s.events[s.retries-1].At)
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
