package simulator

import (
	"cmp"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
)

// move is one choice of the scheduler, and one word of a schedule.
type move struct {
	kind   moveKind
	index  uint8 // which of the worker's steps, if it has several
	worker int16
}

type moveKind uint8

const (
	step   moveKind = iota // a worker's next command, message, or the end of its work
	tick                   // time passes, up to the next thing that happens
	playOn                 // see world.playOn
	crash                  // from here on, faults in the order of AllFaults
	slow
	expire
	pause
	panicWork
	cancel
	loseReply
	failover
)

func (k moveKind) fault() Fault { return AllFaults()[k-crash] }

// faultSet has a bit for each moveKind that may be used.
type faultSet uint16

const everyFault = ^faultSet(0)

func faultSetOf(faults []Fault) (set faultSet) {
	for _, fault := range faults {
		if fault != None {
			set |= 1 << (crash + moveKind(slices.Index(AllFaults(), fault)))
		}
	}
	return set
}

func (set faultSet) has(kind moveKind) bool { return set&(1<<kind) != 0 }

// action is a step that a worker can take. With neither field, it ends the work.
type action struct {
	request *process.Request
	place   int            // of request, among those of the process
	inbox   *store.Session // its first item is the message to deliver
}

func (a action) endsWork() bool { return a.request == nil && a.inbox == nil }

// actions appends a worker's steps: its commands, its messages, then its work.
func (w *world) actions(i int, list []action) []action {
	leader := w.leader(i)
	state := w.workers[leader].process
	if state == nil {
		return list
	}
	for place, request := range state.Requests {
		if leader+request.Caller == i {
			list = append(list, action{request: request, place: place})
		}
	}
	if state.Sessions != 0 {
		for j := range w.redis.Sessions {
			if s := &w.redis.Sessions[j]; s.Worker == leader && len(s.Inbox) > 0 && leader+state.SessionCaller(s.Session) == i {
				list = append(list, action{inbox: s})
			}
		}
	}
	if w.workers[i].works() {
		list = append(list, action{})
	}
	return list
}

// steps counts a worker's steps, and says whether one is due: time stands still
// until it is taken. The step of a paused process and slow work are not due.
func (w *world) steps(i int) (n int, due bool) {
	var room [4]action
	n = len(w.actions(i, room[:0]))
	if w.workers[i].slow.on {
		return n, n > 1 && !w.workers[w.leader(i)].paused.on
	}
	return n, n > 0 && !w.workers[w.leader(i)].paused.on
}

// firstDue returns the first worker with a step due, or judge.Nobody.
func (w *world) firstDue() int {
	for i := range w.workers {
		if _, due := w.steps(i); due {
			return i
		}
	}
	return judge.Nobody
}

// over tells whether nothing is left that could break a property.
func (w *world) over() bool {
	return w.broken.has(Deadlock) ||
		!w.any(func(k *worker) bool { return k.waits() || k.works() || k.held() }) && w.firstDue() == judge.Nobody
}

// moves appends everything that can happen next, with the given kinds of faults.
func (w *world) moves(faults faultSet, list []move) []move {
	if w.over() {
		return list
	}
	for i := range w.workers {
		n, _ := w.steps(i)
		for index := range n {
			list = append(list, move{step, uint8(index), int16(i)})
		}
	}
	if w.timeCanPass() {
		list = append(list, w.passTime())
	}
	for kind := crash; kind <= failover; kind++ {
		if faults.has(kind) {
			list = w.places(kind, list)
		}
	}
	return list
}

// passTime returns the move that lets time pass. Once a wait has lasted a lease
// more than a takeover needs, what is left to learn is only whether it ever ends.
func (w *world) passTime() move {
	if w.unused >= w.lease+w.takeover {
		return move{kind: playOn}
	}
	return move{kind: tick}
}

// places appends the moves by which one kind of fault can strike now.
func (w *world) places(kind moveKind, list []move) []move {
	if kind == expire && w.redis.CanExpire() || kind == failover && !w.redis.Empty() {
		return append(list, move{kind: kind})
	}
	for i := range w.workers {
		k, fits := &w.workers[i], false
		switch kind {
		case crash:
			fits = k.alive()
		case slow:
			fits = k.works() && !k.slow.on && !w.workers[w.leader(i)].paused.on
		case pause:
			_, fits = w.steps(i)
		case panicWork:
			fits = k.works()
		case cancel:
			fits = k.alive() && !k.cancelled
		case loseReply:
			var room [4]action
			for index, a := range w.actions(i, room[:0]) {
				if !a.endsWork() {
					list = append(list, move{kind, uint8(index), int16(i)})
				}
			}
		}
		if fits {
			list = append(list, move{kind: kind, worker: int16(i)})
		}
	}
	return list
}

