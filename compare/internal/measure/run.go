// Package measure drives clients through a lock for a set time, and tells how
// fast and how fairly the lock served them.
package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"example.com/locklab/lock"
)

// Load says what every client does: lock, hold, release, rest, and again.
type Load struct {
	// Duration is the window in which clients begin turns.
	Duration time.Duration
	// Grace is how long turns may go on after the window. Zero means 2 s.
	Grace time.Duration
	// Hold is the time spent inside the lock, Rest the time between two turns.
	Hold, Rest time.Duration
	// Keys is the number of keys. Client i always takes key i mod Keys. Zero means one.
	Keys int
	// Roam makes a client draw its key for each turn instead, the same way in every run.
	Roam bool
	// Prefix starts the name of every key.
	Prefix string
	// Work, if set, runs inside the lock in place of the sleep for Hold.
	Work func(ctx context.Context, client int, key string) error
}

const defaultGrace = 2 * time.Second

// Key returns the name of the key that a client takes.
func (l Load) Key(client int) string {
	return l.Prefix + strconv.Itoa(client%l.keys())
}

func (l Load) keys() int { return max(l.Keys, 1) }

// Run gives each lock to one client, and returns when all clients have stopped.
// What the locks do wrong goes into the Result. The error is for a Load that
// makes no sense, or for a ctx that ended.
//
// A lock may run its work more than once, as an optimistic one does. The wait
// then lasts until the last run begins.
func Run(ctx context.Context, locks []lock.Func, load Load) (Result, error) {
	if len(locks) == 0 || load.Duration <= 0 {
		return Result{}, errors.New("measure: need at least one client and a positive Duration")
	}
	if load.Keys < 0 || min(load.Grace, load.Hold, load.Rest) < 0 {
		return Result{}, errors.New("measure: Keys, Grace, Hold and Rest must not be negative")
	}
	if load.Work == nil {
		load.Work = func(ctx context.Context, _ int, _ string) error { return Sleep(ctx, load.Hold) }
	}

	windowEnd := time.Now().Add(load.Duration)
	graceCtx, cancel := context.WithDeadline(ctx, windowEnd.Add(cmp.Or(load.Grace, defaultGrace)))
	defer cancel()

	inside := make([]atomic.Int32, load.keys())
	clients := make([]client, len(locks))
	var running sync.WaitGroup
	for i, withLock := range locks {
		clients[i] = client{id: i, withLock: withLock, load: load, inside: inside}
		running.Go(func() { clients[i].takeTurns(graceCtx, windowEnd) })
	}
	running.Wait()
	if ctx.Err() != nil {
		return Result{}, fmt.Errorf("measure: %w", context.Cause(ctx))
	}
	return summarize(clients, load.Duration), nil
}

// client keeps its own counts, so that measuring adds no lock of its own.
type client struct {
	id       int
	withLock lock.Func
	load     Load
	inside   []atomic.Int32 // for each key, how many clients are in its work

	waits                                                   []time.Duration
	inWindow, completed, unfinished, failed, runs, overlaps int
	err                                                     error
}

func (c *client) takeTurns(ctx context.Context, windowEnd time.Time) {
	draw := rand.New(rand.NewPCG(uint64(c.id), 0))
	window, cancel := context.WithDeadline(ctx, windowEnd)
	defer cancel()
	for ctx.Err() == nil && time.Now().Before(windowEnd) {
		index := c.id % c.load.keys()
		if c.load.Roam {
			index = draw.IntN(c.load.keys())
		}
		if c.turn(ctx, c.load.Key(index), &c.inside[index]) && !time.Now().After(windowEnd) {
			c.inWindow++
		}
		if Sleep(window, c.load.Rest) != nil {
			return
		}
	}
}

func (c *client) turn(ctx context.Context, key string, inside *atomic.Int32) (completed bool) {
	var entered time.Time
	asked := time.Now()
	err := c.withLock(ctx, key, func(ctx context.Context) error {
		entered = time.Now()
		c.runs++
		if inside.Add(1) > 1 {
			c.overlaps++
		}
		defer inside.Add(-1)
		return c.load.Work(ctx, c.id, key)
	})
	switch {
	case entered.IsZero():
		// Leaving this wait out would reward a lock for starving a client.
		entered = time.Now()
		c.unfinished++
	case err != nil:
		c.failed++
	default:
		c.completed++
		completed = true
	}
	c.waits = append(c.waits, entered.Sub(asked))
	if c.err == nil {
		c.err = err
	}
	return completed
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
