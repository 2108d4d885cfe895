package world

import (
	"cmp"
	"errors"
	"time"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/process"
)

// Deferral puts a step off. Steps take no time, so time passes only while every step is deferred.
type Deferral struct {
	Cause     cause
	Overtaken bool // another worker has entered the work meanwhile
	Age       time.Duration
}

type cause uint8

const (
	suspension cause = iota + 1 // a pause, or slow work
	network                     // a delay
	ordinaryWork
	lateness
)

// On tells whether the step is put off.
func (d Deferral) On() bool { return d.Cause != 0 }

// Timed tells whether the step is put off for a set time, and not by a fault.
func (d Deferral) Timed() bool { return d.Cause >= ordinaryWork }

// Late tells whether the step is an arrival that is put off.
func (d Deferral) Late() bool { return d.Cause == lateness }

func (w *World) eachDeferral(visit func(*Deferral)) {
	for i := range w.processes {
		visit(&w.processes[i].paused)
	}
	for i := range w.workers {
		visit(&w.workers[i].deferred)
	}
	for i := range w.network {
		visit(&w.network[i].deferred)
	}
}

// canEnd tells whether a deferred step can be taken now. A fault can end at any
// time, but work that is not slow and a late arrival take just so long.
func (w *World) canEnd(d *Deferral) bool {
	switch d.Cause {
	case network:
		return d.Age > 0
	case ordinaryWork, lateness:
		return d.Age >= w.limitOf(d)
	}
	return true
}

// allowance returns how much more time may pass before a deferred step has to be taken.
func (w *World) allowance() time.Duration {
	allowed := w.Process.Horizon()
	allow := func(d *Deferral) {
		if d.On() {
			allowed = min(allowed, w.limitOf(d)-d.Age)
		}
	}
	for i := range w.workers {
		// Ordinary work and an arrival wait for their process's pause to end.
		if k, h := &w.workers[i], w.hostOf(i); !h.paused.On() || k.deferred.Cause == suspension {
			allow(&k.deferred)
		}
		allow(&w.hostOf(i).paused)
	}
	for i := range w.network {
		allow(&w.network[i].deferred)
	}
	return allowed
}

// limitOf lets a fault outlast the lease. A pause or slow work goes on past that
// only while it keeps a waiter out, as when a watchdog renews the lock.
func (w *World) limitOf(d *Deferral) time.Duration {
	switch {
	case d.Cause == ordinaryWork:
		return w.Work
	case d.Cause == lateness:
		return w.Arrival
	case d.Age < w.Lease:
		return w.Lease
	case d.Cause == suspension && (d.Overtaken || !w.waiterRuns()):
		return d.Age
	}
	return w.LongestFault
}

func (w *World) waiterRuns() bool {
	for i, k := range w.workers {
		if w.waits(&k) && !w.hostOf(i).paused.On() {
			return true
		}
	}
	return false
}

// tick lets time pass until a process wakes, a lock expires or a deferral must end.
func (w *World) tick() error {
	d := w.nextEvent()
	for p := range w.processes {
		idle, err := w.idle(p)
		if err != nil {
			return err
		}
		d = min(d, idle)
	}
	w.pass(d, nil)
	return nil
}

// nextEvent returns the time until something happens that no process brings about.
func (w *World) nextEvent() time.Duration {
	d := cmp.Or(w.allowance(), w.Process.Horizon())
	for _, s := range w.servers {
		d = s.data.NextEvent(w.LockKeys, d)
	}
	return d
}

// idle returns how long a process does nothing. If that is random, it takes one end of the range.
func (w *World) idle(p int) (time.Duration, error) {
	state := w.processes[p].state
	if state == nil {
		return w.Process.Horizon(), nil
	}
	idle, err := w.idleOf(state)
	if err != nil {
		return 0, err
	}
	if shortest, longest, undecided := state.Undecided(); undecided {
		if idle = shortest; w.Slowest {
			idle = longest
		}
		if len(w.servers) > 1 { // workers that drew the very same time would split the vote again and again
			idle += time.Duration(p) * time.Millisecond
		}
		w.processes[p].state = w.Runner.Decide(state, idle)
		w.emit(observe.Event{Kind: observe.Drew, Worker: w.firstWorker(p), Duration: idle})
	}
	return idle - w.lag(p), nil
}

// ErrMisfit reports a Skip or a Sleep that the code does not allow.
var ErrMisfit = errors.New("the code cannot wait so long there")

// sleep makes a random sleep last d. The search that chose d saw other runs, so the check is loose.
func (w *World) sleep(p int, d time.Duration) error {
	state := w.processes[p].state
	idle, err := w.Runner.Idle(state)
	switch _, longest, undecided := state.Undecided(); {
	case err != nil || !undecided && idle == d:
	case !undecided || d > max(4*longest, time.Second):
		return ErrMisfit
	default:
		w.processes[p].state = w.Runner.Decide(state, d)
	}
	return err
}

// pass moves every clock. polled has the state after that time for each process that retries in it.
func (w *World) pass(d time.Duration, polled map[int]*process.State) {
	w.Now += d
	w.passOnServers(d)
	w.eachDeferral(func(deferral *Deferral) {
		if deferral.On() {
			deferral.Age += d
		}
	})
	w.emit(observe.Event{Kind: observe.Passed, Worker: observe.Nobody, Duration: d, Delayed: polled != nil})
	for p, h := range w.processes {
		if polled[p] != nil {
			w.become(p, polled[p])
		} else if h.state != nil {
			w.wait(p, d)
		}
	}
}

func (w *World) passOnServers(d time.Duration) {
	for i, s := range w.servers {
		w.servers[i].data = w.Redis.Pass(s.data, d)
	}
	if w.replica.data != nil {
		if w.replica.data = w.Redis.Pass(w.replica.data, d); w.replica.data.Empty() && w.firstData().Empty() && !w.Waits {
			w.replica = replica{}
		}
	}
}

// skew makes the clock of a worker's process, or of Redis, go ahead by d.
func (w *World) skew(i int, d time.Duration) error {
	if i == observe.Nobody {
		// A replica gets the time at which a key expires, not how long it has left.
		w.ahead += d
		w.passOnServers(d)
	}
	if w.emit(observe.Event{Kind: observe.Skewed, Worker: i, Duration: d}); i == observe.Nobody {
		return nil
	}
	return w.start(w.ProcessOf[i], d)
}

// JustDeferred tells whether a step has been put off since time last passed, with
// nothing else coming of that.
func (w *World) JustDeferred() bool {
	fresh := func(d Deferral) bool { return d.On() && d.Age == 0 && !d.Late() }
	for i, k := range w.workers {
		if fresh(k.deferred) || fresh(w.hostOf(i).paused) {
			return true
		}
	}
	for _, k := range w.network {
		if fresh(k.deferred) && k.request != nil && w.isOpen(w.clientOf(&k)) {
			return true
		}
	}
	return false
}
