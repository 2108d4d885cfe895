package given

import (
	"context"
	"sync"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// WithWatchdog returns a lock that runs keepAlive in a goroutine while it is held.
// The release cancels keepAlive's context and waits for it to return.
func WithWatchdog(rdb redis.UniversalClient, ttl time.Duration, keepAlive func(context.Context, Mutex)) lock.Func {
	return New(rdb, ttl, func(m Mutex) lock.Mutex { return &watched{Mutex: m, keepAlive: keepAlive} })
}

type watched struct {
	Mutex
	keepAlive func(context.Context, Mutex)
	stop      context.CancelFunc
	running   sync.WaitGroup
}

func (w *watched) TryLock(ctx context.Context) (bool, error) {
	acquired, err := w.Mutex.TryLock(ctx)
	if acquired {
		// Detached from ctx: cancelled work needs the lock until it has returned.
		ctx, w.stop = context.WithCancel(context.WithoutCancel(ctx))
		w.running.Go(func() { w.keepAlive(ctx, w.Mutex) })
	}
	return acquired, err
}

func (w *watched) Unlock(ctx context.Context) error {
	w.stop()
	w.running.Wait()
	return w.Mutex.Unlock(ctx)
}
