package watchdog

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// try tries once, for a lease that has time left. After an error the command may
// have run all the same, so it asks for an Unlock.
func (c *call) try(ctx context.Context) (acquired bool, err error) {
	lease := &c.lease
	lease.Start = time.Now()
	acquired, err = c.mutex.TryLock(ctx)
	if acquired && err == nil && lease.left() < lease.TTL/3 {
		// The good news was slow to arrive, and may no longer be true.
		lease.Start = time.Now()
		if acquired, err = lease.renew(ctx); !acquired {
			lease.Fence = 0
		}
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		lease.KeepTrying(ctx, c.mutex.Unlock) // Redis is down: the caller need not wait to hear that twice
		return false, err
	}
	return acquired || err != nil, err
}

// Unlock reports a release that failed or ran out of time, and keeps trying it.
func (c *call) Unlock(ctx context.Context) error {
	ctx, cancel := c.boundRelease(ctx)
	defer cancel()
	err := c.mutex.Unlock(ctx)
	if mayPass(err) {
		c.lease.KeepTrying(ctx, c.mutex.Unlock)
	}
	if errors.Is(err, lock.ErrLost) {
		return cmp.Or(c.lost, err)
	}
	return errors.Join(c.lost, err)
}

// KeepTrying repeats a release in the background until Redis answers it. It gives
// up when the key has expired by itself, or after a minute.
func (l *Lease) KeepTrying(ctx context.Context, release func(context.Context) error) {
	ctx, end := context.WithoutCancel(ctx), time.Now().Add(min(l.TTL, time.Minute))
	go func() {
		// The pauses grow, so that many failed calls do not flood a Redis in trouble.
		for pause := lock.RetryInterval; mayPass(release(ctx)) && time.Now().Before(end); pause = min(2*pause, time.Second) {
			time.Sleep(pause)
		}
	}()
}

// notNow starts the errors by which Redis refuses a command only for a while.
var notNow = []string{"LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "OOM", "CLUSTERDOWN", "TRYAGAIN", "ASK", "MOVED", "max number of clients"}

// mayPass tells whether a release failed in a way that time can cure.
func mayPass(err error) bool {
	if _, refused := errors.AsType[redis.Error](err); refused {
		return slices.ContainsFunc(notNow, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
	}
	return err != nil && !errors.Is(err, lock.ErrLost) && !errors.Is(err, redis.ErrClosed)
}
