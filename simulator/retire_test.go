package simulator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lingerer is stage 5 with a subscription after the call. If something stirs that, the
// second worker to have come deletes the lock. Nothing but its history tells it from the first.
type lingerer struct {
	channel string // a token if empty
	onStart string // a script that gets the worker's channel, and returns a text
	onEntry string // a script that gets that text
	tires   bool   // a time-out stirs it too
	fault   Fault
}

func (l lingerer) New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	withLock := stages["stage5"](rdb, ttl)
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		channel := cmp.Or(l.channel, rand.Text())
		second := rdb.Incr(ctx, "visits").Val() == 2
		text, _ := rdb.Eval(ctx, cmp.Or(l.onStart, "return"), nil, channel).Text()
		linger := func() {
			sub := rdb.Subscribe(ctx, channel)
			_, _ = sub.Receive(ctx) // its confirmation
			if _, err := sub.ReceiveTimeout(ctx, ttl/2); second && (l.tires || !errors.Is(err, os.ErrDeadlineExceeded)) {
				rdb.Del(ctx, key)
			}
			_ = sub.Close()
		}
		defer func() { go linger() }()
		return withLock(ctx, key, func(ctx context.Context) error {
			rdb.Eval(ctx, cmp.Or(l.onEntry, "return"), nil, text)
			return work(ctx)
		})
	}
}

func TestAFinishedProcessKeepsItsHistoryWhileItCanStillAct(t *testing.T) {
	const secondPublishes = `if redis.call("INCR", "entries") == 2 then redis.call("PUBLISH", ARGV[1], 1) end`
	for name, l := range map[string]lingerer{
		"a channel that all know": {channel: "news", onStart: "return ARGV[1]", onEntry: secondPublishes},
		"a channel in a key": {
			onStart: `redis.call("RPUSH", "names", ARGV[1])`,
			onEntry: `if redis.call("INCR", "entries") == 2 then for _, name in ipairs(redis.call("LRANGE", "names", 0, -1)) do redis.call("PUBLISH", name, 1) end end`,
		},
		"a channel that the other has read": {
			onStart: `local other = redis.call("GETDEL", "name") if not other then redis.call("SET", "name", ARGV[1]) end return other`,
			onEntry: secondPublishes,
		},
		"a failover": {fault: Failover},
		"a time-out": {tires: true, fault: Slow},
		"nothing":    {fault: Slow},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, err := Explore(t.Context(), l.New, Bounds{Workers: 2, MaxFaults: 1, Faults: []Fault{cmp.Or(l.fault, None)}, Layout: Apart})
			require.NoError(t, err)
			assert.Equal(t, name != "nothing", slices.Contains(report.Broken(), ForeignUnlock))
		})
	}
}
