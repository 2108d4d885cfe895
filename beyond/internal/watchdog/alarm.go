package watchdog

import (
	"sync/atomic"
	"time"
)

// An alarm is a time.AfterFunc for use over and over. Most work ends before its
// first renewal, and a new timer for each would wake a thread every time: a
// tenth of the cost of a free lock. Moving a running timer wakes nobody.
type alarm struct {
	timer *time.Timer
	job   atomic.Pointer[func()]
}

// set runs job after d, or sooner if the last setting runs out at this instant.
func (a *alarm) set(d time.Duration, job func()) {
	a.job.Store(&job)
	if a.timer != nil {
		a.timer.Reset(d)
		return
	}
	a.timer = time.AfterFunc(d, func() {
		if job := a.job.Swap(nil); job != nil {
			(*job)()
		}
	})
}

// unset reports whether it came in time to keep the job from starting.
func (a *alarm) unset() bool { return a.job.Swap(nil) != nil }
