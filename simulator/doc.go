// Package simulator runs the real code of a Redis lock under faults, on a
// virtual clock, and reports what breaks. It knows no stage, key or script.
//
// [Explore] tries every order and every place for a fault within [Bounds].
// [Replay] runs one schedule, and [Compare] plays its story on a second lock.
// [Stress] runs many workers under random faults.
//
// docs/3-reference/simulator.md says what a verdict means. README.md, in this folder, is a guide to the source.
package simulator

import (
	"time"

	"example.com/locklab/lock"
	"example.com/locklab/simulator/internal/process"
	"github.com/redis/go-redis/v9"
)

// NewLock makes a lock. The simulator calls it once for each run of a simulated
// process, from many goroutines. Locks from separate calls must share nothing but Redis.
type NewLock = func(rdb redis.UniversalClient, ttl time.Duration) lock.Func

// OnServers makes a NewLock of a lock that needs several independent servers, as Redlock
// does. It gets a client for each: usually so many, unless Bounds or a schedule say otherwise.
// The result works only in the simulator.
func OnServers(usually int, newLock func(servers []redis.UniversalClient, ttl time.Duration) lock.Func) NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return newLock(process.Clients(rdb, usually), ttl)
	}
}
