// Package observe is what can be seen of a run, as data. The simulated world and a
// live replay both produce these events; the monitor and the story consume them.
package observe

import (
	"time"

	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/trace"
)

// Nobody stands in place of a worker's number. Workers count from 0.
const Nobody = -1

// Kind tells what an Event is about.
type Kind uint8

// The kinds of events. The comments name the fields that they set.
const (
	Arrived      Kind = iota + 1 // a worker begins a turn
	Ran                          // Call: Redis ran a request
	Received                     // Text: a message or a late reply reaches its process
	Entered                      // Fence: the work begins
	Warned                       // the work's context ends
	Lingered                     // the work takes time, though less than a TTL
	Left                         // the work ends with its write
	GaveUp                       // Text: the call returned without the work, and will be made again
	Returned                     // Text: the call returned for good
	Unsent                       // Call, Text: a call of the client fails, because its context has ended
	Resumed                      // a pause ends
	TimedOut                     // its process stops waiting for something that is delayed
	Landed                       // a delay ends
	Passed                       // Duration: time passed; if Delayed, with retries that are not told
	Drew                         // Duration: how long a random sleep of the worker's process lasts
	Quiet                        // every step has been taken, and only time can change anything
	Synced                       // the replica has every write so far
	SetUp                        // a scenario's first data is there
	Confirmed                    // WAIT has confirmed that the replica has every write so far
	Unanswered                   // Call: it went to a server that is down
	Disconnected                 // Call: its connection ended in an earlier failover
	Read                         // Call: an invariant that is about to fail ran a request
	Violated                     // Call for its source, Text: an invariant returned an error

	// From here on they are faults.

	Crashed
	Slowed
	Expired
	Paused
	Panicked
	Cancelled
	Aborted        // Call: cancelled just before it sends that request
	ReplyLost      // of the request that has just run
	MessageLost    // Text
	FailedOver     // to the replica
	Failed         // Call: the request fails without running
	RequestDelayed // Call
	ReplyDelayed   // of the request that has just run
	MessageDelayed // Text
	WentDown
	Skewed // Duration: how far the clock of the worker, or else of Redis, is ahead
)

// Event is one thing that happened. Its texts have stand-ins in place of tokens,
// and worker n made the tokens whose owner is n+1.
type Event struct {
	Kind     Kind
	Worker   int // or Nobody
	Server   int // the one that a fault struck, from 0
	At       time.Duration
	Keys     []store.Key // Redis after the event, by name; see store.On
	Call     *Call
	Text     string // an encoded message, or an error
	Duration time.Duration
	Fence    Fence
	Delayed  bool // of what Ran or was Received
}

// Fence is the fencing number of a grant, if the lock gave one.
type Fence struct {
	Number int64
	Given  bool
}

// Call is a request: one command, or a transaction from MULTI to EXEC.
type Call struct {
	Server   int
	Commands [][]string
	Source   trace.Source
	// The rest is set once it has run.
	Reply   string // encoded; empty if the command blocks
	Changes []Change
	// CrossSlot is set for a script whose keys differ in their hash tags.
	CrossSlot bool
}

// Change is what a worker did to a key. Redis can serve another worker's blocked
// command in the same step. With Nobody as its worker, the key had expired.
type Change struct {
	Worker int
	Key    string
	Effect store.Effect
	HadTTL bool        // before
	Items  store.Items // afterwards
}
