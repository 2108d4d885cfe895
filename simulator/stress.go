package simulator

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"
)

// The limits of a stress run.
const (
	StressWorkerLimit = 1000
	RoundLimit        = 1_000_000
)

// Load describes a stress run. In each round, all workers start at once on an
// empty Redis, and each takes the lock once.
type Load struct {
	Workers int           `json:"workers"` // 1 to StressWorkerLimit
	Rounds  int           `json:"rounds"`  // 1 to RoundLimit
	Seed    int64         `json:"seed"`
	Faults  []Fault       `json:"faults"` // the kinds to inject; none if empty
	TTL     time.Duration `json:"ttl_ns"` // DefaultTTL if 0
	// Progress, if set, is told how many rounds are done.
	Progress func(rounds int) `json:"-"`
}

// Tally counts what a stress run saw. Unlike a complete search, it proves no absence.
type Tally struct {
	Complete     bool             `json:"complete"` // false if the context ended first
	Rounds       int              `json:"rounds"`   // that were finished
	Acquisitions int              `json:"acquisitions"`
	Injected     map[Fault]int    `json:"injected"`
	Violations   map[Property]int `json:"violations"` // of those that broke; a deadlock ends its round
	Load         Load             `json:"load"`
}

// Stress runs workers in a random order under random faults. The same seed gives the same run.
func Stress(ctx context.Context, newLock NewLock, load Load) (Tally, error) {
	load.TTL = cmp.Or(load.TTL, DefaultTTL)
	var err error
	load.Faults, err = checkedFaults(load.Faults)
	if err = cmp.Or(err, inRange("workers", load.Workers, 1, StressWorkerLimit), inRange("rounds", load.Rounds, 1, RoundLimit), checkTTL(load.TTL)); err != nil {
		return Tally{}, err
	}
	s := newStress(load)
	err = withModel(ctx, newLock, load.TTL, func(m *model) error {
		s = newStress(load)
		return s.run(m)
	})
	if err != nil && (ctx.Err() == nil || !errors.Is(err, ctx.Err())) {
		return Tally{}, err
	}
	s.Complete = err == nil
	return s.Tally, nil
}

type stress struct {
	Tally
	random *rand.Rand
	kinds  []moveKind
}

func newStress(load Load) *stress {
	s := &stress{
		Tally:  Tally{Injected: map[Fault]int{}, Violations: map[Property]int{}, Load: load},
		random: rand.New(rand.NewPCG(uint64(load.Seed), 0)),
	}
	for kind := crash; kind <= failover; kind++ {
		if faultSetOf(load.Faults).has(kind) {
			s.kinds = append(s.kinds, kind)
		}
	}
	return s
}

// What is remembered beyond these amounts is dropped, so memory stays flat.
const keepProcessStates, keepRedisBytes, keepAnswers = 20_000, 16 << 20, 50_000

func (s *stress) run(m *model) error {
	for s.Rounds < s.Load.Rounds {
		if err := s.round(m); err != nil {
			return err
		}
		if s.Rounds++; s.Load.Progress != nil {
			s.Load.Progress(s.Rounds)
		}
		if m.lab.States() > keepProcessStates {
			m.forgetProcesses()
		}
	}
	return nil
}

func (s *stress) round(m *model) error {
	w, err := m.newWorld(s.Load.Workers, false)
	if err != nil {
		return err
	}
	w.tally = &s.Tally
	for w.begin(); !w.over(); {
		if m.store.Bytes() > keepRedisBytes || len(m.answers) > keepAnswers {
			m.store.Forget()
			clear(m.answers)
		}
		next := s.choose(w)
		if next.kind >= crash {
			s.Injected[next.kind.fault()]++
		}
		if err := cmp.Or(w.apply(next), m.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// choose picks a step that is due, or a fault in its place, or else lets time pass.
func (s *stress) choose(w *world) move {
	if next, ok := s.anyStep(w, true); ok {
		return s.orFault(w, next)
	}
	if !w.timeCanPass() {
		next, _ := s.anyStep(w, false)
		return next
	}
	return w.passTime()
}

func (s *stress) anyStep(w *world, mustBeDue bool) (move, bool) {
	first := s.random.IntN(len(w.workers))
	for offset := range w.workers {
		i := (first + offset) % len(w.workers)
		n, due := w.steps(i)
		// A hold lasts past the TTL. Once another has got in, its end races with that worker.
		ending := !mustBeDue || w.outstayed(w.workers[w.leader(i)].paused) || w.outstayed(w.workers[i].slow)
		if !ending && w.workers[i].slow.on {
			n-- // the last step is the slow work
		}
		if due || n > 0 && ending {
			return move{step, uint8(s.random.IntN(n)), int16(i)}, true
		}
	}
	return move{}, false
}

func (w *world) outstayed(h hold) bool { return h.overtaken && h.age >= w.lease }

// orFault strikes about one step in ten of a worker at the lock. Waiters take
// most steps, so theirs are struck less often.
func (s *stress) orFault(w *world, next move) move {
	odds, i := 10, int(next.worker)
	if w.workers[i].phase == waiting && !w.redis.OwnedBy(i) {
		odds *= len(w.workers)
	}
	if len(s.kinds) == 0 || s.random.IntN(odds) != 0 {
		return next
	}
	places := w.places(s.kinds[s.random.IntN(len(s.kinds))], nil)
	if at := slices.IndexFunc(places, func(m move) bool { return m.worker == next.worker || !m.kind.hasWorker() }); at >= 0 {
		return places[at]
	}
	return next
}
