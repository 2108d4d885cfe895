package simulator

import "example.com/locklab/simulator/trace"

type (
	// Trace is what happened in one run. Package trace describes it and the types below.
	Trace = trace.Trace
	// Event is one line of a timeline.
	Event = trace.Event
	// EventKind tells what an Event is about.
	EventKind = trace.EventKind
	// Finding is a broken property, with one sentence on what went wrong.
	Finding = trace.Finding
	// Source is a line of Go.
	Source = trace.Source
	// Key is a key in Redis.
	Key = trace.Key
	// MisfitError is a step of a schedule that cannot happen where it stands.
	MisfitError = trace.MisfitError
	// Fault is something that goes wrong around a lock.
	Fault = trace.Fault
	// Property is a promise of a lock, named after the way it breaks.
	Property = trace.Property
)

// The faults. Their method Meaning describes each.
const (
	None      = trace.None
	Crash     = trace.Crash
	Slow      = trace.Slow
	Expire    = trace.Expire
	Pause     = trace.Pause
	Panic     = trace.Panic
	Cancel    = trace.Cancel
	LostReply = trace.LostReply
	Failover  = trace.Failover
	Error     = trace.Error
	Delay     = trace.Delay
	Skew      = trace.Skew
	Down      = trace.Down
)

// The properties. Their method Meaning describes each.
const (
	Deadlock      = trace.Deadlock
	ForeignUnlock = trace.ForeignUnlock
	ForeignRenew  = trace.ForeignRenew
	Overlap       = trace.Overlap
	LostUpdate    = trace.LostUpdate
	Stall         = trace.Stall
	Invariant     = trace.Invariant
)

// The kinds of events.
const (
	EventCommand = trace.EventCommand
	EventMessage = trace.EventMessage
	EventEnter   = trace.EventEnter
	EventLeave   = trace.EventLeave
	EventReturn  = trace.EventReturn
	EventGiveUp  = trace.EventGiveUp
	EventFault   = trace.EventFault
	EventResume  = trace.EventResume
	EventTime    = trace.EventTime
	EventArrive  = trace.EventArrive
	EventWork    = trace.EventWork
	EventTimeout = trace.EventTimeout
	EventSync    = trace.EventSync
	EventUnsent  = trace.EventUnsent
	EventWarning = trace.EventWarning
	EventSetup   = trace.EventSetup
	EventCheck   = trace.EventCheck
)

// BasicFaults returns the faults that the five stages teach.
func BasicFaults() []Fault { return trace.BasicFaults() }

// AllFaults returns every fault but None.
func AllFaults() []Fault { return trace.AllFaults() }

// FaultsFor returns the faults that can strike a lock on so many servers.
func FaultsFor(servers int) []Fault { return trace.FaultsFor(servers) }

// ParseFault reads a fault's name, ignoring letter case and surrounding spaces.
func ParseFault(name string) (Fault, error) { return trace.ParseFault(name) }

// AllProperties returns the properties in the order that reports use.
func AllProperties() []Property { return trace.AllProperties() }

// LockProperties returns those that every search of a lock checks: all but Invariant.
func LockProperties() []Property { return trace.LockProperties() }
