package world

import (
	"errors"
	"time"

	"example.com/locklab/simulator/internal/process"
)

// A waiter that retries every 50 ms behind a TTL of 30 s would make 600 states that are
// all alike. A skip passes over them, for a third of the lease at most. Then the
// waiter retries in the usual way, and faults can strike there.
const (
	retriesInLease = 20 // with fewer, each is a step
	shortestSkip   = 3  // in retries
)

// skip passes over retries for d. For 0 it does so for as long as it can, or else ticks.
func (w *World) skip(d time.Duration) error {
	longest, slowest, retries := min(w.nextEvent(), w.Lease/3), time.Duration(0), map[int]process.Retry(nil)
	if d > 0 {
		longest = w.nextEvent()
	}
	for p, h := range w.processes {
		idle, err := w.idle(p)
		if err != nil {
			return err
		}
		hasRoom := longest > shortestSkip*time.Millisecond // for the quickest retries
		if h.state != nil && (idle <= d || d == 0 && hasRoom && idle*retriesInLease < w.Lease && !h.state.Polled()) {
			if retry, ok := w.nextRetry(p); ok && retry.Requests != nil && (d > 0 || retry.Period*retriesInLease < w.Lease) {
				if retries == nil {
					retries = map[int]process.Retry{}
				}
				retry.Insist = d > 0
				retries[p], slowest = retry, max(slowest, retry.Period)
				continue
			}
		}
		longest = min(longest, idle)
	}
	if d > 0 {
		if d >= longest {
			return ErrMisfit
		}
		return w.poll(retries, d)
	}
	// It ends just before the next event, which a tick then brings about.
	for d = longest - time.Millisecond; retries != nil && d >= shortestSkip*slowest; d /= 2 {
		if err := w.poll(retries, d.Truncate(time.Millisecond)); !errors.Is(err, ErrMisfit) && !errors.Is(err, process.ErrRare) {
			return err
		}
	}
	return w.tick()
}

// poll lets d pass while some processes retry. It changes nothing unless they would all still be refused.
func (w *World) poll(retries map[int]process.Retry, d time.Duration) error {
	var later World
	w.CopyTo(&later)
	later.Now += d
	later.passOnServers(d)
	polled := map[int]*process.State{}
	for p, retry := range retries {
		w.catchUp(p, 0)
		state, err := w.Runner.Poll(w.processes[p].state, retry, d)
		if err != nil {
			return err
		}
		if later.processes[p].state, polled[p] = state, state; state == nil {
			return ErrMisfit
		}
		if _, refused := later.nextRetry(p); !refused {
			return ErrMisfit
		}
	}
	w.pass(d, polled)
	return nil
}

// nextRetry looks ahead: does a process wake, change nothing, and sleep again?
// An error is left for the step that meets it.
func (w *World) nextRetry(p int) (retry process.Retry, ok bool) {
	h := w.processes[p]
	if _, err := w.Runner.Idle(h.state); err != nil || h.paused.On() || len(h.state.Requests) > 0 {
		return retry, false
	}
	state := h.state.Woken()
	if len(state.Requests) == 0 { // it gave up, and calls again
		if _, err := w.Runner.Idle(state); err != nil {
			return retry, false
		}
		state = state.Woken()
	}
	for len(state.Requests) > 0 && state.Burst < shortestSkip*retriesInLease {
		request := state.Requests[0]
		a, err := w.ask(w.firstWorker(p)+request.Caller, request)
		if err != nil || w.Down(request.Server) || a.data != w.Data(request.Server) || a.call.Changes != nil {
			return retry, false
		}
		outcomes, err := w.Runner.Next(state, a.input(0))
		if err != nil {
			return retry, false
		}
		state, retry.Requests, retry.Replies = outcomes[0], append(retry.Requests, request), append(retry.Replies, a.reply)
	}
	for n, c := range state.Callers {
		if was := h.state.Callers[n]; c.Entries != was.Entries || c.Returned != was.Returned || len(state.Requests) > 0 {
			return retry, false
		}
	}
	period, err := w.Runner.Idle(state)
	retry.Period = period
	return retry, err == nil
}
