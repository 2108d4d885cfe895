package process

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.com/locklab/lock"
	"example.com/locklab/simulator/internal/observe"
	"github.com/redis/go-redis/v9"
)

// startCallers makes the lock, and starts a goroutine for each of its callers.
func (in *instance) startCallers(code Code, client *redis.Client) {
	defer in.recoverFailure()
	turn := func(ctx context.Context, n int) { in.noteError(n, code.Tasks[in.config.Task](ctx, client)) }
	if code.NewLock != nil {
		withLock := code.NewLock(client, in.config.TTL)
		turn = func(ctx context.Context, n int) { in.call(ctx, n, withLock) }
	}
	for n := range in.callers {
		go func() {
			growStack(0)
			in.update(func() { in.lineages[n] = startLineage() })
			time.Sleep(time.Duration(n)) // so that callers who are here already start in a fixed order
			for in.life.Err() == nil {
				select {
				case ctx := <-in.arrive[n]:
					func() {
						defer in.update(func() { in.callers[n].Returned = true })
						defer in.recoverFailure()
						turn(ctx, n)
					}()
				case <-in.life.Done():
				}
			}
		}()
	}
}

func (in *instance) beginTurn(n int) {
	ctx, cancel := context.WithCancel(in.life)
	in.update(func() { in.cancel[n], in.callers[n].Returned = cancel, false })
	in.arrive[n] <- ctx
}

// call is one turn of a worker. It calls the lock again when it gave up without the
// work, because a lock that keeps giving up is no better than one that waits for ever.
//
//go:noinline
func (in *instance) call(ctx context.Context, n int, withLock lock.Func) {
	if withLock == nil {
		in.update(func() { in.failure = errors.New("newLock returned nil") })
		return
	}
	caller, entered := &in.callers[n], false
	for again := true; again; {
		in.noteError(n, withLock(ctx, in.config.Key, func(ctx context.Context) error {
			in.update(func() { entered = true })
			return in.work(ctx, caller, in.endWork[n])
		}))
		in.update(func() {
			if again = !entered && ctx.Err() == nil; again && in.polling == nil {
				caller.Refusals++
			}
		})
		if again {
			select {
			case <-ctx.Done():
				return
			case <-time.After(lock.RetryInterval):
			}
		}
	}
}

func (in *instance) noteError(n int, err error) {
	text := ""
	if err != nil {
		text = cmp.Or(err.Error(), "an error with no text")
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.callers[n].Err = text
}

// work stands for the business logic. It lasts until the simulator ends it.
func (in *instance) work(ctx context.Context, caller *Caller, end <-chan Kind) error {
	fence, fenced := lock.Fence(ctx)
	in.update(func() {
		caller.Inside, caller.Entries, caller.Fence = true, caller.Entries+1, observe.Fence{Number: fence, Given: fenced}
	})
	defer in.update(func() { caller.Inside, caller.Warned, caller.Fence = false, false, observe.Fence{} })
	if in.config.Warn {
		defer context.AfterFunc(ctx, func() { in.update(func() { caller.Warned = caller.Inside }) })()
	}
	select {
	case <-in.life.Done():
		return errStopped
	case how := <-end:
		if how == Finish {
			return ctx.Err()
		}
	}
	if onCallersGoroutine() {
		in.update(func() { in.workPanicked = true })
		panic(errWorkPanicked)
	}
	return errWorkPanicked // on another goroutine, a panic would end the simulator too
}
