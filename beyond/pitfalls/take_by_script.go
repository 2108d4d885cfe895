package pitfalls

import (
	"context"
	"time"

	"example.com/locklab/beyond/internal/sound"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// TakeByScript is no mistake. It is stage 5 with EXISTS, SET and PEXPIRE in one
// script in place of SET NX with a TTL, and it gets the same verdicts: Redis
// runs nothing between the three, and no crash of a worker can come between them.
func TakeByScript(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return lock.New(ttl, func(key string) lock.Mutex {
		return takeByScript{sound.New(rdb, key, ttl)}
	})
}

type takeByScript struct{ sound.Mutex }

var acquireForMilliseconds = redis.NewScript(`
if redis.call("EXISTS", KEYS[1]) == 1 then
	return 0
end
redis.call("SET", KEYS[1], ARGV[1])
return redis.call("PEXPIRE", KEYS[1], ARGV[2])`)

func (m takeByScript) TryLock(ctx context.Context) (bool, error) {
	return acquireForMilliseconds.Run(ctx, m.Redis, []string{m.Key}, m.Token, m.TTL.Milliseconds()).Bool()
}
