// Package stage8_queue serves waiters first come, first served, by hand-off.
//
// A caller who finds the lock held joins a line in Redis. A release does not
// free the lock: it gives it to the first in line, and publishes the news. So a
// turn costs two commands, and nobody can push in.
//
// A place in the line is a lease too. Its owner asks again every two thirds of
// the TTL, which renews the place, recovers a missed wake-up, and moves the line
// on after a dead holder. The places of dead waiters all expire within one TTL.
// A waiter rides out a Redis outage for as long as its place lasts.
// The scripts are in scripts.go, and the subscription is in inbox.go.
//
// Fixes: no waiter starves, and the lock does not stand idle between two polls.
// Still open: two holders can overlap, so the resource must check lock.Fence.
// A waiter that dies can hold up the line, as a holder that dies does.
package stage8_queue

import (
	"context"
	"errors"
	"time"

	"example.com/locklab/beyond/internal/fencing"
	"example.com/locklab/beyond/internal/watchdog"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// New returns the lock of this stage. All locks on one client share one
// subscription, which opens when a caller has to wait and closes when idle.
func New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return fencing.New(rdb, ttl, func(lease *watchdog.Lease, keys fencing.Keys) lock.Mutex {
		return &mutex{lease, keys, lease.Token}
	})
}

type mutex struct {
	*watchdog.Lease
	fencing.Keys
	id string
}

// TryLock waits in line for its turn. After an error, Unlock leaves the line.
func (m *mutex) TryLock(ctx context.Context) (bool, error) {
	waiter := newWaiter(m.Redis, m.Key, m.id)
	defer waiter.leave()
	m.Token = waiter.address
	ask := func() *redis.Cmd {
		return acquire.Run(ctx, m.Redis, []string{m.Key, m.Counter, m.Line, m.Places}, m.Token, m.TTL.Milliseconds())
	}

	var ticket ticket
	for ctx.Err() == nil {
		sent := time.Now()
		next, err := parseTicket(fencing.WaitOutMigration(ctx, ask))
		switch inLine := ticket.askAgain > 0 && time.Since(m.Start) < m.TTL; {
		case err == nil:
			ticket, m.Start = next, sent
		case inLine && !errors.Is(err, redis.ErrClosed):
			// Redis may come back with our place, which would then hold up the line.
			ticket.askAgain = lock.RetryInterval
		default:
			return false, err
		}
		if ticket.granted {
			m.Fence = ticket.newest
			return true, nil
		}
		// A hand-off no newer than the ticket is old news: that grant has run out.
		if fence := waiter.wait(ctx, min(ticket.askAgain, m.TTL-m.TTL/3)); fence > ticket.newest {
			m.Fence = fence
			return true, nil
		}
	}
	return false, ctx.Err()
}

func (m *mutex) Unlock(ctx context.Context) error {
	return fencing.Release(ctx, release, m.Lease, m.Key, m.Counter, m.Line, m.Places, m.Receipts)
}
