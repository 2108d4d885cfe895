package simulator

import (
	"time"

	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
)

// world is one moment of a run: Redis, the processes, and the shop's stock.
type world struct {
	*model
	redis   *store.State
	workers []worker
	shared  bool // workers 0 and 1 are one process
	stock   judge.Stock
	now     time.Duration
	// unused is how long someone has waited with nobody in the work and nobody held up.
	unused    time.Duration
	faults    int
	failovers int
	reorders  int  // moves that left the fixed order, where a search limits them
	excused   bool // a crash, a pause or slow work explains an unused lock

	patience patience
	broken   properties // by the last move
	story    *story     // nil in a search, which needs no words
	tally    *Tally     // nil except under stress
}

// worker is a goroutine that takes the lock once. The first worker of a
// process also holds what belongs to the process.
type worker struct {
	process *process.State // nil once it has crashed, or ended for good
	known   string         // the tokens of others that the process has seen; see names.go
	paused  hold

	phase     phase
	cancelled bool
	lost      loss
	slow      hold
	sale      judge.Sale
}

type phase uint8

const (
	waiting   = phase(judge.Waiting)
	working   = phase(judge.Working)
	releasing = phase(judge.Releasing)
	returned  = releasing + 1
	crashed   = releasing + 2
)

// hold is a pause or slow work: steps that are no longer due, so time can pass.
type hold struct {
	on        bool
	overtaken bool // another worker has entered the work meanwhile
	age       time.Duration
}

func (m *model) newWorld(workers int, shared bool) (*world, error) {
	w := &world{model: m, redis: m.store.Empty(), workers: make([]worker, workers), shared: shared, patience: searchPatience}
	w.stock.Left = judge.InitialStock
	for i := range w.workers {
		if w.leader(i) != i {
			continue
		}
		start, err := m.start(i, w.callers(i))
		if err != nil {
			return nil, err
		}
		w.workers[i].process = start
	}
	return w, nil
}

// begin takes in what the processes did before their first command.
func (w *world) begin() {
	for i := range w.workers {
		if w.workers[i].process != nil {
			w.observe(i)
		}
	}
}

// copyTo makes other the same moment, reusing its memory.
func (w *world) copyTo(other *world) *world {
	room := other.workers[:0]
	*other = *w
	other.workers = room
	other.workers = append(other.workers, w.workers...)
	return other
}

func (w *world) clone() *world { return w.copyTo(new(world)) }

// leader returns the first worker of a worker's process.
func (w *world) leader(i int) int {
	if w.shared && i == 1 {
		return 0
	}
	return i
}

// callers counts the workers in the process of a leader.
func (w *world) callers(leader int) int {
	if w.shared && leader == 0 {
		return 2
	}
	return 1
}

func (w *worker) waits() bool { return w.phase == waiting && !w.cancelled }
func (w *worker) alive() bool { return w.phase < returned }

// find returns the first worker that fits, or judge.Nobody.
func (w *world) find(fits func(*worker) bool) int {
	for i := range w.workers {
		if fits(&w.workers[i]) {
			return i
		}
	}
	return judge.Nobody
}

func (w *world) any(fits func(*worker) bool) bool { return w.find(fits) != judge.Nobody }

func (w *worker) works() bool { return w.phase == working }
func (w *worker) held() bool  { return w.paused.on || w.slow.on }

// give hands an input to a worker's process, and takes in what it does next.
func (w *world) give(i int, input process.Input) error {
	leader := w.leader(i)
	next, err := w.lab.Next(w.workers[leader].process, input)
	if err != nil {
		return err
	}
	w.become(leader, next)
	return w.checkSpin(next)
}

// become moves a process to its next state.
func (w *world) become(leader int, next *process.State) {
	before := w.workers[leader].process
	w.workers[leader].process = next
	if closed := before.Sessions &^ next.Sessions; closed != 0 {
		w.disconnect(leader, closed)
	}
	w.story.refusals(w, leader, before, next)
	w.observe(leader)
	// A pause ends with its process's next step. If that was withdrawn, it ends here.
	if w.workers[leader].paused.on && len(w.actions(leader, nil))+len(w.actions(leader+w.callers(leader)-1, nil)) == 0 {
		w.resume(leader)
	}
}

func (w *world) disconnect(leader int, sessions uint64) {
	for _, session := range w.redis.Sessions {
		if session.Worker == leader && sessions&(1<<session.Session) != 0 {
			w.redis = w.store.Disconnect(w.redis, session.Client)
		}
	}
}

// observe notices the workers of a process that have begun the work or returned.
func (w *world) observe(leader int) {
	state := w.workers[leader].process
	for n := range w.callers(leader) {
		caller, i := &state.Callers[n], leader+n
		switch phase := w.workers[i].phase; {
		case caller.Inside && phase != working:
			w.enter(i, caller)
		case caller.Returned && !caller.Inside && phase != returned:
			w.workers[i].phase = returned
			w.story.returned(w, i, caller)
		}
	}
}
