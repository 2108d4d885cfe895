package peers_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"net"
	"testing"
	"time"

	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/locktest"
	"github.com/alicebob/miniredis/v2"
	"github.com/bsm/redislock"
	redisv8 "github.com/go-redis/redis/v8"
	redigo "github.com/gomodule/redigo/redis"
	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type (
	dialer = func(ctx context.Context, network, address string) (net.Conn, error)
	// send runs one command on some client. A nil reply is no error.
	send = func(ctx context.Context, args ...string) (replied bool, err error)
)

func anys(args []string) (all []any) {
	for _, arg := range args {
		all = append(all, arg)
	}
	return all
}

var clients = map[string]func(dial dialer, address string) send{
	"redigo": func(dial dialer, address string) send {
		pool := &redigo.Pool{MaxIdle: 1, Dial: func() (redigo.Conn, error) { return redigo.Dial("tcp", address, redigo.DialContextFunc(dial)) }}
		return func(_ context.Context, args ...string) (bool, error) {
			conn := pool.Get()
			reply, err := conn.Do(args[0], anys(args[1:])...)
			return reply != nil && err == nil, errors.Join(err, conn.Close())
		}
	},
	"go-redis v8": func(dial dialer, address string) send {
		client := redisv8.NewClient(&redisv8.Options{Addr: address, Dialer: dial, IdleTimeout: -1})
		return func(ctx context.Context, args ...string) (bool, error) {
			err := client.Do(ctx, anys(args)...).Err()
			if errors.Is(err, redisv8.Nil) {
				return false, nil
			}
			return err == nil, err
		}
	},
	"rueidis": func(dial dialer, address string) send {
		client, dialErr := rueidis.NewClient(rueidis.ClientOption{
			InitAddress: []string{address}, ForceSingleClient: true, DisableCache: true, DisableAutoPipelining: true, Dialer: net.Dialer{KeepAlive: -1},
			DialCtxFn: func(ctx context.Context, address string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
				return dial(ctx, "tcp", address)
			},
		})
		return func(ctx context.Context, args ...string) (bool, error) {
			if dialErr != nil {
				return false, dialErr
			}
			err := client.Do(ctx, client.B().Arbitrary(args[0]).Args(args[1:]...).Build()).Error()
			if rueidis.IsRedisNil(err) {
				return false, nil
			}
			return err == nil, err
		}
	},
}

// lockOn is stage 5, or stage 3 if it deletes blindly.
func lockOn(do send, blindly bool) lock.Func {
	return func(ctx context.Context, key string, work func(context.Context) error) (err error) {
		token, detached := rand.Text(), context.WithoutCancel(ctx)
		if acquired, err := do(detached, "SET", key, token, "NX", "PX", "300"); !acquired {
			return errors.Join(lock.ErrNotAcquired, err)
		}
		release := []string{"EVAL", `return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("DEL", KEYS[1])`, "1", key, token}
		if blindly {
			release = []string{"DEL", key}
		}
		defer func() {
			_, releaseErr := do(detached, release...)
			err = errors.Join(err, releaseErr)
		}()
		return work(ctx)
	}
}

func TestOtherClients(t *testing.T) {
	for name, connect := range clients {
		t.Run(name, func(t *testing.T) {
			for _, blindly := range []bool{false, true} {
				verdict, err := locktest.Judge(t.Context(), func(rdb redis.UniversalClient, _ time.Duration) lock.Func {
					options := rdb.(*redis.Client).Options()
					return lockOn(connect(options.Dialer, options.Addr), blindly)
				})
				require.NoError(t, err)
				if !blindly {
					assert.Empty(t, verdict.Failures)
				} else if assert.NotEmpty(t, verdict.Failures) {
					assert.Equal(t, simulator.ForeignUnlock, verdict.Failures[0].Property)
				}
			}

			running, stopped := miniredis.RunT(t), miniredis.RunT(t)
			addresses := []string{running.Addr(), stopped.Addr()}
			stopped.Close()
			for _, address := range addresses {
				_, err := locktest.Judge(t.Context(), func(redis.UniversalClient, time.Duration) lock.Func {
					return lockOn(connect((&net.Dialer{}).DialContext, address), false)
				})
				assert.ErrorContains(t, err, "sent nothing through the client that it was given")
			}
		})
	}
}

// The watchdog that redislock's README describes: a lease of 30 s, renewed by a
// ticker, and the work is cancelled at the first renewal that fails.
func redislockWithAWatchdog(rdb redis.UniversalClient, _ time.Duration) lock.Func {
	const lease = 30 * time.Second
	return func(ctx context.Context, key string, work func(context.Context) error) (err error) {
		held, err := redislock.Obtain(ctx, rdb, key, lease, nil)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, held.Release(context.Background())) }()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			defer stop()
			for renewals := time.Tick(lease / 3); ctx.Err() == nil; {
				select {
				case <-ctx.Done():
				case <-renewals:
					if held.Refresh(ctx, lease, nil) != nil {
						return
					}
				}
			}
		}()
		return work(ctx)
	}
}

func TestAWatchdogAroundRedislock(t *testing.T) {
	verdict, err := locktest.Judge(t.Context(), redislockWithAWatchdog)
	require.NoError(t, err)
	assert.Contains(t, verdict.String(), "Failed: overlap under slow, error.")
	assert.Equal(t, 30*time.Second, verdict.Bounds.TTL)
}
