package pitfalls

import (
	"context"
	"time"

	"example.com/locklab/beyond/internal/sound"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// ScriptNoRollback takes the lock with a script that fails halfway, unless the
// TTL happens to be whole seconds.
//
// Mistake: EXPIRE refuses 0.3, and Redis does not undo the SET before it.
// Cure: pass whole milliseconds, and set the key and its TTL in one command.
func ScriptNoRollback(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return lock.New(ttl, func(key string) lock.Mutex {
		return scriptNoRollback{sound.New(rdb, key, ttl)}
	})
}

type scriptNoRollback struct{ sound.Mutex }

var acquireForSeconds = redis.NewScript(`
if redis.call("EXISTS", KEYS[1]) == 1 then
	return 0
end
redis.call("SET", KEYS[1], ARGV[1])
return redis.call("EXPIRE", KEYS[1], ARGV[2])`)

func (m scriptNoRollback) TryLock(ctx context.Context) (bool, error) {
	// The mistake: Seconds returns a fraction.
	return acquireForSeconds.Run(ctx, m.Redis, []string{m.Key}, m.Token, m.TTL.Seconds()).Bool()
}
