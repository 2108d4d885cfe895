// Package story puts the events of a run into words, simulated or live. Nothing reads them back.
package story

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/token"
	"example.com/locklab/simulator/trace"
)

// Story is a run so far.
type Story struct {
	Profile  model.Profile
	Events   []trace.Event
	Observed []observe.Event // behind each of Events

	step    int
	keys    []store.Key    // before the event that is being told
	done    map[int][]deed // by each worker, since anything else happened to it
	retries int            // where the events of a long wait start to repeat; 0 if they do not
}

// deed is a command with its reply, or a give-up, whatever the tokens in it.
type deed struct {
	text   string
	source trace.Source
}

// Replay tells the run of a schedule.
func Replay(m *model.Model, schedule model.Schedule) (*Story, error) {
	s := &Story{Profile: m.Profile}
	state, err := m.Start(schedule.Setup, s.Tell)
	for n := 0; err == nil && n < len(schedule.Moves); n++ {
		s.BeginStep(n + 1)
		err = state.Play(n+1, schedule.Moves[n])
	}
	if misfit := new(trace.MisfitError); errors.As(err, &misfit) {
		schedule.Moves = schedule.Moves[:misfit.Step-1]
		misfit.Before = s.Trace(schedule)
	}
	if err != nil {
		return nil, err
	}
	return s, state.Confirm()
}

// Continue tells what happens from a state on, as step 1.
func Continue(profile model.Profile, state *model.State) *Story {
	s := &Story{Profile: profile, step: 1, keys: state.World.Keys()}
	state.Watch = s.Tell
	return s
}

// BeginStep gives the events that follow a number.
func (s *Story) BeginStep(n int) {
	if n != s.step {
		s.step, s.retries = n, 0
	}
}

// Trace returns the story as that of a schedule.
func (s *Story) Trace(schedule model.Schedule) trace.Trace {
	t := trace.Trace{Schedule: schedule.String(), Shared: schedule.Shared, Scenario: s.Profile.Scenario, Servers: s.Profile.Several(), TTL: s.Profile.TTL, Events: append([]trace.Event{}, s.Events...)}
	Fences{}.Shorten(s.Profile, t.Events)
	for i := range schedule.Workers {
		t.Workers = append(t.Workers, model.WorkerName(i))
	}
	t.Broken = slices.DeleteFunc(trace.AllProperties(), func(p trace.Property) bool {
		return !slices.ContainsFunc(s.Events, func(e trace.Event) bool {
			return slices.ContainsFunc(e.Findings, func(f trace.Finding) bool { return f.Property == p })
		})
	})
	return t
}

// Tell is a model.Watcher.
func (s *Story) Tell(e *observe.Event, m *monitor.Monitor, broken []monitor.Violation) {
	if e.Kind == observe.Quiet && s.retries == 0 && m.Unused >= m.Lease {
		s.retries = len(s.Events) // a reader has seen enough of this wait
	}
	if e.Kind == observe.Landed || e.Kind == observe.Drew || e.Kind == observe.Confirmed || e.Kind == observe.Quiet && broken == nil || e.Kind == observe.Arrived && s.step == 0 {
		return
	}
	event := s.describe(e, m)
	if event.Step, event.At, event.Keys = s.step, e.At, Keys(e.Keys, m); e.Worker != observe.Nobody {
		event.Worker = model.WorkerName(e.Worker)
	}
	if e.Call != nil {
		event.Source = e.Call.Source
		if at := slices.IndexFunc(e.Call.Commands, store.RunsScript); at >= 0 {
			script := e.Call.Commands[at]
			event.Script, event.ScriptName = s.Profile.Scripts.Lua(script), scriptName(s.Profile, script)
		}
	}
	if m.Servers > 1 {
		onServer(e, &event)
	}
	for _, v := range broken {
		event.Findings = append(event.Findings, trace.Finding{Property: v.Property, Summary: s.explain(v, e, m), Unexcused: v.Unexcused})
		s.retries = 0 // folding must not hide a finding
	}
	s.markRepeat(e, &event)
	s.Events, s.Observed, s.keys = append(s.Events, event), append(s.Observed, *e), e.Keys
}

