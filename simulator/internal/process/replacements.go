package process

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// replacements is a hook that keeps a script in its process while a cancelled
// copy of it still waits at the gate.
//
// The timers of a paused process run on. A watchdog that gives up an unanswered
// renewal and sends another would pile them up, which a frozen process cannot.
// Other commands pass, because they may block in Redis for a long time.
type replacements struct {
	mu         sync.Mutex
	unanswered []*scriptCall
}

type scriptCall struct {
	ctx  context.Context
	cmd  redis.Cmder
	done chan struct{}
}

func (r *replacements) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if !strings.HasPrefix(cmd.Name(), "eval") {
			return next(ctx, cmd)
		}
		call := &scriptCall{ctx, cmd, make(chan struct{})}
		defer r.end(call)
		if replaced := r.begin(call); replaced != nil {
			select {
			case <-replaced.done:
				time.Sleep(time.Nanosecond) // the lock hears that answer first, and may cancel this call
			case <-ctx.Done():
			}
		}
		return next(ctx, cmd)
	}
}

func (r *replacements) begin(call *scriptCall) (replaced *scriptCall) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, other := range r.unanswered {
		if errors.Is(other.ctx.Err(), context.Canceled) && reflect.DeepEqual(other.cmd.Args(), call.cmd.Args()) {
			replaced = other // the oldest is the one at the gate
			break
		}
	}
	r.unanswered = append(r.unanswered, call)
	return replaced
}

func (r *replacements) end(call *scriptCall) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unanswered = slices.DeleteFunc(r.unanswered, func(other *scriptCall) bool { return other == call })
	close(call.done)
}

func (*replacements) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*replacements) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}
