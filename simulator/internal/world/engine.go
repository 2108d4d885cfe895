package world

import (
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/search"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/token"
)

// Engine runs the lock and Redis for many worlds, and remembers what they did.
// It is for one goroutine.
type Engine struct {
	Runner  *process.Runner
	Redis   *store.Redis
	SawWait bool
	answers map[question]*answer
	unions  map[[store.ServerLimit]*store.State][]store.Key
	results map[errand]*Result
	inFull  map[*process.Request]*process.Request // the EVAL for an EVALSHA

	// Of the move that is being made:
	events   []observe.Event
	outcome  int
	Outcomes int // how many ways it had to end
}

// NewEngine returns an Engine that remembers nothing yet.
func NewEngine(runner *process.Runner, redis *store.Redis) Engine {
	e := Engine{Runner: runner, Redis: redis}
	e.ForgetRedis()
	return e
}

// Bytes estimates the memory that the Engine takes.
func (e *Engine) Bytes() int { return e.Runner.Bytes() + e.RedisBytes() }

// RedisBytes is the part of Bytes that ForgetRedis frees.
func (e *Engine) RedisBytes() int {
	return e.Redis.Bytes() + 600*(len(e.answers)+len(e.results)+len(e.unions))
}

// ForgetRedis drops the remembered states and answers of Redis.
func (e *Engine) ForgetRedis() {
	e.Redis.Forget()
	e.answers, e.results, e.unions = map[question]*answer{}, map[errand]*Result{}, map[[store.ServerLimit]*store.State][]store.Key{}
	e.inFull = map[*process.Request]*process.Request{}
}

func (e *Engine) begin(outcome uint16) {
	e.events, e.outcome, e.Outcomes = e.events[:0], int(outcome), 1
}

// pick reads the move's Outcome as a number with one digit for each race that the move meets.
func (e *Engine) pick(outcomes []*process.State) *process.State {
	if len(outcomes) == 1 {
		return outcomes[0]
	}
	digit := e.outcome / e.Outcomes % len(outcomes)
	e.Outcomes *= len(outcomes)
	return outcomes[digit]
}

func (w *World) next(s *process.State, input process.Input) (*process.State, error) {
	if w.Impatient && !w.Runner.Prepare(s, input) {
		return nil, search.ErrLater
	}
	outcomes, err := w.Runner.Next(s, input)
	if err != nil {
		return nil, err
	}
	return w.pick(outcomes), nil
}

func (w *World) idleOf(s *process.State) (time.Duration, error) {
	if w.Impatient && !w.Runner.PrepareIdle(s) {
		return 0, search.ErrLater
	}
	return w.Runner.Idle(s)
}

// question is all that Redis's answer to a request depends on.
type question struct {
	data    *store.State
	request *process.Request
	now     time.Duration // anyTime, unless the request reads the clock
	names   names
	process int32
}

const anyTime = time.Duration(-1 << 63)

type answer struct {
	data  *store.State
	call  observe.Call
	reply string // in the process's own names for tokens
	known string // the tokens that it then knows
	keep  bool   // Redis keeps a session for the connection
}

func (a *answer) input(request int) process.Input {
	return process.Input{Kind: process.Reply, Index: request, Data: a.reply, Keep: a.keep}
}

// ask returns Redis's answer to a request, from memory if it can.
func (w *World) ask(i int, request *process.Request) (*answer, error) {
	p := w.ProcessOf[i]
	q := question{w.Data(request.Server), request, anyTime, w.namesOf(p), int32(p)}
	if a := w.answers[q]; a != nil {
		return a, nil
	}
	timed := q
	timed.now = w.Now + w.ahead
	if a := w.answers[timed]; a != nil {
		return a, nil
	}

	call, client, names := w.CallOf(i, request), store.Client{Process: p, Session: request.Session}, q.names
	result, err := w.Redis.Execute(q.data, store.Request{Client: client, Caller: request.Caller, Commands: call.Commands, Now: process.Epoch.Add(timed.now)})
	if err != nil {
		return nil, fmt.Errorf("%w (%v)", err, request.Source)
	}
	hasGuessedTTL := func(c store.Change) bool {
		guess := time.Duration(request.GuessedTTL)
		return c.After.TTL == guess*time.Millisecond || c.After.TTL == guess*time.Second
	}
	if request.GuessedTTL > 0 && result.Changes != nil && !slices.ContainsFunc(result.Changes, hasGuessedTTL) {
		return nil, process.RandomNumberAt(request.Source)
	}
	call.Reply, call.CrossSlot = result.Reply, result.CrossSlot
	for _, c := range result.Changes {
		call.Changes = append(call.Changes, observe.Change{
			Worker: w.firstWorker(c.Process) + c.Caller, Key: store.On(request.Server, c.After.Name), Effect: c.Effect,
			HadTTL: c.Before.TTL > 0, Items: c.After.Items,
		})
	}
	a := &answer{data: result.State, call: *call, reply: names.private(result.Reply), keep: result.State.Session(client) != nil}
	if a.known = names.known; result.ReadClock {
		q = timed
	}
	w.answers[q] = a
	return a, nil
}

// CallOf returns a worker's request as Redis would see it.
func (w *World) CallOf(i int, request *process.Request) *observe.Call {
	call, names := &observe.Call{Server: request.Server, Source: request.Source}, w.namesOf(w.ProcessOf[i])
	for _, command := range request.Commands {
		call.Commands = append(call.Commands, token.RenameAll(command, names.publicToken))
	}
	return call
}

// Keys lists the keys of all servers; see store.On.
func (w *World) Keys() []store.Key {
	if len(w.servers) == 1 {
		return w.Data(0).Keys
	}
	var all [store.ServerLimit]*store.State
	var keys [store.ServerLimit][]store.Key
	for i, s := range w.servers {
		all[i], keys[i] = s.data, s.data.Keys
	}
	if _, ok := w.unions[all]; !ok {
		w.unions[all] = store.Union(keys[:]...)
	}
	return w.unions[all]
}

// Without removes a key from every server, to see what that changes.
func (w *World) Without(key string) {
	_, name := store.Split(key)
	for i, s := range w.servers {
		w.servers[i].data = w.Redis.Without(s.data, name)
	}
}
