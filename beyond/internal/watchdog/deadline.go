package watchdog

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// grace is how long a caller stays past its deadline for a reply. A Redis nearby
// needs less, so a program that exits at once leaves no key behind.
const grace = 50 * time.Millisecond

// deadlineOf returns when the caller must be back, or zero if its client has
// chosen to wait for every reply.
func deadlineOf(ctx context.Context, rdb redis.UniversalClient) time.Time {
	enabled := true // a wrapper may hide the options
	switch rdb := rdb.(type) {
	case interface{ Options() *redis.Options }:
		enabled = rdb.Options().ContextTimeoutEnabled
	case interface{ Options() *redis.ClusterOptions }:
		enabled = rdb.Options().ContextTimeoutEnabled
	case interface{ Options() *redis.RingOptions }:
		enabled = rdb.Options().ContextTimeoutEnabled
	}
	if deadline, ok := ctx.Deadline(); ok && enabled {
		return deadline
	}
	return time.Time{}
}

// TryLock returns at the caller's deadline, even if Redis is silent.
func (c *call) TryLock(ctx context.Context) (acquired bool, err error) {
	if c.deadline.IsZero() {
		acquired, err = c.try(ctx)
	} else {
		acquired, err = c.tryUntilDone(ctx)
	}
	c.refused = !acquired && err == nil
	return acquired, err
}

// tryUntilDone leaves a try to go on by itself until it is answered. A release that
// was sent sooner could overtake it, and find nothing to remove.
func (c *call) tryUntilDone(ctx context.Context) (bool, error) {
	type result struct {
		acquired bool
		err      error
	}
	results, callerLeft := make(chan result), make(chan struct{})
	go func() {
		acquired, err := c.try(withoutDeadline{ctx})
		select {
		case results <- result{acquired, err}:
		case <-callerLeft:
			c.lease.KeepTrying(ctx, c.mutex.Unlock)
		}
	}()
	select {
	case r := <-results:
		return r.acquired, r.err
	case <-ctx.Done():
	}
	select {
	case r := <-results:
		return r.acquired, r.err
	case <-time.After(grace):
		close(callerLeft)
		return false, ctx.Err()
	}
}

// withoutDeadline ends with its context, but does not say when. So go-redis
// sends nothing more after the deadline, and still reads the reply that is due.
type withoutDeadline struct{ context.Context }

func (withoutDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

// boundRelease gives a release the time that the caller has left, and the grace.
func (c *call) boundRelease(ctx context.Context) (context.Context, func()) {
	if c.deadline.IsZero() {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, max(time.Until(c.deadline), 0)+grace)
}
