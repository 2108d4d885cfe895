package main

import (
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
func (s *session) newClient() *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: s.addr})
	client.AddHook(setCounter{&s.sets})
	s.closers = append(s.closers, func() { _ = client.Close() })
	return client
}

func (s *session) close() {
	for _, closer := range s.closers {
		closer()
	}
}

// commands counts what the locks have sent so far. Redis's statistics cannot
// tell a client's SET from a script's, so the clients count those.
func (s *session) commands(ctx context.Context) (int64, error) {
	info, err := s.admin.InfoMap(ctx, "commandstats").Result()
	if err != nil {
		return 0, fmt.Errorf("count commands: %w", err)
	}
	total := s.sets.Load()
	for _, name := range []string{"eval", "evalsha", "subscribe"} {
		stat, used := info["Commandstats"]["cmdstat_"+name]
		if !used {
			continue
		}
		field, _, _ := strings.Cut(stat, ",")
		calls, err := strconv.ParseInt(strings.TrimPrefix(field, "calls="), 10, 64)
		if err != nil {
			return 0, fmt.Errorf("count commands: %w", err)
		}
		total += calls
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
