package watchdog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/locklab/lock"
)

var (
	errGone   = fmt.Errorf("%w: a renewal found it gone", lock.ErrLost)
	errSilent = fmt.Errorf("%w: Redis confirmed no renewal within the TTL", lock.ErrLost)
)

// watch runs work, and renews the lease until work returns or panics. If the
// lease is lost, it cancels work's context with a cause that wraps lock.ErrLost.
func (l *Lease) watch(ctx context.Context, dog *alarm, work func(context.Context) error) (err error) {
	workCtx, stopWork := context.WithCancelCause(ctx)
	// Detached from ctx: cancelled work needs the lock until it has returned.
	dogCtx, stopDog := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := func(cause error) {
		stopDog(cause)
		stopWork(cause)
	}

	stopped := make(chan struct{})
	dog.set(min(l.TTL/3, l.left()/2), func() {
		defer close(stopped)
		l.keepAlive(dogCtx, stop)
	})
	defer func() {
		stop(nil)
		if !dog.unset() {
			<-stopped
		}
		if cause := context.Cause(dogCtx); errors.Is(cause, lock.ErrLost) {
			err = errors.Join(err, cause)
		}
	}()
	return work(workCtx)
}

// keepAlive renews every third of the TTL, so that one renewal may fail.
func (l *Lease) keepAlive(ctx context.Context, lose func(cause error)) {
	// A renewal can hang for longer than the lease, so the end has its own timer.
	end := time.AfterFunc(l.left(), func() { lose(errSilent) })
	defer end.Stop()

	for ctx.Err() == nil && l.left() > 0 {
		next := time.Now().Add(l.TTL / 3)
		if held, err := l.renew(ctx); held {
			end.Reset(l.left())
		} else if err == nil {
			lose(errGone)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(next)):
		}
	}
	lose(errSilent) // does nothing if ctx has ended already
}
