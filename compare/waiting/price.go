package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/locklab/beyond/stage6_watchdog"
	"example.com/locklab/beyond/stage7_fencing"
	"example.com/locklab/beyond/stage8_queue"
	"example.com/locklab/compare/internal/markdown"
	"example.com/locklab/lock"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
)

// priceSettings are a lone client, and a crowd that keeps the processor busy.
func priceSettings() []setting { return []setting{{clients: 1, keys: 1}, {clients: 64, keys: 8}} }

// guarantees returns the fastest peer, and then locks that each add one guarantee to the last.
func guarantees(ttl time.Duration) []contender {
	stage := func(name string, newLock func(redis.UniversalClient, time.Duration) lock.Func, options redis.Options) contender {
		return contender{name, func(s *session) (lock.Func, error) { return newLock(s.newClientWith(options), ttl), nil }}
	}
	return []contender{
		withRedislock(ttl, lock.RetryInterval),
		stage("stage 5", stage5_lua.New, redis.Options{}),
		stage("+ watchdog (stage 6)", stage6_watchdog.New, redis.Options{}),
		{"+ fencing number", func(s *session) (lock.Func, error) { return stage7_fencing.New(noReceipts{s.newClient()}, ttl), nil }},
		stage("+ receipt (stage 7)", stage7_fencing.New, redis.Options{}),
		stage("+ line (stage 8)", stage8_queue.New, redis.Options{}),
		stage("+ deadline", stage8_queue.New, redis.Options{ContextTimeoutEnabled: true}),
	}
}

// noReceipts sends stage 7's release with the fencing number 0, for which its script writes no receipt.
type noReceipts struct{ *redis.Client }

func (c noReceipts) EvalSha(ctx context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	if strings.HasSuffix(keys[len(keys)-1], ":receipts") {
		args = []any{args[0], 0}
	}
	return c.Client.EvalSha(ctx, sha, keys, args...)
}

// prices shows, for races of the guarantees, what each adds to a turn.
func prices(races []race) string {
	var tables []string
	for _, r := range races {
		t := markdown.Table("lock", "µs a turn", "added", "Redis's processor, µs", "× the peer's rate", "fairness")
		for i, o := range r.outcomes {
			added := ""
			if i > 1 { // the peer and stage 5 build on nothing
				added = fmt.Sprintf("%+.0f", 1e6/o.Rate-1e6/r.outcomes[i-1].Rate)
			}
			t.Row(o.name, decimal(1e6/o.Rate, 0), added, decimal(o.cpuSeconds*1e6, 0),
				ratio(o.Rate, r.outcomes[0].Rate), decimal(o.Fairness(), 2))
		}
		tables = append(tables, fmt.Sprintf("%v:\n\n%s\n", r.setting, t))
	}
	return strings.Join(tables, "\n")
}
