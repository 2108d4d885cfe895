// Package catalog is the business that the lock protects: a shop's category
// tree, expensive to load and so cached in Redis as JSON. On a miss, one request
// among all servers asks the database, and the others wait for its answer.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/locklab/lock"
)

// Category is a node of a three-level tree, as in Home > Kitchen > Kettles.
type Category struct {
	ID       int64      `json:"id"`
	Name     string     `json:"name"`
	Children []Category `json:"children,omitempty"`
}

// ErrNotFound means that there is no such shop. It is an answer, not a failure.
var ErrNotFound = errors.New("no such shop")

// Query loads a shop's tree from the database, or returns ErrNotFound.
type Query func(ctx context.Context, shop string) ([]Category, error)

// Catalog is one server's way to the trees. It is safe for concurrent use.
type Catalog struct {
	cache    Cache
	withLock lock.Func
	query    Query
	flights  flights
}

// New returns a Catalog that holds a lock for the shop while it refills the cache.
func New(cache Cache, withLock lock.Func, query Query) *Catalog {
	return &Catalog{cache: cache, withLock: withLock, query: query}
}

// Tree returns a shop's categories, or ErrNotFound.
func (c *Catalog) Tree(ctx context.Context, shop string) ([]Category, error) {
	entry, err := c.cache.Get(ctx, shop)
	if errors.Is(err, ErrMiss) {
		entry, err = c.flights.share(ctx, shop, c.refillLocked)
	}
	if err != nil {
		return nil, fmt.Errorf("catalogue of %q: %w", shop, err)
	}
	if entry.Absent {
		return nil, ErrNotFound
	}
	return entry.Tree, nil
}

// refillLocked waits for the lock or for the entry, whichever comes first.
func (c *Catalog) refillLocked(ctx context.Context, shop string) (Entry, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stored := make(chan Entry, 1)
	go func() {
		if entry, ok := c.awaitEntry(ctx, shop); ok {
			stored <- entry
			stop() // The answer is here, so the lock is no longer needed.
		}
	}()

	var entry Entry
	var refilled bool
	err := c.withLock(ctx, c.cache.LockKey(shop), func(ctx context.Context) (err error) {
		entry, err = c.refill(ctx, shop)
		refilled = err == nil
		return err
	})
	switch {
	case len(stored) > 0:
		return <-stored, nil
	case refilled && errors.Is(err, lock.ErrLost):
		// A lock that ran out cost at most another query: this answer is still good.
		// Code that sells stock could not say that.
		return entry, nil
	}
	return entry, err
}

// awaitEntry looks at the cache as often as a waiter tries the lock, until ctx ends.
func (c *Catalog) awaitEntry(ctx context.Context, shop string) (entry Entry, ok bool) {
	for looks := time.Tick(lock.RetryInterval); ; {
		select {
		case <-ctx.Done():
			return Entry{}, false
		case <-looks:
		}
		// If Redis fails, the lock reports that.
		if entry, err := c.cache.Get(ctx, shop); err == nil {
			return entry, true
		}
	}
}

// refill runs while the lock is held.
func (c *Catalog) refill(ctx context.Context, shop string) (Entry, error) {
	// Look again: the holder before us may have filled the cache while we waited.
	entry, err := c.cache.Get(ctx, shop)
	if !errors.Is(err, ErrMiss) {
		return entry, err
	}
	tree, err := c.query(ctx, shop)
	switch {
	case errors.Is(err, ErrNotFound):
		entry = Entry{Absent: true}
	case err != nil:
		return Entry{}, fmt.Errorf("query: %w", err) // A failure is never cached.
	default:
		entry = Entry{Tree: tree}
	}
	// Store before the release, so that the next holder's second look finds it.
	return entry, c.cache.Put(ctx, shop, entry)
}
