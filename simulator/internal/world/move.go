package world

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
)

// Move is one choice of the scheduler, and one word of a schedule.
type Move struct {
	Kind   Kind
	Index  uint8 // which of the worker's steps, if it has several; or which server
	Worker int16 // or observe.Nobody
	// Outcome picks one of the ways in which the move can end, if the lock races with itself.
	Outcome      uint16
	Milliseconds int32 // of a Skip or a Sleep, or of a Linger under stress
}

func (m Move) duration() time.Duration { return time.Duration(m.Milliseconds) * time.Millisecond }

// Kind is a kind of move.
type Kind uint8

// The kinds of moves. From Crash on they are faults.
const (
	TakeStep Kind = iota // see Step
	Tick                 // time passes, up to the next thing that happens
	Skip                 // like Tick, but over the retries of waiters; see skip.go
	Sleep                // says how long a random sleep lasts
	Linger               // the work takes Config.Work
	Sync                 // the replica gets every write so far

	Crash
	Slow
	Expire
	Pause
	Panic
	Cancel // with its commands already on their way
	Abort  // cancel just before a command is sent
	Lose   // take a step, but lose the reply or message
	Failover
	Fail
	DelayRequest
	DelayReply
	Ahead  // the clock of a process, or of Redis
	Behind // likewise
	Down

	Kinds // how many there are
)

// IsFault tells whether a move of this kind counts as a fault.
func (k Kind) IsFault() bool { return k >= Crash && k < Kinds }

// Step is something that a worker does next.
type Step struct {
	Kind     StepKind
	Deferral Deferral // time stands still until the step is taken, unless this is on

	Request *process.Request // of a Command
	inbox   *store.Session   // of a Message
	server  int              // of a Message
	index   int              // of the request in its process, or of the packet
}

// StepKind is a kind of Step.
type StepKind uint8

// The kinds of steps, in the order in which a schedule counts them.
const (
	Command  StepKind = iota // Redis runs a request, and its reply comes back
	Message                  // a message, or the reply to a blocking command, comes in
	Landing                  // what was delayed gets through
	WorkEnds                 // the work writes and returns
	Arrival                  // a worker calls the lock, late or for another turn
)

// Steps appends what a worker can do next.
func (w *World) Steps(i int, list []Step) []Step {
	h, first := w.hostOf(i), len(list)
	if h.state != nil && (h.state.Sessions != 0 || len(h.state.Requests) > 0) {
		caller := w.caller(i)
		for index, request := range h.state.Requests {
			if request.Caller == caller {
				list = append(list, Step{Kind: Command, Request: request, index: index})
				if w.Slow(i) && w.isWork(request) {
					list[len(list)-1].Deferral = w.workers[i].deferred
				}
			}
		}
		for server := range w.servers {
			for _, s := range w.Data(server).SessionsOf(w.ProcessOf[i]) {
				if len(s.Inbox) > 0 && !w.inFlight(s.Client) && h.state.Opener(s.Session) == caller {
					list = append(list, Step{Kind: Message, inbox: s, server: server})
				}
			}
		}
	}
	for index := range w.network {
		if p := &w.network[index]; p.worker == i && w.canEnd(&p.deferred) {
			list = append(list, Step{Kind: Landing, Deferral: p.deferred, index: index})
		}
	}
	switch k := &w.workers[i]; {
	case k.phase == Working && w.canEnd(&k.deferred):
		list = append(list, Step{Kind: WorkEnds, Deferral: k.deferred})
	case k.phase == Absent && w.canEnd(&k.deferred):
		list = append(list, Step{Kind: Arrival, Deferral: k.deferred})
	}
	for j := first; j < len(list) && h.paused.On(); j++ {
		list[j].Deferral = h.paused
	}
	return list
}

// Due tells whether a worker has a step that must be taken before time can pass.
func (w *World) Due(i int) bool {
	var room [4]Step
	for _, step := range w.Steps(i, room[:0]) {
		if !step.Deferral.On() {
			return true
		}
	}
	return false
}

// FirstDue returns the first worker with a step due, or observe.Nobody.
func (w *World) FirstDue() int {
	for i := range w.workers {
		if w.Due(i) {
			return i
		}
	}
	return observe.Nobody
}

func (w *World) hasSteps(p int) bool {
	for n := range w.workersOf(p) {
		if len(w.Steps(w.firstWorker(p)+n, nil)) > 0 {
			return true
		}
	}
	return false
}

// Moves appends the moves of one kind that can be made now.
func (w *World) Moves(kind Kind, list []Move) []Move {
	if kind == Linger && w.Work == 0 {
		return list
	}
	if w.canStrikeWorld(kind) {
		return append(list, Move{Kind: kind, Worker: observe.Nobody})
	}
	if kind == Expire || kind == Failover || kind == Down {
		for server := range w.servers {
			if w.canStrikeServer(kind, w.servers[server]) {
				list = append(list, Move{Kind: kind, Index: uint8(server), Worker: observe.Nobody})
			}
		}
		return list
	}
	if (kind == Ahead || kind == Behind) && w.settable != processClock {
		return list
	}
	for i := range w.workers {
		switch kind {
		case TakeStep, Lose, Abort, Fail, DelayRequest, DelayReply:
			var room [4]Step
			for index, step := range w.Steps(i, room[:0]) {
				if step.takes(kind) && (kind == TakeStep || kind == Abort || step.Kind != Command || !w.Down(step.Request.Server)) {
					list = append(list, Move{Kind: kind, Index: uint8(index), Worker: int16(i)})
				}
			}
		default:
			if w.canStrikeWorker(kind, i) {
				list = append(list, Move{Kind: kind, Worker: int16(i)})
			}
		}
	}
	return list
}

