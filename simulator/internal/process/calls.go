package process

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// maxCalls is the size of a client's pool. A call that had to wait for a connection
// would take a timer that go-redis shares between virtual clocks, which is fatal.
const maxCalls = 32

// call is a call of the client that is under way. A hook knows its context, and the
// connection knows its bytes; the goroutine's lineage brings the two together.
type call struct {
	ctx    context.Context
	script redis.Cmder // nil for anything else
	cmds   []redis.Cmder
	// usedPool tells whether it has taken a connection from the pool. It is set only for a WAIT.
	usedPool func() bool
	sent     bool
	server   int
	caller   int
	lineage  lineage
	origin
	// leftGate is closed once the call has returned or is delayed.
	leftGate chan struct{}
}

func (c *call) leaveGate() {
	if !isClosed(c.leftGate) {
		close(c.leftGate)
	}
}

// calls makes an instance a redis.Hook.
type calls struct {
	*instance
	client *redis.Client
	server int
}

func (calls) DialHook(next redis.DialHook) redis.DialHook { return next }

func (in calls) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() == "hello" { // part of another call
			return next(ctx, cmd)
		}
		growStack(0)
		c := &call{ctx: ctx, origin: currentOrigin(), cmds: []redis.Cmder{cmd}}
		if strings.HasPrefix(cmd.Name(), "eval") {
			c.script = cmd
		}
		return in.track(c, func() error { return next(ctx, cmd) })
	}
}

func (in calls) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		return in.track(&call{ctx: ctx, origin: currentOrigin(), cmds: cmds}, func() error { return next(ctx, cmds) })
	}
}

func (in calls) track(c *call, send func() error) error {
	defer setLineage(currentLineage())
	if slices.ContainsFunc(c.cmds, func(cmd redis.Cmder) bool { return cmd.Name() == "wait" }) {
		takes := func() uint32 { return in.client.PoolStats().Hits + in.client.PoolStats().Misses }
		before := takes()
		c.usedPool = func() bool { return takes() != before }
	}
	replaced, err := in.begin(c)
	defer in.end(c)
	if err != nil {
		return err
	}
	// The timers of a paused process run on. A watchdog that gives up an unanswered
	// renewal and sends another would pile them up, which a frozen process cannot.
	if replaced != nil {
		select {
		case <-replaced.leftGate:
			time.Sleep(time.Nanosecond) // the lock hears that answer first, and may cancel this call
		case <-c.ctx.Done():
		}
	}
	if err = send(); err != nil && replaced == nil && c.ctx.Err() != nil && in.life.Err() == nil {
		in.noteIfUnsent(c, err)
	}
	return err
}

func (in calls) noteIfUnsent(c *call, err error) {
	const enoughToShow = 4
	in.mu.Lock()
	defer in.mu.Unlock()
	if c.sent || in.polling != nil || len(in.unsent) == enoughToShow {
		return
	}
	unsent := Unsent{Request{Caller: c.caller, Server: in.server, Source: c.source}, err.Error()}
	for _, cmd := range c.cmds {
		command := []string{strings.ToUpper(cmd.Name())}
		for _, arg := range cmd.Args()[1:] {
			command = append(command, fmt.Sprint(arg))
		}
		unsent.Commands = append(unsent.Commands, command)
	}
	in.unsent = append(in.unsent, unsent)
}

// begin returns a cancelled copy of the same script that still waits at the gate, if there is one.
func (in calls) begin(c *call) (replaced *call, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	c.caller, c.server, c.leftGate = in.currentCaller(), in.server, make(chan struct{})
	c.lineage = startLineage()
	if in.calls = append(in.calls, c); len(in.calls) > maxCalls {
		in.failure = fmt.Errorf("the lock has more than %d calls of its client under way at once, the last from %v", maxCalls, c.source)
		signal(in.changed)
		return nil, in.failure
	}
	for _, other := range in.calls {
		if other != c && other.server == c.server && c.script != nil && other.script != nil && errors.Is(other.ctx.Err(), context.Canceled) &&
			!isClosed(other.leftGate) && reflect.DeepEqual(other.script.Args(), c.script.Args()) {
			return other, nil
		}
	}
	return nil, nil
}

func (in calls) end(c *call) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.calls = slices.DeleteFunc(in.calls, func(other *call) bool { return other == c })
	c.leaveGate()
}

// currentCall returns nil for a subscription, which goes through no hook.
func (in *instance) currentCall() *call {
	for _, c := range in.calls {
		if c.lineage == currentLineage() {
			return c
		}
	}
	return nil
}

// currentCaller returns the caller that started this goroutine. One that none
// started, such as a time.AfterFunc, is taken to serve whoever is in the work.
func (in *instance) currentCaller() int {
	if c := in.currentCall(); c != nil {
		return c.caller
	}
	if n := slices.Index(in.lineages, currentLineage()); n >= 0 && currentLineage() != nil {
		return n
	}
	return max(0, slices.IndexFunc(in.callers, func(c Caller) bool { return c.Inside }))
}

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

// growStack makes room for go-redis. A stack is far cheaper to move before it is deep, and only once.
//
//go:noinline
func growStack(at int) byte {
	var room [8 << 10]byte
	return room[at]
}
