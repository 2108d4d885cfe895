// Package redlock acquires one key on several independent servers, as Redis's page
// "Distributed Locks with Redis" describes. A majority of them makes the lock.
//
// Fixes: the lock outlives a minority of servers that are down.
// Still open: slow work and pauses, as in stage 5. And one server whose clock
// jumps, or that restarts empty, can grant the key twice.
package redlock

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"example.com/locklab/beyond/internal/sound"
	"example.com/locklab/lock"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

var errNoQuorum = errors.New("no majority of the servers answered")

// New returns the lock. Each client needs ContextTimeoutEnabled.
func New(servers []redis.UniversalClient, ttl time.Duration) lock.Func {
	return NewWithJitter(servers, ttl, lock.RetryInterval/2)
}

// NewWithJitter adds up to jitter to the time between two tries.
func NewWithJitter(servers []redis.UniversalClient, ttl, jitter time.Duration) lock.Func {
	return lock.New(ttl, func(key string) lock.Mutex {
		return mutex{servers, key, uuid.NewString(), ttl, jitter}
	})
}

type mutex struct {
	servers     []redis.UniversalClient
	key, token  string
	ttl, jitter time.Duration
}

func (m mutex) TryLock(ctx context.Context) (bool, error) {
	start := time.Now()
	granted, failed := m.ask(ctx, func(ctx context.Context, rdb redis.UniversalClient) (bool, error) {
		return rdb.SetNX(ctx, m.key, m.token, m.ttl).Result()
	})
	// The first key has been running out since start, perhaps on a faster clock.
	if drift := m.ttl / 100; m.isMajority(granted) && time.Since(start) < m.ttl-drift {
		return true, nil
	}
	_ = m.Unlock(context.WithoutCancel(ctx)) // a server that did not answer may have the key too
	if !m.isMajority(len(m.servers) - len(failed)) {
		return false, errors.Join(errNoQuorum, errors.Join(failed...))
	}
	time.Sleep(rand.N(max(m.jitter, 1))) // so that callers who split the vote do not meet again
	return false, nil
}

var release = sound.IfMine(`redis.call("DEL", KEYS[1])`)

func (m mutex) Unlock(ctx context.Context) error {
	released, failed := m.ask(ctx, func(ctx context.Context, rdb redis.UniversalClient) (bool, error) {
		return release.Eval(ctx, rdb, []string{m.key}, m.token).Bool()
	})
	switch {
	case m.isMajority(released):
		return nil
	case m.isMajority(released + len(failed)): // those may still have it
		return errors.Join(failed...)
	}
	return lock.ErrLost
}

// ask counts the servers that say yes. One that is down must use up little of the TTL.
func (m mutex) ask(ctx context.Context, send func(context.Context, redis.UniversalClient) (bool, error)) (yes int, failed []error) {
	for _, rdb := range m.servers {
		brief, cancel := context.WithTimeout(ctx, m.ttl/10)
		if agreed, err := send(brief, rdb); err != nil {
			failed = append(failed, err)
		} else if agreed {
			yes++
		}
		cancel()
	}
	return yes, failed
}

func (m mutex) isMajority(votes int) bool { return votes > len(m.servers)/2 }
