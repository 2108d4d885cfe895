package process

import (
	"context"
	"math/bits"
	"time"

	"example.com/locklab/simulator/internal/token"
)

// Mode is what earlier runs have shown to be random in some code.
type Mode struct {
	// SampleRaces makes a Runner repeat steps, to see every way that they can end.
	// Unless Thorough is set, it soon stops that for a kind of step that never differs.
	SampleRaces, Thorough bool
	// Jitter lets sleeps differ from run to run; see jitter.go.
	Jitter  bool
	Numbers *Numbers
}

// Runner runs the processes of one lock and remembers their states. It is for one goroutine.
type Runner struct {
	ctx  context.Context
	code Code
	Mode

	shapes      token.Shapes
	steady      map[stepKind]int      // how often each has had one outcome; negative once it had more
	spans       map[string][]span     // by what the process does when it wakes
	fixedSleeps map[time.Duration]int // how often each was seen
	pollers     map[string]poller
	sawMutex    bool
	needsTwins  bool // a lone copy does not pay, or cannot find its tokens
	memory
}

// memory is what Forget drops.
type memory struct {
	states   int
	starts   map[Config]*State
	requests map[requestKey]*Request
	retries  map[string]*Retry
	retired  map[future]*State

	// See alone.go.
	kinds     map[requestKey]int
	habits    map[habit]int // how often each was seen
	surprises int           // steps of lone copies that were not familiar

	running  []*twins
	parked   []*State // in the order in which to evict them
	prepared map[step]*trial
	underWay []*twins // of the last steps that were prepared
}

// NewRunner returns a Runner that works until ctx ends. Close it afterwards.
func NewRunner(ctx context.Context, code Code, mode Mode) *Runner {
	r := &Runner{ctx: ctx, code: code, Mode: mode, spans: map[string][]span{}, pollers: map[string]poller{}, fixedSleeps: map[time.Duration]int{}, steady: map[stepKind]int{}}
	r.Forget()
	return r
}

// Forget drops every state.
func (r *Runner) Forget() {
	r.Close()
	r.memory = memory{
		starts: map[Config]*State{}, requests: map[requestKey]*Request{}, retries: map[string]*Retry{}, retired: map[future]*State{},
		kinds: map[requestKey]int{}, habits: map[habit]int{}, prepared: map[step]*trial{},
	}
}

// Sent tells whether any process has sent a command.
func (r *Runner) Sent() bool { return len(r.requests) > 0 }

// States counts the states that the Runner remembers.
func (r *Runner) States() int { return r.states }

// Shapes tells what the lock's tokens are like.
func (r *Runner) Shapes() *token.Shapes { return &r.shapes }

// Bytes estimates the memory of the remembered states and of the running twins.
func (r *Runner) Bytes() int {
	const stateBytes, copyBytes, sessionBytes = 750, 64 << 10, 64 << 10 // go-redis gives a subscription large buffers
	bytes := stateBytes * r.states
	for _, s := range r.parked {
		for _, t := range s.parked {
			bytes += (copyBytes + sessionBytes*bits.OnesCount64(s.Sessions)) * len(t.instances)
		}
	}
	return bytes
}