// onServer says which of several servers an event concerns.
func onServer(e *observe.Event, event *trace.Event) {
	switch {
	case e.Call != nil:
		event.Server = e.Call.Server + 1
	case e.Kind == observe.Expired, e.Kind == observe.FailedOver, e.Kind == observe.WentDown:
		event.Server = e.Server + 1
	default:
		return
	}
	event.Text = ServerName(event.Server) + ": " + event.Text
}

// ServerName is S1, S2 and so on.
func ServerName(number int) string { return fmt.Sprint("S", number) }

func (s *Story) describe(e *observe.Event, m *monitor.Monitor) trace.Event {
	plain := func(kind trace.EventKind, text string) trace.Event { return trace.Event{Kind: kind, Text: text} }
	switch e.Kind {
	case observe.Ran:
		return s.command(e.Call)
	case observe.Unanswered, observe.Disconnected:
		event := s.command(e.Call)
		event.Reply = map[observe.Kind]string{observe.Unanswered: "(no answer)", observe.Disconnected: "(the connection is gone)"}[e.Kind]
		return event
	case observe.SetUp:
		return plain(trace.EventSetup, "the set-up has run")
	case observe.Read:
		return trace.Event{Kind: trace.EventCheck, Text: "the invariant reads: " + Commands(s.Profile, e.Call.Commands), Reply: reply(e.Call.Reply)}
	case observe.Violated:
		return trace.Event{Kind: trace.EventCheck, Text: "the invariant fails", Error: errorText(e)}
	case observe.Unsent:
		return trace.Event{Kind: trace.EventUnsent, Text: withError(Commands(s.Profile, e.Call.Commands)+" is not sent", errorText(e)), Error: errorText(e)}
	case observe.Warned:
		return plain(trace.EventWarning, "the work is told to stop")
	case observe.Returned, observe.GaveUp:
		err := errorText(e)
		if e.Kind == observe.GaveUp {
			return trace.Event{Kind: trace.EventGiveUp, Text: withError("gives up for now", err), Error: err}
		}
		return trace.Event{Kind: trace.EventReturn, Text: withError("returns", err), Error: err}
	case observe.Passed:
		expired := slices.ContainsFunc(s.keys, func(k store.Key) bool { return m.LockKeys.Has(k.Name) && store.Find(e.Keys, k.Name) == nil })
		return trace.Event{Kind: trace.EventTime, Text: WithExpiry(Passing(e.Duration, nil, e.Delayed), expired), Expired: expired, Retries: e.Delayed}
	case observe.Quiet:
		return plain(trace.EventTime, s.foldRetries(e.At))
	case observe.Arrived:
		if m.Scenario {
			return plain(trace.EventArrive, "starts")
		}
		return plain(trace.EventArrive, "calls the lock")
	case observe.Received:
		return plain(trace.EventMessage, "receives "+reply(e.Text))
	case observe.Entered:
		return plain(trace.EventEnter, entered(m.Workers[e.Worker].Sale))
	case observe.Lingered:
		return plain(trace.EventWork, "the work takes a while")
	case observe.Left:
		return plain(trace.EventLeave, left(m.Workers[e.Worker].Sale.Outcome, m.Stock.Left))
	case observe.TimedOut:
		return plain(trace.EventTimeout, "stops waiting for the reply")
	case observe.Resumed:
		return plain(trace.EventResume, "resumes")
	case observe.Synced:
		return plain(trace.EventSync, "the replica has the writes so far, but gets no more")
	}
	fault, text := s.describeFault(e, m)
	return trace.Event{Kind: trace.EventFault, Fault: fault, Text: text}
}

// command tells a request with its reply. A hash reads as EVAL too, unless Redis did not know it.
func (s *Story) command(call *observe.Call) trace.Event {
	first := call.Commands[0]
	event := trace.Event{Kind: trace.EventCommand, Text: Commands(s.Profile, call.Commands), Command: spell(first[0]), Reply: reply(call.Reply)}
	if store.RunsScript(first) && strings.Contains(call.Reply, "-NOSCRIPT") {
		event.Text = event.Command + " " + event.Text
	} else if store.RunsScript(first) {
		event.Command = "EVAL"
	}
	return event
}

