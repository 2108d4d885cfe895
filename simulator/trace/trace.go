// Package trace holds the data that a run of the simulator leaves: its events,
// its faults and the properties that it broke. Package simulator has the same names.
package trace

import (
	"slices"
	"strconv"
	"time"
)

// Trace is what happened in one run, in order. Random tokens read as the name
// of the worker that made them: A, B, and A2 for A's second. Fencing numbers
// that were made from a clock read as 1, 2, 3, in their order.
type Trace struct {
	Schedule string        `json:"schedule"`
	Workers  []string      `json:"workers"`
	Shared   bool          `json:"shared,omitempty"`   // A and B are goroutines of one process
	Scenario bool          `json:"scenario,omitempty"` // the workers ran a scenario's code
	Servers  int           `json:"servers,omitempty"`  // if there are several
	TTL      time.Duration `json:"ttl_ns"`
	Events   []Event       `json:"events"`
	Broken   []Property    `json:"broken"` // in the order of AllProperties; never nil
}

// EventKind tells what an Event is about.
type EventKind string

// The kinds of events.
const (
	EventCommand EventKind = "command" // Redis ran a worker's command
	EventMessage EventKind = "message" // a worker got a message, or the reply to a blocking command
	EventEnter   EventKind = "enter"   // a worker began the work and read the stock
	EventLeave   EventKind = "leave"   // a worker wrote the stock and ended the work
	EventReturn  EventKind = "return"  // a worker's call of the lock returned
	EventGiveUp  EventKind = "give-up" // a call returned without the work; the worker will call again
	EventFault   EventKind = "fault"   // a fault struck
	EventResume  EventKind = "resume"  // a paused process went on
	EventTime    EventKind = "time"    // time passed
	EventArrive  EventKind = "arrive"  // a worker called the lock late, or for another turn
	EventWork    EventKind = "work"    // a worker's work takes time, though less than a TTL
	EventTimeout EventKind = "timeout" // a worker closed a connection on which something was delayed
	EventSync    EventKind = "sync"    // the replica has every write so far
	EventUnsent  EventKind = "unsent"  // a call of the client failed before it was sent, because its context had ended
	EventWarning EventKind = "warning" // the context of a worker's work was cancelled; see Bounds.Warn
	EventSetup   EventKind = "setup"   // a scenario's first data is there
	EventCheck   EventKind = "check"   // an invariant read from Redis, or failed
)

// Event is one line of a timeline.
type Event struct {
	Step int `json:"step"` // the step of the schedule that caused it, from 1
	// FirstStep is set if the event stands for the steps from that one to Step, as render.Fold makes them.
	FirstStep int           `json:"first_step,omitempty"`
	At        time.Duration `json:"at_ns"` // the virtual clock after the event
	Kind      EventKind     `json:"kind"`
	Worker    string        `json:"worker,omitempty"` // empty for the clock and for Redis
	Server    int           `json:"server,omitempty"` // the one of several that it concerns, from 1
	// Text is the event in a few words, without the worker's name: "DEL lock",
	// "crashes", "100ms pass". A script reads as its name, then its arguments:
	// "release script (A)".
	Text   string `json:"text"`
	Reply  string `json:"reply,omitempty"`
	Source Source `json:"source,omitzero"` // the line that sent the command
	Fault  Fault  `json:"fault,omitempty"`
	Keys   []Key  `json:"keys"` // Redis after the event

	Command string `json:"command,omitempty"` // its name, such as SET
	Script  string `json:"script,omitempty"`  // the Lua that it ran
	// ScriptName says what that Lua is for: "acquire script", "renew script",
	// "release script", or just "script".
	ScriptName string `json:"script_name,omitempty"`
	Error      string `json:"error,omitempty"`   // of a call that returned, gave up or was not sent, or of an invariant
	Expired    bool   `json:"expired,omitempty"` // the lock's TTL ran out as time passed
	Retries    bool   `json:"retries,omitempty"` // as time passed, waiters made retries that have no events
	// Repeat marks a command or a give-up that changes nothing, and that the worker
	// has made before with the same result.
	Repeat bool `json:"repeat,omitempty"`
	// Findings are the properties that broke at this event.
	Findings []Finding `json:"findings,omitempty"`
}

// Steps gives the event's step, or a range such as "4-8".
func (e Event) Steps() string {
	if e.FirstStep == 0 {
		return strconv.Itoa(e.Step)
	}
	return strconv.Itoa(e.FirstStep) + "-" + strconv.Itoa(e.Step)
}

// Scripts returns, for each script that some events ran, the first of them that did.
func Scripts(events []Event) (firsts []Event) {
	for _, e := range events {
		if e.Script != "" && !slices.ContainsFunc(firsts, func(first Event) bool { return first.Script == e.Script }) {
			firsts = append(firsts, e)
		}
	}
	return firsts
}

// Finding is a broken property, with one sentence on what went wrong.
type Finding struct {
	Property Property `json:"property"`
	Summary  string   `json:"summary"`
	// Unexcused marks a failure that its run's faults do not explain. That is an overlap
	// in which the worker inside still has its lock and the other never had one, or a
	// stall behind the key of a later turn, which began when the faults were over.
	Unexcused bool `json:"unexcused,omitempty"`
}

// Source is a line of Go.
type Source struct {
	Package string `json:"package"` // import path
	File    string `json:"file"`    // as the compiler recorded it
	Line    int    `json:"line"`
}

func (s Source) String() string { return s.File + ":" + strconv.Itoa(s.Line) }

// Key is a key in Redis.
type Key struct {
	Server int           `json:"server,omitempty"` // the one of several that has it, from 1
	Name   string        `json:"name"`
	Value  string        `json:"value"`
	TTL    time.Duration `json:"ttl_ns"`          // 0 if it never expires
	Lock   bool          `json:"lock,omitempty"`  // it stands for the lock, unlike a counter or a queue
	Owner  string        `json:"owner,omitempty"` // the worker whose lock it is
}
