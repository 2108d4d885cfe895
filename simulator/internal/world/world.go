// Package world is one moment of a simulated run: processes and their workers,
// Redis servers, the messages in flight between them, and the clock. A move
// changes it and yields events. It judges nothing, and has no words.
package world

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
)

// Config is what all states of a run or a search share.
type Config struct {
	*Engine
	Process   process.Config // of every process, but for its callers and its clock
	Scenario  *Scenario      // nil if the workers call a lock
	Servers   int
	Waits     bool  // the lock sends WAIT
	Turns     int   // that the first worker takes after its first
	ProcessOf []int // for each worker; the workers of a process are neighbours
	LockKeys  store.KeySet
	Lease     time.Duration
	Impatient bool          // a move fails with search.ErrLater rather than wait for a history to run again
	Slowest   bool          // random sleeps are long, not short
	Skew      time.Duration // by how much a clock can be wrong

	// How long a step may be put off: by a fault, by ordinary work, by a late arrival.
	LongestFault, Work, Arrival time.Duration

	lags []time.Duration // of each process; nil without LetSleepersLag
}

// World is a state. Everything in it is a value, or points to something that never changes, except its Config.
type World struct {
	common
	processes []host
	workers   []worker
	servers   []server
	network   []packet
}

// common is the part of a World that is no list.
type common struct {
	*Config
	Now     time.Duration
	Faults  int // so far
	replica replica
	ahead   time.Duration // the clock of Redis
	// settable tells whose clock can still turn out to be wrong.
	settable clockOwner
	violated bool // an invariant has failed
}

type clockOwner uint8

const (
	noClock      clockOwner = iota
	processClock            // before the first step
	serverClock             // just after a failover
)

// host is a process, and what the world knows of it.
type host struct {
	state  *process.State // nil once it has crashed, or ended for good
	known  string         // the tokens of others that it has seen; see names.go
	paused Deferral
}

// worker is a goroutine that takes the lock, or runs its part of a scenario.
type worker struct {
	phase      Phase
	turns      uint8 // still to come after this one
	cancelled  bool
	failedOver bool     // since its last command, if the lock Waits
	blocked    bool     // by a mutex of its process
	deferred   Deferral // of its arrival, or of its work
}

// Phase is how far a worker has come.
type Phase uint8

// The phases, in order.
const (
	Absent Phase = iota
	Waiting
	Working
	Releasing
	Gone
)

type server struct {
	data *store.State
	down bool
}

// replica is that of a lone server. One of several has none.
type replica struct {
	data   *store.State // nil while it has only the first data
	cutOff bool         // it gets no more writes
}

// packet is a request or a reply that is held up in the network.
type packet struct {
	worker, server, session int
	request                 *process.Request // nil for a reply
	reply                   string
	deferred                Deferral
}

// New returns the world before its first move. The last workers, so many of them, are late.
func New(config *Config, late int) (World, []observe.Event, error) {
	n := len(config.ProcessOf)
	w := World{common: common{Config: config, settable: processClock}, workers: make([]worker, n), processes: make([]host, config.ProcessOf[n-1]+1)}
	w.servers, w.workers[0].turns = slices.Repeat([]server{{data: w.firstData()}}, w.Servers), uint8(w.Turns)
	if w.begin(0); !w.firstData().Empty() {
		w.emit(observe.Event{Kind: observe.SetUp, Worker: observe.Nobody})
	}
	for i := range w.workers {
		if w.workers[i].deferred.Cause = lateness; i < n-late {
			w.arrive(i)
		}
	}
	for p := range w.processes {
		if err := w.start(p, 0); err != nil {
			return World{}, nil, err
		}
	}
	err := w.checkInvariants()
	return w, w.events, err
}

func (w *World) arrive(i int) {
	w.workers[i] = worker{phase: Waiting, turns: w.workers[i].turns}
	w.emit(observe.Event{Kind: observe.Arrived, Worker: i})
}

// start runs a process up to its first commands.
func (w *World) start(p int, skew time.Duration) error {
	config := w.Process
	if config.Callers, config.Skew = len(w.workersOf(p)), skew; w.Scenario != nil {
		config.Task = w.Scenario.Workers[p]
	}
	state, err := w.Runner.Start(config)
	if err != nil {
		return err
	}
	w.processes[p].state = state
	for n, k := range w.workersOf(p) {
		if k.phase != Absent && err == nil {
			err = w.call(w.firstWorker(p) + n)
		}
	}
	return err
}