func (s *Story) describeFault(e *observe.Event, m *monitor.Monitor) (trace.Fault, string) {
	request := func() string { return Commands(s.Profile, e.Call.Commands) }
	switch e.Kind {
	case observe.Crashed:
		return trace.Crash, "crashes" + withSiblings(e.Worker, m)
	case observe.Slowed:
		return trace.Slow, "the work runs slow"
	case observe.Expired:
		return trace.Expire, "the TTL runs out"
	case observe.Paused:
		return trace.Pause, "pauses" + withSiblings(e.Worker, m)
	case observe.Panicked:
		return trace.Panic, "the work panics"
	case observe.Cancelled:
		return trace.Cancel, "its context is cancelled"
	case observe.Aborted:
		return trace.Cancel, "its context is cancelled just before it sends " + request()
	case observe.ReplyLost:
		return trace.LostReply, "the reply is lost"
	case observe.MessageLost:
		return trace.LostReply, "misses " + reply(e.Text)
	case observe.FailedOver:
		if m.Servers > 1 {
			return trace.Failover, "restarts, and has forgotten its keys"
		}
		if len(e.Keys) == 0 {
			return trace.Failover, "Redis fails over and comes back empty"
		}
		return trace.Failover, "Redis fails over to the replica"
	case observe.WentDown:
		return trace.Down, "stops answering"
	case observe.Failed:
		return trace.Error, request() + " fails, and Redis does not run it"
	case observe.RequestDelayed:
		return trace.Delay, request() + " is held up on its way"
	case observe.ReplyDelayed:
		return trace.Delay, "the reply is held up"
	case observe.MessageDelayed:
		return trace.Delay, reply(e.Text) + " is held up on its way"
	}
	if e.Worker == observe.Nobody {
		return trace.Skew, "the new server's " + skewed(e.Duration)
	}
	return trace.Skew, "its " + skewed(e.Duration)
}

func withSiblings(i int, m *monitor.Monitor) (text string) {
	for j, p := range m.ProcessOf {
		if j != i && p == m.ProcessOf[i] {
			text += ", and " + model.WorkerName(j) + " with it"
		}
	}
	return text
}

// Keys shows what Redis holds.
func Keys(keys []store.Key, m *monitor.Monitor) []trace.Key {
	shown := []trace.Key{}
	for _, k := range keys {
		server, name := store.Split(k.Name)
		key := trace.Key{Name: spell(name), Value: value(k), TTL: k.TTL, Lock: m.LockKeys.Has(name)}
		if m.Servers > 1 {
			key.Server = server + 1
		}
		if owner := m.Owner(k.Name); owner != observe.Nobody {
			key.Owner = model.WorkerName(owner)
		}
		if holders := k.Items.Makers(); m.Scenario && key.Lock && len(holders) > 1 { // as of a read lock
			key.Owner = ""
			for _, holder := range slices.Sorted(slices.Values(holders)) {
				key.Owner = strings.TrimPrefix(key.Owner+"+"+model.WorkerName(holder), "+")
			}
		}
		shown = append(shown, key)
	}
	return shown
}

// foldRetries drops the rest of a wait that never ended, and returns one line for it.
func (s *Story) foldRetries(now time.Duration) string {
	if s.retries == 0 || s.retries == len(s.Events) {
		return "nobody gets in"
	}
	s.Events, s.Observed = s.Events[:s.retries], s.Observed[:s.retries]
	return fmt.Sprintf("%v more pass: nobody gets in", now-s.Events[s.retries-1].At)
}

func (s *Story) markRepeat(e *observe.Event, event *trace.Event) {
	var d deed
	switch e.Kind {
	case observe.Ran, observe.Unanswered:
		d = deed{token.Pattern(fmt.Sprint(e.Call.Server, e.Call.Reply, e.Call.Commands)), e.Call.Source}
	case observe.GaveUp, observe.Unsent:
		d.text = token.Pattern(e.Text)
	case observe.ReplyLost, observe.ReplyDelayed:
		s.Events[len(s.Events)-1].Repeat = false // the fault needs its command
		fallthrough
	default:
		delete(s.done, e.Worker)
		return
	}
	if !slices.Contains(s.done[e.Worker], d) {
		if s.done == nil {
			s.done = map[int][]deed{}
		}
		s.done[e.Worker] = append(s.done[e.Worker], d)
		return
	}
	event.Repeat = event.Findings == nil && slices.Equal(holders(event.Keys), holders(s.Events[len(s.Events)-1].Keys))
}

func holders(keys []trace.Key) (owners []string) {
	for _, key := range keys {
		if key.Lock {
			owners = append(owners, key.Owner)
		}
	}
	return owners
}