// allows tells whether a schedule may make a move now.
func (w *world) allows(m move) bool {
	switch m.kind {
	case tick:
		return !w.over() && w.timeCanPass()
	case playOn:
		return !w.over()
	}
	return slices.Contains(w.moves(everyFault, nil), m)
}

// nextInOrder returns the move of a scheduler that means no harm.
func (w *world) nextInOrder() (move, error) {
	for i := range w.workers {
		if n, _ := w.steps(i); n > 0 {
			return move{kind: step, worker: int16(i)}, nil
		}
	}
	return move{kind: tick}, w.ctx.Err()
}

func (w *world) timeCanPass() bool { return w.firstDue() == judge.Nobody && w.holdsAllow() > 0 }

// holdsAllow returns how much more time the pauses and the slow work may take.
// A hold may outlast the TTL. If that lets no waiter in, it may last two leases,
// for a watchdog to tire, and then the time that a waiter needs to take over.
func (w *world) holdsAllow() time.Duration {
	allowed := process.Horizon
	for i := range w.workers {
		for _, h := range [...]hold{w.workers[i].paused, w.workers[i].slow} {
			switch {
			case !h.on:
			case h.age < w.lease:
				allowed = min(allowed, w.lease-h.age)
			case !h.overtaken && w.waiterRuns():
				allowed = min(allowed, 2*w.lease+w.takeover-h.age)
			default:
				return 0
			}
		}
	}
	return allowed
}

func (w *world) waiterRuns() bool {
	for i := range w.workers {
		if w.workers[i].waits() && !w.workers[w.leader(i)].paused.on {
			return true
		}
	}
	return false
}

// apply makes a move that the world allows. Afterwards, broken holds what it broke.
func (w *world) apply(m move) error {
	w.broken = 0
	w.story.nextStep(m)
	return w.perform(m)
}

func (w *world) perform(m move) error {
	switch m.kind {
	case step:
		return w.step(int(m.worker), int(m.index), false)
	case tick:
		return w.tick()
	case playOn:
		return w.playOn()
	}
	w.faults++
	return w.strike(m)
}

func (w *world) step(i, index int, loseReply bool) error {
	var room [4]action
	a := w.actions(i, room[:0])[index]
	w.resume(i)
	switch {
	case a.request != nil:
		return w.serve(i, a, loseReply)
	case a.inbox != nil:
		return w.deliver(i, a.inbox, loseReply)
	}
	w.sell(i)
	return w.endWork(i, process.Finish)
}

func (w *world) resume(i int) {
	if paused := &w.workers[w.leader(i)].paused; paused.on {
		*paused = hold{}
		w.story.resumed(w, i)
	}
}

func (w *world) endWork(i int, how process.Kind) error {
	k := &w.workers[i]
	k.phase, k.slow, k.sale = releasing, hold{}, judge.Sale{}
	return w.give(i, process.Input{Kind: how, Index: i - w.leader(i)})
}

// tick lets time pass until a process wakes, a lock expires or a hold must end.
func (w *world) tick() error {
	d := w.redis.NextEvent(cmp.Or(w.holdsAllow(), process.Horizon))
	for i := range w.workers {
		if state := w.workers[i].process; state != nil {
			idle, err := w.lab.Idle(state)
			if err != nil {
				return err
			}
			d = min(d, idle)
		}
	}
	stalled := w.countUnused(d)
	w.now += d
	before := w.redis
	w.setRedis(w.store.Pass(w.redis, d), expired)
	w.story.passed(w, d, before)
	if stalled {
		w.report(Stall, judge.Nobody, w.find((*worker).waits))
	}
	for i := range w.workers {
		for _, h := range [...]*hold{&w.workers[i].paused, &w.workers[i].slow} {
			if h.on {
				h.age += d
			}
		}
	}
	for i := range w.workers {
		if state := w.workers[i].process; state != nil {
			w.become(i, w.lab.Wait(state, d))
		}
	}
	return nil
}