// CopyTo makes other the same moment, reusing its memory.
func (w *World) CopyTo(other *World) {
	other.common = w.common
	other.processes = append(other.processes[:0], w.processes...)
	other.workers = append(other.workers[:0], w.workers...)
	other.servers = append(other.servers[:0], w.servers...)
	other.network = append(other.network[:0], w.network...)
}

// Phase tells how far a worker has come.
func (w *World) Phase(i int) Phase { return w.workers[i].phase }

// Slow tells whether a worker's work runs slow.
func (w *World) Slow(i int) bool { return w.workers[i].deferred.Cause == suspension }

// Deferred tells whether the end of a worker's work has been put off in any way.
func (w *World) Deferred(i int) bool { return w.workers[i].deferred.On() }

// Data is what a server holds.
func (w *World) Data(server int) *store.State { return w.servers[server].data }

// Down tells whether a server has stopped answering.
func (w *World) Down(server int) bool { return w.servers[server].down }

// Synced tells whether the replica has been cut off.
func (w *World) Synced() bool { return w.replica.cutOff }

// StateOf returns a worker's process, or nil if that has ended.
func (w *World) StateOf(i int) *process.State { return w.hostOf(i).state }

func (w *World) hostOf(i int) *host { return &w.processes[w.ProcessOf[i]] }

func (w *World) firstWorker(p int) int {
	return p + slices.Index(w.ProcessOf[p:], p) // no process is without a worker
}

func (w *World) workersOf(p int) []worker {
	first := w.firstWorker(p)
	end := first + 1
	for end < len(w.workers) && w.ProcessOf[end] == p {
		end++
	}
	return w.workers[first:end]
}

// caller returns a worker's number within its process.
func (w *World) caller(i int) int { return i - w.firstWorker(w.ProcessOf[i]) }

// Over tells whether nothing is left to happen but timers that nobody waits for.
func (w *World) Over() bool {
	for i := range w.workers {
		if k := &w.workers[i]; w.waits(k) || k.phase == Working || k.phase == Absent || w.hostOf(i).paused.On() {
			return false
		}
	}
	return len(w.network) == 0 && w.FirstDue() == observe.Nobody
}

// waits tells whether a worker has yet to get the lock or, in a scenario, to return.
func (w *World) waits(k *worker) bool {
	return k.phase == Waiting && (!k.cancelled || w.Scenario != nil)
}

func (w *World) emit(e observe.Event) {
	e.At, e.Keys = w.Now, w.Keys()
	w.events = append(w.events, e)
}

// give hands an input to a process, and takes in what it does next.
func (w *World) give(p int, input process.Input) error {
	w.catchUp(p, 0)
	next, err := w.next(w.processes[p].state, input)
	if err != nil {
		return err
	}
	if next.Servers > w.Servers {
		return errors.New("only the constructor of a lock can ask for several servers")
	}
	if limit := 200 + 10*len(w.workers); next.Burst > limit {
		return fmt.Errorf("the lock spins without end: it sent %d commands without waiting; the last time, it %v", limit, &next.View)
	}
	w.become(p, next)
	return nil
}

// become moves a process to its next state.
func (w *World) become(p int, next *process.State) {
	before, first := w.processes[p].state, w.firstWorker(p)
	w.processes[p].state = next
	if closed := before.Sessions &^ next.Sessions; closed != 0 {
		for _, k := range w.network {
			if w.ProcessOf[k.worker] == p && closed&(1<<k.session) != 0 {
				w.emit(observe.Event{Kind: observe.TimedOut, Worker: k.worker})
			}
		}
		w.dropClosed(p)
	}
	var room [2]observe.Event
	for _, e := range process.Since(before.Callers, next.Callers, next.Unsent, room[:0]) {
		e.Worker, e.Text = first+e.Worker, w.namesOf(p).public(e.Text)
		switch k := &w.workers[e.Worker]; {
		case e.Kind == observe.Unsent:
			e.Call = w.CallOf(e.Worker, &process.Request{Server: e.Call.Server, Commands: e.Call.Commands, Source: e.Call.Source})
		case e.Kind == observe.Entered:
			k.phase = Working
			w.eachDeferral(func(d *Deferral) { d.Overtaken = d.Cause == suspension && d.Age > 0 })
		case e.Kind == observe.Returned && k.turns > 0:
			*k = worker{phase: Absent, turns: k.turns - 1}
		case e.Kind == observe.Returned:
			*k = worker{phase: Gone}
		}
		w.emit(e)
	}
	// A pause ends with its process's next step. If that was withdrawn, it ends here.
	if w.processes[p].paused.On() && !w.hasSteps(p) {
		w.resume(first)
	}
}
