package process

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// MutexError reports the one kind of waiting that the virtual clock cannot see.
type MutexError struct{ Line string }

func (e *MutexError) Error() string {
	return "a goroutine of the lock waits for a sync.Mutex that is never unlocked, or is held over a Redis command, a sleep or the work (" + e.Line +
		"); the virtual clock cannot pass it, so use a channel of size 1, made in newLock, instead. A package-level one is shared by all simulated processes"
}

// SpinLimit is the real time after which a single step counts as endless.
const SpinLimit = 5 * time.Second

// inBubble runs f on a virtual clock. synctest.Test is documented for tests
// only, but needs nothing of its testing.T. If f leaves goroutines blocked for
// ever, they stay, and inBubble returns synctest's complaint.
func inBubble(f func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("virtual clock: %v", cause)
		}
	}()
	synctest.Test(new(testing.T), func(*testing.T) { f() })
	return nil
}

// bubble is a virtual clock, with the goroutines that run on it. Between jobs it
// waits on a channel from outside, which keeps its clock still.
type bubble struct {
	jobs     chan func()
	finished chan error    // a job
	gone     chan struct{} // closed when the bubble has ended
	name     atomic.Pointer[string]
}

var bubbleName = regexp.MustCompile(`synctest bubble \d+\b`)

// startBubble runs last when the bubble is stopped.
func startBubble(last func()) *bubble {
	b := &bubble{jobs: make(chan func(), 1), finished: make(chan error, 2), gone: make(chan struct{})}
	go func() {
		defer close(b.gone)
		b.finished <- inBubble(func() {
			var header [64]byte
			b.name.Store(new(string(header[:runtime.Stack(header[:], false)])))
			defer last()
			for job := range b.jobs {
				job()
				b.finished <- nil
			}
		})
	}()
	return b
}

// ErrSpins reports code that neither waits nor sends anything.
var ErrSpins = fmt.Errorf("the lock spins without end: it went %v without a Redis command or a sleep (or it waits for a channel made outside the simulation)", SpinLimit)

const checkEvery = 100 * time.Millisecond

// start hands a job to the first bubble.
func (t *twins) start(job func()) {
	t.busy = true
	t.bubbles[0].jobs <- job
}

// await waits for that job. It gives up on a lock that spins or is stuck.
func (t *twins) await(ctx context.Context, firstCheck time.Duration) error {
	b := t.bubbles[0]
	check := time.NewTimer(firstCheck)
	defer check.Stop()
	for seen, stillFor, stuckChecks := int64(-1), time.Duration(0), 0; ; check.Reset(checkEvery) {
		select {
		case err := <-b.finished:
			return err
		case <-check.C:
		}
		if steps := t.steps.Load(); steps != seen {
			if seen, stillFor, stuckChecks = steps, 0, 0; firstCheck == checkEvery && ctx.Err() == nil {
				continue // a look at every goroutine is slow, and the machine may only be busy
			}
		}
		stillFor += checkEvery
		line, alone := t.bubbles[t.clock.Load()].stuckOnMutex()
		if stuckChecks++; line == "" {
			stuckChecks = 0
		}
		switch {
		case line != "" && alone, stuckChecks > 3: // a goroutine outside the bubble may hold the mutex for a moment
			return &MutexError{line}
		case stillFor >= SpinLimit:
			return ErrSpins
		case ctx.Err() != nil:
			return ctx.Err()
		}
	}
}

var busy = regexp.MustCompile(`\[(run|preempted|copystack|GC assist|semacquire|waiting)`)

var mutexCaller = regexp.MustCompile(`(?s).*\nsync\.\(\*(?:RW)?Mutex\)\.R?Lock\([^\n]*\n[^\n]*\n[^\n]*\n\t([^\n]+:\d+)`)

// stuckOnMutex returns the line at which a goroutine of the bubble waits for a mutex,
// if nothing in the bubble can run. alone tells that nothing else in the program can.
func (b *bubble) stuckOnMutex() (line string, alone bool) {
	header := b.name.Load()
	if header == nil {
		return "", false
	}
	name, running := bubbleName.FindString(*header), 0
	dump := make([]byte, runtime.NumGoroutine()<<12)
	size := runtime.Stack(dump, true)
	for goroutine := range strings.SplitSeq(string(dump[:size]), "\n\n") {
		status, _, _ := strings.Cut(goroutine, "\n")
		runs := busy.MatchString(status) || strings.Contains(status, "[syscall") && strings.Contains(status, "bubble")
		if runs {
			running++
		}
		if !strings.Contains(status, name) || bubbleName.FindString(status) != name {
			continue
		}
		if runs {
			return "", false
		}
		if match := mutexCaller.FindStringSubmatch(goroutine); match != nil {
			line = match[1]
		}
	}
	return line, running == 1 && size < len(dump)
}

// stop ends the twins, without waiting for them.
func (t *twins) stop() {
	if t.stopped.CompareAndSwap(false, true) {
		close(t.bubbles[0].jobs)
	}
}
