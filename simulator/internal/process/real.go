package process

import (
	"runtime/metrics"
	"slices"
	"time"
)

// Real is one instance on the real clock, for live replay. It should have an
// operating-system process to itself, with GOMAXPROCS at 1.
//
// Its requests come at times that nobody controls, so their places in a list
// mean nothing. Request.Session and Input.Index number its connections instead.
type Real struct {
	instance *instance
	conns    []*conn
}

// RealView is all that can be seen of a Real from outside.
type RealView struct {
	Requests []Request
	Callers  [MaxCallers]Caller
	Open     []int  // the connections that have not been closed
	Failure  string // set if the lock itself panicked
}

// StartReal starts the callers. They run until the process ends.
func StartReal(config Config) *Real {
	return &Real{instance: startInstance(config, true, make(chan struct{}, 1))}
}

// Apply gives the process an input.
func (r *Real) Apply(input Input) {
	if input.Kind == Finish || input.Kind == Panic || input.Kind == Cancel {
		r.instance.apply(input)
		return
	}
	r.instance.mu.Lock()
	defer r.instance.mu.Unlock()
	switch c := r.conns[input.Index]; {
	case c.closed:
	case input.Kind == Reply:
		c.queue = c.queue[1:]
		c.deliver(input.Data)
	case input.Kind == Push:
		c.deliver(input.Data)
	default:
		c.hangUp()
	}
}

// View lets the goroutines run until they wait, and returns what they show.
func (r *Real) View() RealView {
	settle()
	r.instance.mu.Lock()
	defer r.instance.mu.Unlock()
	view := RealView{Callers: r.instance.callers}
	if r.instance.failure != nil {
		view.Failure = r.instance.failure.Error()
	}
	for _, c := range r.instance.conns {
		if !slices.Contains(r.conns, c) {
			r.conns = append(r.conns, c)
		}
		if !c.closed {
			view.Open = append(view.Open, slices.Index(r.conns, c))
		}
	}
	waiting, _ := r.instance.gate()
	for _, s := range waiting {
		view.Requests = append(view.Requests, Request{s.caller, slices.Index(r.conns, s.conn), s.commands, sourceOf(s.stack)})
	}
	return view
}

// settle is synctest.Wait for the real clock. It asks the scheduler, so a busy
// machine makes it slower but no less sure. Each sleep lets overdue timers fire.
func settle() {
	const quietRounds, mostRounds = 2, 100
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	for quiet, round := 0, 0; quiet < quietRounds && round < mostRounds; round++ {
		time.Sleep(50 * time.Microsecond)
		metrics.Read(runnable)
		if quiet++; runnable[0].Value.Uint64() > 0 {
			quiet = 0
		}
	}
}
