package process

import (
	"cmp"
	"slices"
	"testing/synctest"
	"time"

	"example.com/locklab/simulator/internal/resp"
	"example.com/locklab/simulator/internal/token"
)

// Horizon is how long a process must do nothing to count as asleep for good.
const Horizon = time.Minute

// twins runs two instances of a process in step. Comparing them shows which
// parts of a command are random tokens, with no guess about their format.
type twins struct {
	instances [2]*instance
	tokens    token.Twins
	changed   chan struct{}
}

// outcome is what twins did with an input.
type outcome struct {
	view      View
	signature string
	stacks    [][]uintptr   // of view.Requests
	slept     time.Duration // for a wake
	disagreed string        // how the twins differed, if they did
	failure   error
}

func startTwins(config Config, padding map[token.Token]string) *twins {
	time.Sleep(config.Skew)
	t := &twins{tokens: token.Twins{Padding: padding}, changed: make(chan struct{}, 1)}
	for i := range t.instances {
		t.instances[i] = startInstance(config, i == 0, t.changed)
		takeTurns()
	}
	return t
}

// takeTurns lets one twin finish before the other starts. Under -race, Go 1.26
// can crash when two goroutines of one bubble read overdue timers at once.
func takeTurns() { synctest.Wait() }

func (t *twins) apply(input Input) outcome {
	var slept time.Duration
	switch input.Kind {
	case wait:
		time.Sleep(time.Duration(input.Index) * time.Millisecond)
	case wake:
		slept = t.sleepUntilChange()
	default:
		for i, in := range t.instances {
			own := input
			own.Data = resp.Map(input.Data, func(text string) string { return t.tokens.Restore(text, i) })
			in.apply(own)
			takeTurns()
		}
	}
	result := t.observe()
	result.slept = slept
	return result
}

// sleepUntilChange sleeps whole milliseconds, the unit of the world's clock.
func (t *twins) sleepUntilChange() time.Duration {
	select {
	case <-t.changed:
	default:
	}
	start := time.Now()
	horizon := time.NewTimer(Horizon)
	defer horizon.Stop()
	select {
	case <-t.changed:
	case <-horizon.C:
	}
	slept := (time.Since(start) + time.Millisecond - 1).Truncate(time.Millisecond)
	time.Sleep(slept - time.Since(start))
	return slept
}

// observe lets the twins run until they wait, and merges what they show.
func (t *twins) observe() outcome {
	// A step takes two nanoseconds, so that timers which were set at different
	// steps never tie, and a resend's back-off of one nanosecond ends within it.
	time.Sleep(2 * time.Nanosecond)
	synctest.Wait()

	first, stacks, failure := t.instances[0].view()
	second, _, otherFailure := t.instances[1].view()
	if failure = cmp.Or(failure, otherFailure); failure != nil {
		return outcome{failure: failure}
	}
	if !sameShape(&first, &second) {
		return outcome{disagreed: "one run " + first.String() + ", another " + second.String()}
	}
	for i, request := range first.Requests {
		request.Commands = t.merge(request, second.Requests[i])
	}
	for n := range first.Callers {
		first.Callers[n].Err = t.tokens.Hide(first.Callers[n].Err)
	}
	return outcome{view: first, signature: first.signature(), stacks: stacks}
}

func (in *instance) view() (view View, stacks [][]uintptr, failure error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	waiting, open := in.gate()
	view = View{Callers: in.callers, Sessions: open}
	for _, c := range in.conns {
		view.seconds |= uint64(c.opener) << c.session & open
	}
	for _, s := range waiting {
		view.Requests = append(view.Requests, &Request{Caller: s.caller, Session: sessionFor(s.conn, open), Commands: s.commands})
		stacks = append(stacks, s.stack)
	}
	return view, stacks, in.failure
}

// sameShape tells whether two views differ in nothing but arguments that could be tokens.
func sameShape(a, b *View) bool {
	sameCaller := func(a, b Caller) bool {
		a.Err, b.Err = "", ""
		return a == b
	}
	sameCommand := func(a, b []string) bool { return len(a) == len(b) && a[0] == b[0] }
	sameRequest := func(a, b *Request) bool {
		return a.Caller == b.Caller && a.Session == b.Session && slices.EqualFunc(a.Commands, b.Commands, sameCommand)
	}
	return a.Sessions == b.Sessions && slices.EqualFunc(a.Callers[:], b.Callers[:], sameCaller) &&
		slices.EqualFunc(a.Requests, b.Requests, sameRequest)
}

func (t *twins) merge(a, b *Request) [][]string {
	merged := make([][]string, len(a.Commands))
	for i, command := range a.Commands {
		command, other := inFieldOrder(command, b.Commands[i])
		merged[i] = make([]string, len(command))
		for j, arg := range command {
			merged[i][j] = t.tokens.Merge(arg, other[j], a.Caller+1)
		}
	}
	return merged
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

func (t *twins) stop() {
	for _, in := range t.instances {
		in.stop()
	}
	time.Sleep(2 * Horizon) // the bubble's clock stops with this goroutine; let sleepers finish first
}
