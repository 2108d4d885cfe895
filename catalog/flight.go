package catalog

import (
	"context"
	"sync"
	"time"
)

// flights lets the requests of one server share a refill, so that a thousand
// waiters put the load of one on Redis. Unlike x/sync/singleflight, it lets
// another request take over from one that is cancelled, panics or hangs.
type flights struct{ byShop sync.Map }

// A flight is one request's refill.
type flight struct {
	over   chan struct{}
	result *result // nil if another request must take over
}

type result struct {
	entry Entry
	err   error
}

// takeOverAfter is how long others follow one request. Its query may hang, and
// then somebody has to be waiting for the lock when that expires.
const takeOverAfter = time.Second

// share calls refill, or waits for the result of a call that is under way.
func (f *flights) share(ctx context.Context, shop string, refill refillFunc) (Entry, error) {
	mine := &flight{over: make(chan struct{})}
	for sawFailure := false; ; {
		found, following := f.byShop.LoadOrStore(shop, mine)
		if !following {
			return f.lead(ctx, shop, mine, refill)
		}
		other := found.(*flight)
		select {
		case <-ctx.Done():
			return Entry{}, ctx.Err()
		case <-other.over:
		}
		switch r := other.result; {
		case r == nil:
		case r.err == nil || sawFailure:
			return r.entry.clone(), r.err
		default:
			sawFailure = true // One failure may be bad luck, and must not fail a crowd.
		}
	}
}

type refillFunc func(ctx context.Context, shop string) (Entry, error)

func (f *flights) lead(ctx context.Context, shop string, mine *flight, refill refillFunc) (Entry, error) {
	stepDown := func() {
		if f.byShop.CompareAndDelete(shop, mine) {
			close(mine.over)
		}
	}
	defer stepDown()
	defer time.AfterFunc(takeOverAfter, stepDown).Stop()

	entry, err := refill(ctx, shop)
	if err != nil && ended(ctx) {
		return entry, err // That failure is this request's own.
	}
	// The followers get the result, whoever leads them by now.
	if found, ok := f.byShop.LoadAndDelete(shop); ok {
		current := found.(*flight)
		current.result = &result{entry.clone(), err}
		close(current.over)
	}
	return entry, err
}

// ended also reads the clock, because a socket can time out just before its context does.
func ended(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && !time.Now().Before(deadline)
}
