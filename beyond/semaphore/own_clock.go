package semaphore

import (
	"strconv"
	"time"

	"example.com/locklab/beyond/internal/scripted"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// OwnClock is flawed on purpose: each caller tells Redis what time it is.
//
// Mistake: a caller whose clock is ahead removes permits that have not ended.
// Fix: ask Redis for the time, in the script.
func OwnClock(rdb redis.UniversalClient, permits int, ttl time.Duration) lock.Func {
	return scripted.Scripts{Acquire: acquireAt, Release: release}.Lock(rdb, ttl, permits, callersClock{})
}

var acquireAt = redis.NewScript(`
local now = tonumber(ARGV[4]) -- the mistake` + acquirePermit)

// callersClock is an argument that go-redis reads anew for each command.
type callersClock struct{}

func (callersClock) MarshalBinary() ([]byte, error) {
	return strconv.AppendInt(nil, time.Now().UnixMilli(), 10), nil
}
