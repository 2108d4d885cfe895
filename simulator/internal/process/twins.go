package process

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
	"testing/synctest"
	"time"

	"example.com/locklab/simulator/internal/resp"
	"example.com/locklab/simulator/internal/token"
)

// Epoch is when a run starts. A bubble's clock starts a day earlier, and can only
// go forwards: that leaves room for a process whose clock is behind.
var Epoch = time.Date(2000, 1, 2, 0, 0, 0, 0, time.UTC)

// twins runs two instances of a process in step. Comparing them shows which
// parts of a command are random tokens, with no guess about their format.
type twins struct {
	// They share a bubble, unless they sleep at random: then each needs its own clock.
	bubbles []*bubble
	changed []chan struct{} // for each bubble
	clock   atomic.Int32    // the bubble that is running
	steps   atomic.Int64
	stopped atomic.Bool
	busy    bool  // with a job that nobody has awaited
	stuck   error // why that job never ended

	code      Code
	config    Config
	instances []*instance // two, or one; see alone.go
	waiting   [2][]*sent  // behind the requests of the last view
	tokens    token.Twins
	numbers   *Numbers
}

// outcome is what twins did with an input.
type outcome struct {
	views     [2]View // if their shapes agree, the first has stand-ins for tokens
	shapes    [2]string
	signature string          // empty unless their shapes agree
	slept     []time.Duration // for a wake, on each clock
	failure   error
}

// active returns the view of a twin that has sent something, if one has.
func (o *outcome) active() *View {
	if len(o.views[0].Requests) < len(o.views[1].Requests) {
		return &o.views[1]
	}
	return &o.views[0]
}

func (r *Runner) newTwins(config Config, copies int) *twins {
	t := &twins{code: r.code, config: config, instances: make([]*instance, copies), tokens: token.Twins{Shapes: &r.shapes}, numbers: r.Numbers}
	t.bubbles = []*bubble{startBubble(t.end)}
	if r.Jitter {
		t.bubbles = append(t.bubbles, startBubble(func() { time.Sleep(2 * config.Horizon()) }))
	}
	return t
}

// on runs f in the bubble of a twin, from the first bubble.
func (t *twins) on(twin int, f func()) {
	if twin == 0 || len(t.bubbles) == 1 {
		f()
		return
	}
	t.clock.Store(1)
	t.bubbles[1].jobs <- f
	<-t.bubbles[1].finished //nolint:errcheck // only the end of a bubble has an error
	t.clock.Store(0)
}

func (t *twins) onEachClock(f func(clock int)) {
	for clock := range t.bubbles {
		t.on(clock, func() { f(clock) })
	}
}

// inTurn lets one twin finish before the other starts. Under -race, Go 1.26
// can crash when two goroutines of one bubble read overdue timers at once.
func (t *twins) inTurn(f func(twin int)) {
	for twin := range t.instances {
		t.on(twin, func() {
			if f(twin); !t.alone() {
				synctest.Wait()
			}
		})
	}
}

// give hands an input to twins in the state from, and lets them run until they wait.
// Before the first state there is no input.
func (t *twins) give(from *State, input Input) (slept []time.Duration) {
	t.steps.Add(1)
	switch {
	case from == nil:
		t.onEachClock(func(int) {
			time.Sleep(time.Until(Epoch) + t.config.Skew)
			t.changed = append(t.changed, make(chan struct{}, 1))
		})
		t.inTurn(func(i int) { t.instances[i] = startInstance(t.code, t.config, t.changed[i%len(t.changed)]) })
	case input.Kind == wait:
		t.onEachClock(func(int) { time.Sleep(input.duration()) })
	case input.Kind == wake:
		t.onEachClock(func(clock int) { slept = append(slept, t.sleepUntil(t.changed[clock])) })
	case input.Kind == poll:
		t.poll(input)
	default:
		t.inTurn(func(i int) {
			in, own := t.instances[i], input
			own.Data = t.restore(input.Data, i)
			in.apply(own, func() *conn {
				if input.OnSession {
					return in.connOf(input.Index)
				}
				return t.waiting[i][input.Index].conn
			})
		})
	}
	// A step takes two nanoseconds, so that timers which were set at different
	// steps never tie, and a resend's back-off of one nanosecond ends within it.
	t.onEachClock(func(int) {
		time.Sleep(2 * time.Nanosecond)
		synctest.Wait()
	})
	return slept
}

// take is give, and returns what came of it.
func (t *twins) take(s step) outcome {
	slept := t.give(s.from, s.input)
	result := t.observe()
	result.slept = slept
	return result
}

// follow leads twins from the parent of a state to that state, unless they do something else.
func (t *twins) follow(s *State) (strayed *outcome) {
	if t.give(s.parent, s.input); t.alone() && t.shows(&s.View) {
		return nil
	}
	if result := t.observe(); result.signature != s.signature {
		return &result
	}
	return nil
}

func (t *twins) restore(reply string, twin int) string {
	if token.In(reply) == nil {
		return reply
	}
	return resp.Map(reply, func(text string) string { return t.tokens.Restore(text, twin) })
}

// sleepUntil sleeps whole milliseconds, the unit of the world's clock.
func (t *twins) sleepUntil(changed <-chan struct{}) time.Duration {
	select {
	case <-changed:
	default:
	}
	start := time.Now()
	horizon := time.NewTimer(t.config.Horizon())
	defer horizon.Stop()
	select {
	case <-changed:
	case <-horizon.C:
	}
	slept := (time.Since(start) + time.Millisecond - 1).Truncate(time.Millisecond)
	time.Sleep(slept - time.Since(start))
	return slept
}

