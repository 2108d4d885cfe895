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
func (f *flights) share(ctx context.Context, shop string, refill func(context.Context, string) (Entry, error)) (Entry, error) {
	mine := &flight{over: make(chan struct{})}
	for {
		found, following := f.byShop.LoadOrStore(shop, mine)
		if !following {
			break
		}
		other := found.(*flight)
		select {
		case <-ctx.Done():
			return Entry{}, ctx.Err()
		case <-other.over:
		}
		if r := other.result; r != nil {
			return r.entry.clone(), r.err
		}
	}

	end := func(r *result) {
		if f.byShop.CompareAndDelete(shop, mine) {
			mine.result = r
			close(mine.over)
		}
	}
	defer end(nil)
	defer time.AfterFunc(takeOverAfter, func() { end(nil) }).Stop()
	entry, err := refill(ctx, shop)
	if err == nil || !ended(ctx) {
		end(&result{entry.clone(), err})
	}
	return entry, err
}

// ended also reads the clock, because a socket can time out just before its context does.
func ended(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && !time.Now().Before(deadline)
}
