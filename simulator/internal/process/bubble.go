package process

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/locklab/simulator/internal/token"
)

// ErrMutex reports the one kind of waiting that the virtual clock cannot see.
var ErrMutex = errors.New("a goroutine of the lock waits for a sync.Mutex that is held over a Redis command, a sleep or the work")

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

// bubble holds running twins. Between jobs it waits on a channel from outside,
// which keeps its clock still.
type bubble struct {
	jobs     chan func(*twins)
	finished chan error    // a job
	gone     chan struct{} // closed when the bubble has ended
	name     atomic.Pointer[string]
	steps    atomic.Int64
}

var bubbleName = regexp.MustCompile(`synctest bubble \d+\b`)

func startBubble(config Config, padding map[token.Token]string) *bubble {
	b := &bubble{jobs: make(chan func(*twins), 1), finished: make(chan error, 2), gone: make(chan struct{})}
	go func() {
		defer close(b.gone)
		b.finished <- inBubble(func() {
			var header [64]byte
			b.name.Store(new(string(header[:runtime.Stack(header[:], false)])))
			t := startTwins(config, padding)
			defer t.stop()
			for job := range b.jobs {
				job(t)
				b.finished <- nil
			}
		})
	}()
	return b
}

// do runs job in the bubble. It gives up on a lock that spins or is stuck.
func (b *bubble) do(ctx context.Context, job func(*twins)) error {
	const checkEvery = 100 * time.Millisecond
	b.jobs <- job
	check := time.NewTicker(checkEvery)
	defer check.Stop()
	for seen, stillFor, stuckChecks := int64(-1), time.Duration(0), 0; ; {
		select {
		case err := <-b.finished:
			return err
		case <-check.C:
		}
		if steps := b.steps.Load(); steps != seen {
			seen, stillFor, stuckChecks = steps, 0, 0
			continue
		}
		stillFor += checkEvery
		line, stuck := b.stuckOnMutex()
		if stuckChecks++; !stuck {
			stuckChecks = 0
		}
		switch {
		case stuckChecks >= 3: // a mutex from outside the bubble may be held for a moment
			return fmt.Errorf("%w (%s); the virtual clock cannot pass it, so use a channel of size 1, made in newLock, instead", ErrMutex, line)
		case stillFor >= SpinLimit:
			return fmt.Errorf("the lock spins without end: it went %v without a Redis command or a sleep (or it waits for a channel made outside newLock)", SpinLimit)
		case ctx.Err() != nil:
			return ctx.Err()
		}
	}
}

var mutexCaller = regexp.MustCompile(`(?s).*\nsync\.\(\*(?:RW)?Mutex\)\.R?Lock\([^\n]*\n[^\n]*\n[^\n]*\n\t([^\n]+:\d+)`)

// stuckOnMutex tells whether nothing in the bubble can run and a goroutine of
// it waits for a mutex, and at which line.
func (b *bubble) stuckOnMutex() (line string, stuck bool) {
	header := b.name.Load()
	if header == nil {
		return "", false
	}
	name := bubbleName.FindString(*header)
	dump := make([]byte, 16<<20)
	for goroutine := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		status, _, _ := strings.Cut(goroutine, "\n")
		if bubbleName.FindString(status) != name {
			continue
		}
		if strings.Contains(status, "[run") { // running or runnable
			return "", false
		}
		if match := mutexCaller.FindStringSubmatch(goroutine); match != nil {
			line, stuck = match[1], true
		}
	}
	return line, stuck
}

// stop ends the twins, without waiting for them.
func (b *bubble) stop() { close(b.jobs) }
