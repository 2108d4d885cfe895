// Package process runs one process of a lock's real code on a virtual clock,
// and remembers what it does after each history of inputs.
//
// A process sees only its replies, its clock and its context. So what it did
// once after a history it does again, whatever the other processes were doing,
// and most steps of a search need no run at all.
package process

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/locklab/lock"
	"example.com/locklab/simulator/internal/token"
	"github.com/redis/go-redis/v9"
)

// MaxCallers is how many goroutines of one process can share its lock value.
const MaxCallers = 2

// Config describes a process.
type Config struct {
	NewLock func(redis.UniversalClient, time.Duration) lock.Func
	TTL     time.Duration
	Key     string
	Callers int
	Skew    time.Duration // how far its clock is ahead; under a millisecond
}

// View is all that can be seen of a process from outside. The tokens that its
// caller number n made have the owner n+1.
type View struct {
	Requests []*Request // the commands at the gate
	Callers  [MaxCallers]Caller
	Sessions uint64 // bit n is set while session n is open
	seconds  uint64 // the sessions that the second caller opened
}

// SessionCaller returns the caller that opened a session.
func (v *View) SessionCaller(session int) int { return int(v.seconds >> session & 1) }

// Request is one command, or a transaction from MULTI to EXEC.
type Request struct {
	Caller int
	// Session numbers the connection, should Redis have to keep something for
	// it: a WATCH, a subscription, a blocked command.
	Session  int
	Commands [][]string
	Source   Source
}

// Caller is a goroutine that calls the lock once.
type Caller struct {
	Inside   bool // it is in the work
	Worked   bool // it has begun the work
	Returned bool
	Refusals int // calls that returned without the work, and were made again
	Fence    int64
	Fenced   bool
	Err      string // from the last call
}

// Kind is a kind of Input.
type Kind uint8

// The kinds of inputs.
const (
	Reply  Kind = iota // answer request Index with Data; no Data means that it blocks
	Drop               // break the connection of request Index
	Push               // send Data to session Index
	HangUp             // break the connection of session Index
	Finish             // let the work of caller Index return
	Panic              // make the work of caller Index panic
	Cancel             // cancel the context of caller Index
	wait               // let Index milliseconds pass
	wake               // let time pass until the process does something
)

// Input is one thing that the world does to a process.
type Input struct {
	Kind  Kind
	Keep  bool // after a Reply or Push, Redis still keeps the session
	Index int
	Data  string
}

// signature is equal for equal behaviour. It leaves out the text of errors,
// which may hold anything.
func (v *View) signature() string {
	b := strconv.AppendUint(make([]byte, 0, 256), v.Sessions, 10)
	b = strconv.AppendUint(append(b, ' '), v.seconds, 10)
	for _, c := range v.Callers {
		b = strconv.AppendBool(strconv.AppendBool(strconv.AppendBool(b, c.Inside), c.Worked), c.Returned)
		b = strconv.AppendInt(strconv.AppendBool(strconv.AppendInt(b, c.Fence, 10), c.Fenced), int64(c.Refusals), 10)
	}
	for _, r := range v.Requests {
		b = r.appendSignature(append(b, '\n'))
	}
	return string(b)
}

func (r *Request) appendSignature(b []byte) []byte {
	b = append(b, byte(r.Caller), byte(r.Session))
	for _, command := range r.Commands {
		for _, arg := range command {
			b = append(append(strconv.AppendInt(b, int64(len(arg)), 10), ':'), arg...)
		}
		b = append(b, ';')
	}
	return b
}

// String describes the view for an error message.
func (v *View) String() string {
	switch caller := v.Callers[0]; {
	case len(v.Requests) > 0:
		sent := token.Spell(fmt.Sprintf("%.60s", v.Requests[0].Commands), func(token.Token) string { return "<token>" })
		return fmt.Sprintf("sent %q", strings.Trim(sent, "[]"))
	case caller.Fenced:
		return fmt.Sprint("began the work with the fencing number ", caller.Fence)
	case caller.Inside:
		return "began the work"
	case caller.Returned:
		return "returned"
	}
	return "waited"
}
