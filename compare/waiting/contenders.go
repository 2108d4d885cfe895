package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"example.com/locklab/beyond/stage8_queue"
	"example.com/locklab/compare/peers"
	"example.com/locklab/lock"
	"github.com/bsm/redislock"
	"github.com/go-redsync/redsync/v4"
	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
)

// A contender is one library at one setting.
type contender struct {
	name string
	// open makes the lock of one client.
	open func(*session) (lock.Func, error)
}

// The list that contenders returns, and that of their outcomes, starts with these.
const (
	limit = iota
	ours
	firstPeer
)

func contenders(ttl time.Duration, retries []time.Duration) []contender {
	mutexes := new(localMutexes)
	all := []contender{
		limit: {"sync.Mutex", func(*session) (lock.Func, error) { return mutexes.withLock, nil }},
		ours:  {"stage 8", func(s *session) (lock.Func, error) { return stage8_queue.New(s.newClient(), ttl), nil }},
	}

	withRedsync := func(setting string, options ...redsync.Option) contender {
		return contender{"redsync " + setting, func(s *session) (lock.Func, error) {
			return peers.Redsync(s.newClient(), ttl, peers.Detached, options...), nil
		}}
	}
	all = append(all, withRedsync("default"))
	for _, retry := range retries {
		// Its 32 tries by default would be used up in a moment.
		all = append(all, withRedsync(retry.String(), redsync.WithRetryDelay(retry), redsync.WithTries(1<<30)))
	}

	// redislock has no default retry; 100ms is what its first example of retries uses.
	for _, retry := range append([]time.Duration{100 * time.Millisecond}, retries...) {
		all = append(all, withRedislock(ttl, retry))
	}

	return append(all,
		withRueidislock("default", rueidislock.LockerOption{KeyValidity: ttl}),
		withRueidislock("tuned", rueidislock.LockerOption{KeyValidity: ttl, KeyMajority: 1, NoLoopTracking: true}))
}

func withRedislock(ttl, retry time.Duration) contender {
	return contender{"redislock " + retry.String(), func(s *session) (lock.Func, error) {
		return peers.Redislock(s.newClient(), ttl, peers.Detached, &redislock.Options{RetryStrategy: redislock.LinearBackoff(retry)}), nil
	}}
}

func withRueidislock(setting string, option rueidislock.LockerOption) contender {
	return contender{"rueidislock " + setting, func(s *session) (lock.Func, error) {
		option.ClientOption = rueidis.ClientOption{InitAddress: []string{s.addr}, ForceSingleClient: true}
		locker, err := rueidislock.NewLocker(option)
		if err != nil {
			return nil, fmt.Errorf("connect rueidislock: %w", err)
		}
		s.closers = append(s.closers, locker.Close)
		return peers.Rueidislock(locker), nil
	}}
}

// localMutexes is the limit: a lock with no network in its way.
type localMutexes struct{ byKey sync.Map }

func (l *localMutexes) withLock(ctx context.Context, key string, work func(context.Context) error) error {
	stored, ok := l.byKey.Load(key)
	if !ok {
		stored, _ = l.byKey.LoadOrStore(key, new(sync.Mutex))
	}
	mutex := stored.(*sync.Mutex)
	mutex.Lock()
	defer mutex.Unlock()
	return work(ctx)
}
