package watchdog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

var (
	errGone   = fmt.Errorf("%w: a renewal found it gone", lock.ErrLost)
	errSilent = fmt.Errorf("%w: Redis confirmed no renewal within the TTL", lock.ErrLost)
)

// watch runs work, and renews the lease until work returns or panics. If the
// lease is lost, it cancels work's context with a cause that wraps lock.ErrLost.
func (c *call) watch(ctx context.Context, work func(context.Context) error) error {
	workCtx, stopWork := context.WithCancelCause(ctx)
	// Detached from ctx: cancelled work needs the lock until it has returned.
	dogCtx, stopDog := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := func(cause error) {
		stopDog(cause)
		stopWork(cause)
	}
	// Most work ends before its first renewal, and so needs no goroutine.
	began := time.Now()
	dog := time.AfterFunc(c.lease.nextRenewal(began), func() { stop(keepAlive(dogCtx, c.lease, began)) })
	defer func() {
		dog.Stop()
		stop(nil)
		if cause := context.Cause(dogCtx); errors.Is(cause, lock.ErrLost) {
			c.lost = cause
		}
	}()
	return work(workCtx)
}

// nextRenewal returns the time until a third of the TTL after the last renewal,
// so that one may fail. When the lease runs short, they come closer together.
func (l *Lease) nextRenewal(last time.Time) time.Duration {
	halfOfTheRest := l.end().Sub(last) / 2
	return time.Until(last.Add(max(l.TTL/12, min(l.TTL/3, halfOfTheRest))))
}

// keepAlive renews the lease until ctx ends, or returns how it was lost. A reply
// may never come, so it waits for none: the next renewal goes out on time.
func keepAlive(ctx context.Context, lease Lease, last time.Time) error {
	answers, giveUp := make(chan answer), func() {}
	for {
		select {
		case <-ctx.Done():
			return nil
		case a := <-answers:
			if !a.held {
				return errGone
			}
			if a.sent.After(lease.Start) {
				// If this answer was slow, the next renewal is due, and finds a connection free.
				lease.Start, last = a.sent, a.sent
			}
		case <-time.After(min(lease.nextRenewal(last), lease.left())):
			if lease.left() <= 0 {
				return errSilent
			}
			giveUp()
			last, giveUp = time.Now(), lease.startRenewal(ctx, answers)
		}
	}
}

// An answer is what Redis said to one renewal.
type answer struct {
	sent time.Time
	held bool
}

// startRenewal renews in a goroutine. After giveUp, go-redis no longer sends or
// resends the command, but a reply that is on its way still counts.
func (l Lease) startRenewal(ctx context.Context, answers chan<- answer) (giveUp func()) {
	renewCtx, giveUp := context.WithCancel(ctx)
	go func() {
		sent := time.Now()
		if held, err := l.renew(renewCtx); err == nil {
			select {
			case answers <- answer{sent, held}:
			case <-ctx.Done():
			}
		}
	}()
	return giveUp
}

// Without the comparison, a late renewal would prolong the next holder's lock.
var renew = redis.NewScript(`
if redis.call("GET", KEYS[1]) == ARGV[1] then
	return redis.call("PEXPIRE", KEYS[1], ARGV[2])
end
return 0`)

// renew sends the script's text, not its hash, so it never needs a second round trip.
func (l *Lease) renew(ctx context.Context) (held bool, err error) {
	return renew.Eval(ctx, l.Redis, []string{l.Key}, l.Token, l.TTL.Milliseconds()).Bool()
}
