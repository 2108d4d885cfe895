// Package process runs one process of a lock's real code on a virtual clock,
// and remembers what it does after each history of inputs.
//
// A process sees only its replies, its clock and its context. So what it did
// once after a history it does again, whatever the other processes were doing,
// and most steps of a search need no run at all.
package process

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/locklab/lock"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/token"
	"example.com/locklab/simulator/trace"
	"github.com/redis/go-redis/v9"
)

// NewLock makes a lock.
type NewLock = func(rdb redis.UniversalClient, ttl time.Duration) lock.Func

// Task is code that runs once, in place of a lock and its work.
type Task = func(context.Context, redis.UniversalClient) error

// Code is what processes run: a lock, or else one task each.
type Code struct {
	NewLock NewLock
	Tasks   []Task
}

// Config describes a process.
type Config struct {
	Task        int
	Key         string
	TTL         time.Duration
	Servers     int           // 0 leaves their number to the lock
	Callers     int           // goroutines that share its lock value
	ReadTimeout time.Duration // of its client
	Skew        time.Duration // how far its clock is ahead
	Warn        bool          // the work shows when its context ends
	backOff     time.Duration // before a resend, on the real clock
}

// Horizon is how long a process must do nothing to count as asleep for good.
func (c Config) Horizon() time.Duration { return max(time.Minute, c.ReadTimeout) }

// View is all that can be seen of a process from outside. The tokens that its
// caller number n made have the owner n+1.
type View struct {
	Requests []*Request // the commands at the gate
	Callers  []Caller
	Servers  int      // for which it has a client
	Sessions uint64   // bit n is set while session n is open
	openers  []byte   // by session
	Unsent   []Unsent // since the last view
	answered int      // requests, in a poll
	// fallsBack has a bit for each request that Script.Run has sent, if its context has not ended.
	fallsBack uint64
}

// FallsBack tells whether go-redis would answer NOSCRIPT to a request by sending
// the script's text, so that the lock cannot tell if Redis knew it.
func (v *View) FallsBack(request int) bool { return v.fallsBack&(1<<request) != 0 }

// Opener returns the caller that opened a session.
func (v *View) Opener(session int) int { return int(v.openers[session]) }

// Request is one command, or a transaction from MULTI to EXEC.
type Request struct {
	ID     int // equal requests of a Runner have the same
	Caller int
	Server int
	// Session numbers the connection, should it need a name: for a WATCH, a
	// subscription, a blocked command or a delay.
	Session     int
	Commands    [][]string
	Source      trace.Source
	Cancellable bool // go-redis would not have sent it, had its context ended
	// GuessedTTL is what a random argument of a script was fixed at, in the belief that it is a TTL.
	GuessedTTL int
	// Pinned marks a WAIT that is sure to use the connection of the command before it.
	Pinned bool
	kind   int // see Runner.requestKind
}

// Unsent is a call of the client that go-redis failed, because its context had ended.
type Unsent struct {
	Request
	Err string
}

// Caller is a goroutine that calls the lock, once for each turn.
type Caller struct {
	Inside   bool // it is in the work
	Warned   bool // and the work's context has ended
	Entries  int  // how often it has begun the work
	Returned bool
	Refusals int // calls that returned without the work, and were made again
	Fence    observe.Fence
	Err      string // from the last call
}

// Since appends what a process has done since its callers were as before. The
// events have the process's own numbers for its workers, and its own names for tokens.
func Since(before, now []Caller, unsent []Unsent, events []observe.Event) []observe.Event {
	for _, u := range unsent {
		events = append(events, observe.Event{Kind: observe.Unsent, Worker: u.Caller, Text: u.Err, Call: &observe.Call{Server: u.Server, Commands: u.Commands, Source: u.Source}})
	}
	for n := range now {
		c, was := &now[n], &before[n]
		add := func(happened bool, kind observe.Kind) {
			if happened {
				events = append(events, observe.Event{Kind: kind, Worker: n, Text: c.Err, Fence: c.Fence})
			}
		}
		add(c.Refusals > was.Refusals, observe.GaveUp)
		add(c.Entries > was.Entries, observe.Entered)
		add(c.Warned && !was.Warned, observe.Warned)
		add(c.done() && !was.done(), observe.Returned)
	}
	return events
}

func (c *Caller) done() bool { return c.Returned && !c.Inside }

// Kind is a kind of Input.
type Kind uint8

// The kinds of inputs.
const (
	// For caller Index:
	Arrive Kind = iota // begin a turn
	Finish             // return from the work
	Panic              // panic in the work
	Cancel             // its context is cancelled

	// For request Index, or for session Index:
	Reply  // Data arrives; no Data means that the command blocks
	Break  // the connection breaks, and go-redis resends
	Fail   // the call fails for good
	Abort  // the call fails if its context has ended
	Delay  // the reply is late, and time-outs apply
	Ignore // there is never a reply

	wait // Index milliseconds pass
	wake // time passes until the process does something
	poll // Index milliseconds pass, in which its retries are answered at once
)

// Input is one thing that the world does to a process.
type Input struct {
	Kind      Kind
	OnSession bool // Index is a session, not a request
	Keep      bool // after a Reply, Redis still keeps the session
	Index     int
	Data      string
	retry     *Retry // of a poll
}

func (i Input) duration() time.Duration { return time.Duration(i.Index) * time.Millisecond }

// signature is equal for equal behaviour. It leaves out the text of errors,
// which may hold anything.
func (v *View) signature() string {
	b := v.appendShape(make([]byte, 0, 256))
	for _, r := range v.Requests {
		b = r.appendArguments(b)
	}
	return string(b)
}

func (v *View) sameShape(other *View) bool {
	var room [2][128]byte
	return bytes.Equal(v.appendShape(room[0][:0]), other.appendShape(room[1][:0]))
}

// appendShape leaves out the arguments of commands too, which could be tokens.
func (v *View) appendShape(b []byte) []byte {
	b = append(strconv.AppendUint(b, v.Sessions, 10), v.openers...)
	for _, c := range v.Callers {
		b = append(b, bit(c.Inside), bit(c.Warned), byte(c.Entries), bit(c.Returned))
		b = strconv.AppendInt(append(strconv.AppendInt(b, c.Fence.Number, 10), bit(c.Fence.Given)), int64(c.Refusals), 10)
	}
	for _, r := range v.Requests {
		b = append(b, '\n', byte(r.Caller), byte(r.Server), byte(r.Session), bit(r.Cancellable), bit(r.Pinned))
		for _, command := range r.Commands {
			b = strconv.AppendInt(append(b, command[0]...), int64(len(command)), 10)
		}
	}
	return b
}

func (r *Request) appendArguments(b []byte) []byte {
	for _, command := range r.Commands {
		for _, arg := range command {
			b = append(append(strconv.AppendInt(b, int64(len(arg)), 10), ':'), arg...)
		}
		b = append(b, ';')
	}
	return b
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// String describes the view for an error message.
func (v *View) String() string {
	switch caller := v.Callers[0]; {
	case len(v.Requests) > 0:
		request := v.Requests[0]
		sent := strings.Trim(token.Pattern(fmt.Sprintf("%.60s", request.Commands)), "[]")
		if request.Source.File == "" {
			return fmt.Sprintf("sent %q", sent)
		}
		return fmt.Sprintf("sent %q at %v", sent, request.Source)
	case caller.Fence.Given:
		return fmt.Sprint("began the work with the fencing number ", caller.Fence.Number)
	case caller.Inside:
		return "began the work"
	case caller.Returned:
		return "returned"
	}
	return "waited"
}
