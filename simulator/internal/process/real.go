package process

import (
	"runtime/metrics"
	"slices"
	"strings"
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
	Callers  []Caller
	Unsent   []Unsent
	Open     []int  // the connections that have not been closed
	Failure  string // set if the lock itself panicked
}

// StartReal makes the lock. Its callers run until the process ends.
func StartReal(newLock NewLock, config Config) *Real {
	config.backOff = time.Millisecond // a context whose deadline has passed needs a moment to end
	return &Real{instance: startInstance(Code{NewLock: newLock}, config, make(chan struct{}, 1))}
}

// Apply gives the process an input.
func (r *Real) Apply(input Input) {
	r.instance.apply(input, func() *conn { return r.conns[input.Index] })
}

// View lets the goroutines run until they wait, and returns what they show.
func (r *Real) View() RealView {
	settle()
	seen, waiting, failure := r.instance.view(strings.Compare)
	view := RealView{Callers: seen.Callers, Unsent: seen.Unsent}
	if failure != nil {
		view.Failure = failure.Error()
	}
	r.instance.mu.Lock()
	defer r.instance.mu.Unlock()
	for _, c := range r.instance.conns {
		if c.broken == nil {
			view.Open = append(view.Open, r.number(c))
		}
	}
	for i, request := range seen.Requests {
		request.Session = r.number(waiting[i].conn)
		view.Requests = append(view.Requests, *request)
	}
	return view
}

func (r *Real) number(c *conn) int {
	if !slices.Contains(r.conns, c) {
		r.conns = append(r.conns, c)
	}
	return slices.Index(r.conns, c)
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