// observe merges what the twins show.
func (t *twins) observe() (o outcome) {
	for i, in := range t.instances {
		hide := func(a, b string) int { return cmp.Compare(t.tokens.Hide(a, i), t.tokens.Hide(b, i)) }
		if o.views[i], t.waiting[i], o.failure = in.view(hide); o.failure != nil {
			return o
		}
		o.shapes[i] = string(o.views[i].appendShape(nil))
	}
	if t.alone() {
		o.views[1], o.shapes[1] = o.views[0], o.shapes[0]
	}
	if o.shapes[0] != o.shapes[1] {
		return o
	}
	view := &o.views[0]
	for i, request := range view.Requests {
		if t.alone() {
			request.Commands = t.hideTokens(request.Commands)
		} else if request.Commands, o.failure = t.merge(t.waiting[0][i], t.waiting[1][i]); o.failure != nil {
			return o
		}
		request.GuessedTTL = t.waiting[0][i].guessedTTL
	}
	t.sortRequests(view.Requests)
	t.noteFallbacks(view)
	for n := range view.Callers {
		view.Callers[n].Err = t.tokens.Hide(view.Callers[n].Err, 0)
	}
	t.hideInUnsent(view.Unsent, o.views[1].Unsent)
	o.signature = view.signature()
	return o
}

// hideInUnsent makes no new stand-in: Redis never sees these calls.
func (t *twins) hideInUnsent(calls, others []Unsent) {
	for n, call := range calls {
		for _, command := range call.Commands {
			for j, arg := range command {
				command[j] = t.tokens.Hide(arg, 0)
				if command[j] == arg && n < len(others) && !slices.Contains(slices.Concat(others[n].Commands...), arg) {
					command[j] = "*"
				}
			}
		}
	}
}

// sortRequests gives merged requests the order by which a schedule counts them.
func (t *twins) sortRequests(requests []*Request) {
	inOrder := func(i, j int) bool {
		a, b := t.waiting[0][i], t.waiting[0][j]
		return cmp.Or(a.caller-b.caller, a.conn.server-b.conn.server, a.conn.session-b.conn.session, slices.CompareFunc(requests[i].Commands, requests[j].Commands, slices.Compare)) <= 0
	}
	for i := range requests {
		for j := i; j > 0 && !inOrder(j-1, j); j-- {
			requests[j-1], requests[j] = requests[j], requests[j-1]
			for _, waiting := range t.waiting[:len(t.instances)] {
				waiting[j-1], waiting[j] = waiting[j], waiting[j-1]
			}
		}
	}
}

// noteFallbacks fills in View.fallsBack.
func (t *twins) noteFallbacks(view *View) {
	for i, s := range t.waiting[0] {
		if s.scriptRun && s.commands[0][0] == "EVALSHA" && s.call != nil && s.call.ctx.Err() == nil {
			view.fallsBack |= 1 << i
		}
	}
}

func (t *twins) merge(a, b *sent) ([][]string, error) {
	merged := make([][]string, len(a.commands))
	for i, command := range a.commands {
		command, other := inFieldOrder(command, b.commands[i])
		command, other, err := t.numbers.settle(a, command, other, &t.tokens)
		if err != nil {
			return nil, err
		}
		merged[i] = make([]string, len(command))
		for j, arg := range command {
			if len(t.bubbles) > 1 && arg != other[j] && isDeadline(arg, a.at) {
				return nil, fmt.Errorf("the code sleeps for random times, and then sends the time of its clock at %v. "+
					"No two runs can agree on that: read TIME in a script, or turn the jitter off in the test", a.source)
			}
			if t.code.NewLock == nil && arg != other[j] && isNumber(arg) && len(arg) < digitsOfAToken {
				return nil, RandomNumberAt(a.source)
			}
			merged[i][j] = t.tokens.Merge(arg, other[j], a.caller+1)
		}
	}
	return merged, nil
}

// inFieldOrder undoes the random order in which go-redis sends the entries of a map.
func inFieldOrder(a, b []string) (sortedA, sortedB []string) {
	first, ok := map[string]int{"HSET": 2, "HMSET": 2, "MSET": 1, "MSETNX": 1}[a[0]]
	if !ok || len(a) <= first+2 {
		return a, b
	}
	byField := func(a, b []string) int { return cmp.Compare(a[0], b[0]) }
	pairsA := slices.SortedStableFunc(slices.Chunk(a[first:], 2), byField)
	pairsB := slices.SortedStableFunc(slices.Chunk(b[first:], 2), byField)
	if slices.CompareFunc(pairsA, pairsB, byField) != 0 {
		return a, b // a field is a token, and would sort at random
	}
	return slices.Concat(a[:first], slices.Concat(pairsA...)), slices.Concat(b[:first], slices.Concat(pairsB...))
}

// end is the last thing that the first bubble does.
func (t *twins) end() {
	for i, in := range t.instances {
		if in != nil {
			t.on(i, in.stop)
		}
	}
	for _, b := range t.bubbles[1:] {
		close(b.jobs)
		<-b.gone
	}
	time.Sleep(2 * t.config.Horizon()) // the bubble's clock stops with this goroutine; let sleepers finish first
}
