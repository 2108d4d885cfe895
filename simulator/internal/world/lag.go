package world

import "time"

// LetSleepersLag makes a tick cheap in a large world. A process that sleeps through it keeps its
// state, and is told of the time only when something happens to it. The run stays the same, but
// the world can then be neither copied nor compared.
func (w *World) LetSleepersLag() { w.lags = make([]time.Duration, len(w.processes)) }

// lag returns the time that a process has not been told of.
func (w *World) lag(p int) time.Duration {
	if w.lags == nil {
		return 0
	}
	return w.lags[p]
}

// wait lets time pass for a process, up to the end of its sleep at most.
func (w *World) wait(p int, d time.Duration) {
	h := &w.processes[p]
	if w.lags != nil && len(h.state.Requests) == 0 && !h.paused.On() {
		if idle, err := w.Runner.Idle(h.state); err == nil && w.lags[p]+d < idle {
			w.lags[p] += d
			return
		}
	}
	w.catchUp(p, d)
}

// catchUp tells a process of its lag, and of some more time.
func (w *World) catchUp(p int, more time.Duration) {
	d := w.lag(p) + more
	if w.lags != nil {
		w.lags[p] = 0
	}
	if d > 0 {
		w.become(p, w.pick(w.Runner.Wait(w.processes[p].state, d)))
	}
}
