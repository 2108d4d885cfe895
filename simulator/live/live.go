// Package live plays a simulator's schedule on a real Redis, with real processes.
//
// The simulated run is only the script: it says whose turn it is, which fault
// strikes and how long to wait. Each process is a copy of this program that runs
// the lock on a go-redis client and the real clock. Its commands wait at a gate
// until their turn, and this process then passes them to Redis, so no child
// learns the server's address or password. The verdict comes from the keys that
// the server holds after each step, and from what the work did: the same monitor
// judges them as in a simulation.
//
// A program that calls Replay must call Serve first thing in main or TestMain.
package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/live/redistarget"
)

// Lock is a lock, with the name by which a child process finds it.
type Lock struct {
	Name string
	New  simulator.NewLock
}

// ErrNotForReal means that a schedule cannot be played on this server or system.
var ErrNotForReal = errors.New("this schedule cannot be played for real")

// Result is a real run, and how it compares with the simulated one.
type Result struct {
	// Trace is what really happened. Its times and its TTL are real ones.
	simulator.Trace
	Server    string `json:"server"`    // its URL, without user and password
	Private   bool   `json:"private"`   // it was started for this run
	Processes []int  `json:"processes"` // the process ID of each worker
	// Attempts is above 1 if earlier runs fell behind, and were repeated with a longer TTL.
	Attempts int `json:"attempts"`

	Simulated    []simulator.Property `json:"simulated"` // what broke in the simulation
	SimulatedTTL time.Duration        `json:"simulated_ttl_ns"`
	// Agrees tells whether the same properties broke in both.
	Agrees bool `json:"agrees"`
	// Departure is the first event that differs, or nil if none does.
	Departure *Departure `json:"departure,omitempty"`
}

// maxAttempts lets the TTL grow to eight times the first one.
const maxAttempts = 4

// Replay plays a schedule on the Redis at address: "auto" for a private server,
// host:port, or a redis:// or rediss:// URL. When it returns, its processes have
// ended and its keys are gone. A verdict that differs is a Result, not an error.
func Replay(ctx context.Context, lock Lock, schedule, address string) (Result, error) {
	if !slices.Contains(served, lock.Name) {
		return Result{}, fmt.Errorf("no child process could run %q: pass it to live.Serve at the start of main or TestMain", lock.Name)
	}
	s, err := newScript(ctx, lock.New, schedule)
	if err != nil {
		return Result{}, err
	}
	for attempt, stretch := 1, s.stretch(firstTTL); ; attempt, stretch = attempt+1, s.stretch(2*stretch*s.TTL) {
		if err := s.checkLength(stretch); err != nil {
			return Result{}, err
		}
		r := newRun(lock.Name, s, stretch)
		var result Result
		err := redistarget.Use(ctx, address, redistarget.Handful, func(target redistarget.Target) error {
			defer r.close()
			if err := r.play(ctx, target); err != nil {
				return err
			}
			result = r.result(target, attempt)
			return nil
		})
		// Only a run that kept up with its script can say that the simulation was wrong.
		if err != nil || result.Agrees && result.Departure == nil || !r.fellBehind() {
			return result, err
		}
		if attempt == maxAttempts {
			return Result{}, fmt.Errorf("this machine is too busy, or Redis too far away, to keep the schedule's order: "+
				"the run fell %v behind with a TTL of %v", r.lag.Round(time.Millisecond), r.ttl)
		}
	}
}

func (r *run) result(target redistarget.Target, attempt int) Result {
	trace := r.story.Trace(r.script.schedule)
	departure := r.script.departure(trace.Events, r.story.Observed)
	for i, e := range trace.Events {
		trace.Events[i] = unmarked(e)
	}
	result := Result{
		Trace: trace, Server: target.String(), Private: target.Private, Attempts: attempt,
		Simulated: r.script.Broken, SimulatedTTL: r.script.TTL,
		Agrees: slices.Equal(trace.Broken, r.script.Broken), Departure: departure,
	}
	for i := range trace.Workers {
		result.Processes = append(result.Processes, r.childOf(i).pid())
	}
	return result
}
