package simulator

import "slices"

// Report is what a search found.
type Report struct {
	// Complete is false if the search was cut short; Stopped then says why.
	Complete bool   `json:"complete"`
	Stopped  string `json:"stopped,omitempty"`
	// Sampled lists what was tried only in part, even by a search that is Complete.
	Sampled []Sampling `json:"sampled,omitempty"`
	// Unstruck lists the faults that were asked for but found no place to strike.
	Unstruck []Fault `json:"unstruck,omitempty"`
	// Violations has one entry for each broken property, in the order of AllProperties.
	Violations []Violation `json:"violations"`
	// Unexcused has a shortest run for each property that broke with no fault to explain it; see Finding.
	Unexcused []Violation `json:"unexcused,omitempty"`
	Bounds    Bounds      `json:"bounds"` // as searched, with the defaults filled in
	States    int         `json:"states"`
	// Queues is set if a waiter leaves something in Redis: a place in a line, a subscription or a blocked command.
	Queues bool `json:"queues,omitempty"`
	// Hang is a schedule after which a call has done its work but never returns, if there is one.
	Hang string `json:"hang,omitempty"`
	// Notes puts into words the limits of this verdict that Bounds does not give.
	Notes []string `json:"notes,omitempty"`
}

// Sampling is a part of a lock's behaviour that a search cannot try in full.
type Sampling string

// The samplings.
const (
	// SampledSharing is the spot check of two callers of one lock value; see BothLayouts.
	SampledSharing Sampling = "sharing"
	// SampledRaces means that the lock races with itself, as a select with two ready
	// cases does. Each step was repeated, and each outcome that showed was followed.
	SampledRaces Sampling = "races"
	// SampledTiming means that sleeps or TTLs are random. Only the ends of their ranges were tried.
	SampledTiming Sampling = "timing"
	// SampledRetries means that most of a waiter's retries were passed over, because they are alike.
	SampledRetries Sampling = "retries"
	// SampledServers means that requests which a worker sends to several servers at once arrived in one order only.
	SampledServers Sampling = "servers"
	// SampledMutex leaves out the orders in which one caller waits for another's sync.Mutex in mid-call.
	SampledMutex Sampling = "mutex"
)

// Violation is a broken property, with a shortest schedule that breaks it. Its
// workers share a process only if the property holds without that.
type Violation struct {
	Property Property `json:"property"`
	Schedule string   `json:"schedule"`
	Summary  string   `json:"summary"`
	Trace    Trace    `json:"trace"`
}

// Cause tells the error behind a stall or a deadlock that needs no fault, such as that of a
// release script that does not compile. For any other violation it is empty.
func (v Violation) Cause() string {
	events := v.Trace.Events
	failed := slices.IndexFunc(events, func(e Event) bool { return e.Kind == EventReturn && e.Error != "" })
	if failed < 0 || v.Property != Stall && v.Property != Deadlock || slices.ContainsFunc(events, func(e Event) bool { return e.Fault != "" }) {
		return ""
	}
	return events[failed].Worker + "'s call fails with no fault: " + events[failed].Error
}

// Broken lists the broken properties. It is never nil.
func (r Report) Broken() []Property {
	broken := []Property{}
	for _, v := range r.Violations {
		broken = append(broken, v.Property)
	}
	return broken
}
