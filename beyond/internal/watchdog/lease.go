// Package watchdog keeps a lock alive for as long as its work runs, and tells
// the work when it cannot. Stages 6 to 8 share it.
package watchdog

import (
	"context"
	"sync"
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

// New is lock.New with a watchdog around the work. Every call gets a fresh
// Lease, which its Mutex takes and releases.
func New(rdb redis.UniversalClient, ttl time.Duration, newMutex func(*Lease) lock.Mutex) lock.Func {
	alarms := sync.Pool{New: func() any { return new(alarm) }}
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		// Redis counts whole milliseconds.
		lease := &Lease{Redis: rdb, Key: key, Token: uuid.NewString(), TTL: ttl.Truncate(time.Millisecond)}
		withLock := lock.New(ttl, func(string) lock.Mutex { return timed{newMutex(lease), lease} })
		return withLock(ctx, key, func(ctx context.Context) error {
			if lease.Fence != 0 {
				ctx = lock.WithFence(ctx, lease.Fence)
			}
			dog := alarms.Get().(*alarm)
			defer alarms.Put(dog)
			return lease.watch(ctx, dog, work)
		})
	}
}

// timed is a Mutex that notes when its lease starts.
type timed struct {
	lock.Mutex
	lease *Lease
}

func (t timed) TryLock(ctx context.Context) (bool, error) {
	t.lease.Start = time.Now()
	taken, err := t.Mutex.TryLock(ctx)
	if !taken || err != nil || t.lease.left() >= t.lease.TTL/3 {
		return taken, err
	}
	// The good news was slow to arrive, and may no longer be true.
	held, err := t.lease.renew(ctx)
	if !held {
		t.lease.Fence = 0
	}
	return held || err != nil, err
}

func (l *Lease) left() time.Duration { return l.TTL - time.Since(l.Start) }

// Without the comparison, a late renewal would prolong the next holder's lock.
var renew = redis.NewScript(`
if redis.call("GET", KEYS[1]) == ARGV[1] then
	return redis.call("PEXPIRE", KEYS[1], ARGV[2])
end
return 0`)

func (l *Lease) renew(ctx context.Context) (held bool, err error) {
	sent := time.Now()
	held, err = renew.Run(ctx, l.Redis, []string{l.Key}, l.Token, l.TTL.Milliseconds()).Bool()
	if held {
		l.Start = sent
	}
	return held, err
}