func (w *World) canStrikeWorld(kind Kind) bool {
	switch kind {
	case Tick, Skip:
		return w.FirstDue() == observe.Nobody && w.allowance() > 0
	case Sync:
		return !w.Synced() && len(w.servers) == 1 && (len(w.Keys()) > 0 || w.Waits)
	}
	return (kind == Ahead || kind == Behind) && w.settable == serverClock
}

func (w *World) canStrikeServer(kind Kind, s server) bool {
	switch kind {
	case Expire:
		return s.data.CanExpire(w.LockKeys)
	case Failover: // which also brings back one that is down
		return !s.data.Empty() || s.down || w.replica != replica{}
	}
	return len(w.servers) > 1 && !s.down
}

func (w *World) canStrikeWorker(kind Kind, i int) bool {
	k := &w.workers[i]
	present := k.phase != Absent && k.phase != Gone
	switch kind {
	case Crash:
		return present
	case Cancel:
		return present && !k.cancelled && !k.blocked
	case Sleep:
		return w.StateOf(i) != nil && w.FirstDue() == observe.Nobody
	case Pause:
		return w.Due(i)
	case Panic:
		return k.phase == Working
	case Slow, Linger:
		working := k.phase == Working || kind == Slow && w.hasWork(i)
		return working && !k.deferred.On() && !w.hostOf(i).paused.On()
	case Ahead, Behind:
		return w.StateOf(i).Config.Skew == 0
	}
	return false
}

func (s *Step) takes(kind Kind) bool {
	switch kind {
	case Lose, DelayReply:
		return s.Kind == Command || s.Kind == Message
	case Fail, DelayRequest:
		return s.Kind == Command
	case Abort:
		return s.Kind == Command && s.Request.Cancellable
	}
	return true
}

// Apply makes a move that Moves has offered. The events are valid until the next move.
func (w *World) Apply(m Move) ([]observe.Event, error) {
	w.begin(m.Outcome)
	if m.Kind.IsFault() {
		w.Faults++
	}
	if m.Worker == observe.Nobody || m.Kind != Ahead && m.Kind != Behind {
		w.settable = noClock
	}
	var err error
	switch i := int(m.Worker); m.Kind {
	case TakeStep, Lose, Fail, DelayRequest, DelayReply:
		var room [4]Step
		step := w.Steps(i, room[:0])[m.Index]
		w.resume(i)
		err = w.take(i, step, m.Kind)
	case Tick:
		err = w.tick()
	case Skip:
		err = w.skip(m.duration())
	case Sleep:
		err = w.sleep(w.ProcessOf[i], m.duration())
	case Linger:
		w.workers[i].deferred.Cause = ordinaryWork
		if m.Milliseconds > 0 { // in place of Config.Work
			w.workers[i].deferred.Age = w.Work - m.duration()
		}
		w.emit(observe.Event{Kind: observe.Lingered, Worker: i})
	case Sync:
		w.replica = replica{w.Redis.Replica(w.Data(0)), true}
		w.emit(observe.Event{Kind: observe.Synced, Worker: observe.Nobody})
	default:
		err = w.strike(m)
	}
	if err == nil {
		err = cmp.Or(w.unblock(), w.checkInvariants())
	}
	return w.events, err
}

// take takes a step. how is TakeStep, or a fault of the network.
func (w *World) take(i int, step Step, how Kind) error {
	switch step.Kind {
	case Command:
		if w.isWork(step.Request) {
			w.workers[i].deferred = Deferral{}
		}
		return w.send(i, step, how)
	case Message:
		return w.deliver(i, step, how)
	case Landing:
		return w.land(step.index)
	case Arrival:
		w.arrive(i)
		return w.call(i)
	}
	w.emit(observe.Event{Kind: observe.Left, Worker: i})
	return w.endWork(i, process.Finish)
}

// call lets a worker call the lock. The virtual clock cannot pass a goroutine that waits
// for a sync.Mutex, so a caller that would do that first thing waits outside its process.
func (w *World) call(i int) error {
	err := w.tell(i, process.Arrive)
	if w.workers[i].blocked = !w.Symmetric() && errors.As(err, new(*process.MutexError)); w.workers[i].blocked {
		return nil
	}
	return err
}

// unblock lets such a caller try again, once another has got further.
func (w *World) unblock() error {
	gotFurther := func(e observe.Event) bool {
		return e.Kind == observe.Entered || e.Kind == observe.GaveUp || e.Kind == observe.Returned
	}
	if w.Symmetric() || !slices.ContainsFunc(w.events, gotFurther) {
		return nil
	}
	if i := slices.IndexFunc(w.workers, func(k worker) bool { return k.blocked }); i >= 0 {
		return w.call(i)
	}
	return nil
}

func (w *World) endWork(i int, how process.Kind) error {
	w.workers[i].phase, w.workers[i].deferred = Releasing, Deferral{}
	return w.tell(i, how)
}

// tell gives a worker an input that is not for a connection.
func (w *World) tell(i int, kind process.Kind) error {
	return w.give(w.ProcessOf[i], process.Input{Kind: kind, Index: w.caller(i)})
}

func (w *World) resume(i int) {
	if h := w.hostOf(i); h.paused.On() {
		h.paused = Deferral{}
		w.emit(observe.Event{Kind: observe.Resumed, Worker: i})
	}
}
