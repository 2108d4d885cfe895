package catalog

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/redis/go-redis/v9"
)

// ErrMiss means that the cache holds no usable entry.
var ErrMiss = errors.New("not in the cache")

// Redis is the part of a go-redis client that a Cache uses.
type Redis interface {
	Get(ctx context.Context, key string) *redis.StringCmd
	Set(ctx context.Context, key string, value any, ttl time.Duration) *redis.StatusCmd
}

// Cache keeps entries in Redis. Make one with NewCache, then change any field.
type Cache struct {
	// Prefix starts every key.
	Prefix string
	// TTL is the shortest life of a tree.
	TTL time.Duration
	// Spread is the most that is added to TTL, at random. 0 adds nothing.
	Spread time.Duration
	// AbsenceTTL is how long "no such shop" is remembered. 0 is not at all.
	AbsenceTTL time.Duration
	// Random draws from [0, n). It must be safe for concurrent use.
	Random func(n time.Duration) time.Duration

	rdb Redis
}

// NewCache returns a Cache that keeps a tree for 30 to 40 minutes, and an
// absence for one.
func NewCache(rdb Redis) Cache {
	return Cache{
		Prefix:     "catalog:",
		TTL:        30 * time.Minute,
		Spread:     10 * time.Minute,
		AbsenceTTL: time.Minute,
		Random:     rand.N[time.Duration],
		rdb:        rdb,
	}
}

// Get returns a shop's entry, or ErrMiss. A corrupt entry is a miss, so the next
// Put replaces it. A Redis that fails is not: that would send every request to
// the database.
func (c Cache) Get(ctx context.Context, shop string) (Entry, error) {
	data, err := c.rdb.Get(ctx, c.key(shop)).Bytes()
	if errors.Is(err, redis.Nil) || redis.HasErrorPrefix(err, "WRONGTYPE") {
		return Entry{}, ErrMiss
	}
	if err != nil {
		return Entry{}, fmt.Errorf("read the cache: %w", err)
	}
	entry, ok := decode(data)
	if !ok {
		return Entry{}, ErrMiss
	}
	return entry, nil
}

// Put stores a shop's entry, always with a TTL.
func (c Cache) Put(ctx context.Context, shop string, entry Entry) error {
	// go-redis turns a TTL of 0 or less into a key that never expires.
	if c.TTL < time.Millisecond || c.Spread < 0 || c.AbsenceTTL < 0 {
		return fmt.Errorf("cache TTL must be at least 1ms, Spread and AbsenceTTL at least 0: got %v, %v and %v",
			c.TTL, c.Spread, c.AbsenceTTL)
	}
	if entry.Absent && c.AbsenceTTL == 0 {
		return nil
	}
	data, err := encode(entry)
	if err == nil {
		err = c.rdb.Set(ctx, c.key(shop), data, c.lifetime(entry)).Err()
	}
	if err != nil {
		return fmt.Errorf("write the cache: %w", err)
	}
	return nil
}

func (c Cache) lifetime(entry Entry) time.Duration {
	switch {
	case entry.Absent:
		return c.AbsenceTTL // Brief, because the shop may open at any moment.
	case c.Spread == 0:
		return c.TTL
	default:
		return c.TTL + c.Random(c.Spread) // Drawn afresh for every entry.
	}
}

// LockKey names the lock that guards a shop's entry. Each shop has its own, so
// one slow query holds up no other shop.
func (c Cache) LockKey(shop string) string { return c.Prefix + "lock:" + shop }

func (c Cache) key(shop string) string { return c.Prefix + "tree:" + shop }
