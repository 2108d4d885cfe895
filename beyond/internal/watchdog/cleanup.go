package watchdog

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// grace is how long a caller stays past its deadline for one reply. A healthy
// Redis needs less, so a program that exits at once leaves no key behind.
const grace = 50 * time.Millisecond

// TryLock returns at the caller's deadline, even if Redis is silent. The try
// itself goes on until it is answered: a release that was sent sooner could
// overtake it, and find nothing to remove.
func (c *call) TryLock(ctx context.Context) (bool, error) {
	if c.deadline.IsZero() {
		return c.try(ctx)
	}
	type result struct {
		taken bool
		err   error
	}
	results, callerLeft := make(chan result), make(chan struct{})
	go func() {
		taken, err := c.try(withoutDeadline{ctx})
		select {
		case results <- result{taken, err}:
		case <-callerLeft:
			if taken {
				_ = c.Unlock(context.WithoutCancel(ctx)) // nobody is left to tell
			}
		}
	}()
	select {
	case r := <-results:
		return r.taken, r.err
	case <-ctx.Done():
	}
	select {
	case r := <-results:
		return r.taken, r.err
	case <-time.After(grace):
		close(callerLeft)
		return false, ctx.Err()
	}
}

// withoutDeadline ends with its context, but does not say when. So go-redis
// sends nothing more after the deadline, and still reads the reply that is due.
type withoutDeadline struct{ context.Context }

func (withoutDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

// Unlock reports a release that failed or ran out of time, and keeps trying it.
func (c *call) Unlock(ctx context.Context) error {
	if !c.deadline.IsZero() {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, max(time.Until(c.deadline), 0)+grace)
		defer cancel()
	}
	err := c.mutex.Unlock(ctx)
	if settled(err) {
		return cmp.Or(c.lost, err)
	}
	c.lease.KeepTrying(ctx, c.mutex.Unlock)
	return errors.Join(c.lost, err)
}

// KeepTrying repeats a release in the background until it is settled. It gives
// up after a TTL, when the key has expired by itself.
func (l *Lease) KeepTrying(ctx context.Context, release func(context.Context) error) {
	ctx, expiry := context.WithoutCancel(ctx), time.Now().Add(l.TTL)
	go func() {
		// The pauses grow, so that many failed calls do not flood a Redis in trouble.
		for pause := lock.RetryInterval; !settled(release(ctx)) && time.Now().Before(expiry); pause *= 2 {
			pause = min(pause, time.Second)
			time.Sleep(pause)
		}
	}()
}

// settled tells whether another try at a release would change nothing.
func settled(err error) bool {
	return err == nil || errors.Is(err, lock.ErrLost) || errors.Is(err, redis.ErrClosed)
}
