package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// A session holds the connections of one timed run, and counts their commands.
type session struct {
	addr    string
	admin   *redis.Client
	closers []func()
	sets    atomic.Int64
}

func newSession(addr string) *session {
	s := &session{addr: addr}
	s.admin = s.newClient()
	return s
}

// newClient gives each client connections of its own, as a process would have.
func (s *session) newClient() *redis.Client { return s.newClientWith(redis.Options{}) }

func (s *session) newClientWith(options redis.Options) *redis.Client {
	options.Addr = s.addr
	client := redis.NewClient(&options)
	client.AddHook(setCounter{&s.sets})
	s.closers = append(s.closers, func() { _ = client.Close() })
	return client
}

func (s *session) close() {
	for _, closer := range s.closers {
		closer()
	}
}

// usage is what the locks have asked of Redis.
type usage struct{ commands, cpuSeconds float64 }

// usage returns the totals so far. Redis's statistics cannot tell a client's
// SET from a script's, so the clients count those.
func (s *session) usage(ctx context.Context) (usage, error) {
	info, err := s.admin.InfoMap(ctx, "all").Result()
	number := func(text string) float64 {
		n, parseErr := strconv.ParseFloat(text, 64)
		err = cmp.Or(err, parseErr)
		return n
	}
	total := usage{float64(s.sets.Load()), number(info["CPU"]["used_cpu_user"]) + number(info["CPU"]["used_cpu_sys"])}
	for _, name := range []string{"eval", "evalsha", "subscribe"} {
		if stat, used := info["Commandstats"]["cmdstat_"+name]; used {
			calls, _, _ := strings.Cut(strings.TrimPrefix(stat, "calls="), ",")
			total.commands += number(calls)
		}
	}
	if err != nil {
		return usage{}, fmt.Errorf("read Redis's statistics: %w", err)
	}
	return total, nil
}

type setCounter struct{ sets *atomic.Int64 }

func (c setCounter) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() == "set" {
			c.sets.Add(1)
		}
		return next(ctx, cmd)
	}
}

func (setCounter) DialHook(next redis.DialHook) redis.DialHook { return next }

func (setCounter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}
