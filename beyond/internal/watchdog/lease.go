// Package watchdog keeps a lock alive for as long as its work runs, tells the
// work when it cannot, and leaves no key behind. Stages 6 to 8 share it.
//
// The lesson is in watchdog.go. cleanup.go releases after a failure, and
// deadline.go lets the caller leave on time.
package watchdog

import (
	"context"
	"errors"
	"time"

	"example.com/locklab/lock"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// Lease is one caller's hold on one key: Key holds Token until Start + TTL.
type Lease struct {
	Redis      redis.UniversalClient
	Key, Token string
	TTL        time.Duration
	// Start is when the command that last set the TTL was sent. Redis ran it
	// later, so the lease never ends sooner than we think.
	Start time.Time
	// Fence is the grant's fencing number, or 0 if there is none.
	Fence int64
}

func (l *Lease) end() time.Time      { return l.Start.Add(l.TTL) }
func (l *Lease) left() time.Duration { return time.Until(l.end()) }

// New is lock.New with a watchdog around the work. Every call gets a fresh
// Lease, which its Mutex acquires and releases.
func New(rdb redis.UniversalClient, ttl time.Duration, newMutex func(*Lease) lock.Mutex) lock.Func {
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		// Redis counts whole milliseconds.
		c := &call{lease: Lease{Redis: rdb, Key: key, Token: uuid.NewString(), TTL: ttl.Truncate(time.Millisecond)}}
		c.mutex = newMutex(&c.lease)
		c.deadline = deadlineOf(ctx, rdb)
		withLock := lock.New(ttl, func(string) lock.Mutex { return c })
		err := withLock(ctx, key, func(ctx context.Context) error {
			if c.lease.Fence != 0 {
				ctx = lock.WithFence(ctx, c.lease.Fence)
			}
			return c.watch(ctx, work)
		})
		if c.refused && errors.Is(err, context.DeadlineExceeded) {
			// A SET NX that go-redis resent is refused by its own key.
			_ = c.Unlock(context.WithoutCancel(ctx)) // there was no lock to lose
		}
		return err
	}
}

// A call is one use of the lock. It is a lock.Mutex around the stage's own.
type call struct {
	lease    Lease
	mutex    lock.Mutex
	deadline time.Time // see deadlineOf
	refused  bool      // the last try found the lock held
	lost     error     // why the watchdog stopped the work, if it did
}
