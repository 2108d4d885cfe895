package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"net"
	"runtime"
	"slices"
	"sync"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// instance is one running copy of a process: a go-redis client, a lock value,
// and the goroutines that call it. It lives inside a bubble.
type instance struct {
	config  Config
	traced  bool // record the source of each command
	changed chan struct{}
	client  *redis.Client
	cancel  [MaxCallers]context.CancelFunc
	endWork [MaxCallers]chan Kind
	stopped chan struct{}

	mu           sync.Mutex
	conns        []*conn
	callers      [MaxCallers]Caller
	lineages     [MaxCallers]lineage // nil with one caller
	failure      error
	workPanicked bool
	lateCommands int
}

var (
	errWorkPanicked = errors.New("the work panicked")
	errStopped      = errors.New("the simulation is over")
)

func startInstance(config Config, traced bool, changed chan struct{}) *instance {
	in := &instance{config: config, traced: traced, changed: changed, stopped: make(chan struct{})}
	in.client = redis.NewClient(&redis.Options{
		Addr:    "127.0.0.1:0", // never dialled, but go-redis would look up a name, which crashes a bubble
		Dialer:  in.dial,
		Limiter: in,
		// go-redis resends as in production, but without its random back-off.
		MinRetryBackoff: time.Nanosecond,
		MaxRetryBackoff: time.Nanosecond,
		// The rest makes a client cheap, and the same on every machine.
		PoolSize:                 16,
		PipelinePoolSize:         -1,
		ReadBufferSize:           1024,
		WriteBufferSize:          1024,
		DisableIdentity:          true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
	in.client.AddHook(new(replacements))
	var contexts [MaxCallers]context.Context
	for n := range config.Callers {
		contexts[n], in.cancel[n] = context.WithCancel(context.Background())
		in.endWork[n] = make(chan Kind)
	}
	go func() {
		defer in.recoverFailure()
		withLock := config.NewLock(in.client, config.TTL)
		if config.Callers > 1 {
			go func() {
				in.update(func() { in.lineages[1] = startLineage() })
				time.Sleep(time.Nanosecond) // so that the two callers start in a fixed order
				in.call(contexts[1], 1, withLock)
			}()
			in.update(func() { in.lineages[0] = startLineage() })
		}
		in.call(contexts[0], 0, withLock)
	}()
	return in
}

// call is a worker. It calls the lock again when it gave up without the work,
// because a lock that keeps giving up is no better than one that waits for ever.
//
//go:noinline
func (in *instance) call(ctx context.Context, n int, withLock lock.Func) {
	caller := &in.callers[n]
	defer in.update(func() { caller.Returned = true })
	defer in.recoverFailure()
	if withLock == nil {
		in.update(func() { in.failure = errors.New("newLock returned nil") })
		return
	}
	for {
		err := withLock(ctx, in.config.Key, func(ctx context.Context) error { return in.work(ctx, n) })
		again := false
		in.update(func() {
			caller.Err = ""
			if err != nil {
				caller.Err = err.Error()
			}
			if again = !caller.Worked && ctx.Err() == nil; again {
				caller.Refusals++
			}
		})
		if !again {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(lock.RetryInterval):
		}
	}
}

// work stands for the business logic. It lasts until the simulator ends it.
func (in *instance) work(ctx context.Context, n int) error {
	caller := &in.callers[n]
	fence, fenced := lock.Fence(ctx)
	in.update(func() { caller.Inside, caller.Worked, caller.Fence, caller.Fenced = true, true, fence, fenced })
	defer in.update(func() { caller.Inside, caller.Fence, caller.Fenced = false, 0, false })
	select {
	case <-in.stopped:
		return errStopped
	case how := <-in.endWork[n]:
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

func (in *instance) recoverFailure() {
	cause := recover()
	if cause == nil {
		return
	}
	source := sourceOf(currentStack())
	in.update(func() {
		if !in.workPanicked { // a lock may pass the work's panic on in any form
			in.failure = fmt.Errorf("the lock panicked at %v: %v", source, cause)
		}
	})
}

func (in *instance) update(change func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	change()
	signal(in.changed)
}

func (in *instance) dial(context.Context, string, string) (net.Conn, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	c := &conn{instance: in, wake: make(chan struct{}, 1)}
	in.conns = append(slices.DeleteFunc(in.conns, func(c *conn) bool { return c.closed }), c)
	return c, nil
}

// currentCaller returns the caller that started this goroutine. One that neither
// started, such as a time.AfterFunc, is taken to serve whoever is in the work.
func (in *instance) currentCaller() int {
	if n := slices.Index(in.lineages[:], currentLineage()); n >= 0 {
		return n
	}
	return max(0, slices.IndexFunc(in.callers[:], func(c Caller) bool { return c.Inside }))
}

func (in *instance) callStack() []uintptr {
	if !in.traced {
		return nil
	}
	return currentStack()
}

// gate lists the commands that Redis could run next, in an order that does not
// depend on which goroutine was quicker, and the open sessions.
func (in *instance) gate() (waiting []*sent, sessions uint64) {
	for _, c := range in.conns {
		if len(c.queue) > 0 && !c.blocked {
			waiting = append(waiting, c.queue[0])
		}
		sessions |= 1 << c.session
	}
	slices.SortFunc(waiting, func(a, b *sent) int {
		return cmp.Or(a.caller-b.caller, a.conn.session-b.conn.session, slices.CompareFunc(a.commands, b.commands, slices.Compare))
	})
	return waiting, sessions &^ 1
}

// sessionFor returns the session that c has, or the one that it would get.
func sessionFor(c *conn, open uint64) int {
	return cmp.Or(c.session, bits.TrailingZeros64(^(open | 1)))
}

func (in *instance) apply(input Input) {
	switch input.Kind {
	case Finish, Panic:
		in.endWork[input.Index] <- input.Kind
	case Cancel:
		in.cancel[input.Index]()
	default:
		in.applyToConn(input)
	}
}

func (in *instance) applyToConn(input Input) {
	in.mu.Lock()
	defer in.mu.Unlock()
	waiting, open := in.gate()
	var c *conn
	if input.Kind == Reply || input.Kind == Drop {
		c = waiting[input.Index].conn
		if c.session == 0 {
			c.opener = c.queue[0].caller
		}
		c.queue = c.queue[1:]
	} else {
		c = in.conns[slices.IndexFunc(in.conns, func(c *conn) bool { return c.session == input.Index })]
	}
	if input.Kind == Drop || input.Kind == HangUp {
		c.hangUp()
		return
	}
	if c.session = sessionFor(c, open); !input.Keep {
		c.session = 0
	}
	c.blocked = input.Data == ""
	c.deliver(input.Data)
}

func (in *instance) stop() {
	close(in.stopped)
	for _, cancel := range in.cancel[:in.config.Callers] {
		cancel()
	}
	_ = in.client.Close() // its only error is that the lock closed it first
}

// Allow makes instance a redis.Limiter. After stop, it ends a goroutine that
// ignores every error, such as an orphaned watchdog, so that it does not leak.
func (in *instance) Allow() error {
	const enoughToUnwind = 20
	select {
	case <-in.stopped:
	default:
		return nil
	}
	late := 0
	in.update(func() { in.lateCommands++; late = in.lateCommands })
	if late > enoughToUnwind {
		runtime.Goexit()
	}
	return errStopped
}

// ReportResult completes redis.Limiter.
func (in *instance) ReportResult(error) {}
