package store

import (
	"slices"
	"time"

	"github.com/alicebob/miniredis/v2/server"
)

// Redis runs commands and remembers the states that they lead to. It is for one goroutine.
type Redis struct {
	engine     *engine
	lua        *interpreter      // nil until a script runs
	sources    map[string]string // of every script seen, by hash
	states     map[string]*State
	numbers    map[string]int // of the parts of states
	lastNumber int
	bytes      int
	scratch    encoding
	current    *execution
}

// New returns a Redis that has seen nothing yet. Close it afterwards.
func New() (*Redis, error) {
	r := &Redis{sources: map[string]string{}}
	r.Forget()
	var err error
	r.engine, err = newEngine(func(peer *server.Peer, name string, args ...string) bool {
		return r.current.intercept(peer, name, args)
	})
	return r, err
}

// Close stops miniredis.
func (r *Redis) Close() { r.engine.mini.Close() }

// Scripts has the text of every script that is run, by hash, for the caller to read.
func (r *Redis) Scripts() map[string]string { return r.sources }

// Empty returns the state with nothing in it.
func (r *Redis) Empty() *State { return r.intern(&State{}) }

// Bytes estimates the memory that the remembered states take.
func (r *Redis) Bytes() int { return r.bytes }

// Forget drops the remembered states. States in use stay valid, but are no
// longer one pointer with their equals.
func (r *Redis) Forget() { r.states, r.numbers, r.bytes = map[string]*State{}, map[string]int{}, 0 }

// Request is one command, or a transaction from MULTI to EXEC.
type Request struct {
	Client
	Caller   int // who in the process sent it; only passed on to Change
	Commands [][]string
	Now      time.Time
}

// Result is what a request did.
type Result struct {
	State     *State
	Reply     string // empty if the command blocks
	ReadClock bool   // it would differ at another time
	CrossSlot bool   // a script named or changed keys with different hash tags
	// Changes has those of the request, then those of the blocked commands that it let go on.
	Changes []Change
}

// Execute runs a request. Nothing comes between the commands of a transaction.
func (r *Redis) Execute(s *State, request Request) (Result, error) {
	x := &execution{redis: r, request: request, next: s.draft()}
	r.current = x
	x.run()
	if x.result.State = s; x.result.Changes != nil || x.next.number != s.number || !slices.Equal(x.next.scripts, s.scripts) {
		x.result.State = r.intern(x.next)
	}
	return x.result, x.err
}
