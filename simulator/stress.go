package simulator

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/world"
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
	Faults  []Fault       `json:"faults"`            // the kinds to inject; none if empty
	TTL     time.Duration `json:"ttl_ns"`            // DefaultTTL if 0
	Servers int           `json:"servers,omitempty"` // as in Bounds
	// Work, unless 0, is the median time of the work. That time is log-normal with a σ of 1, so one in a
	// hundred takes over ten times as long. It is independent of the TTL, and replaces the fault Slow.
	Work time.Duration `json:"work_ns,omitempty"`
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
	// Takeovers counts the workers that crashed in the work while they held the lock, if another
	// got in afterwards. CrashWait is the mean time from such a crash to that entry.
	Takeovers int           `json:"takeovers"`
	CrashWait time.Duration `json:"crash_wait_ns"`
	Load      Load          `json:"load"`
}

// Stress runs workers in a random order under random faults. The same seed gives the same run.
func Stress(ctx context.Context, newLock NewLock, load Load) (Tally, error) {
	load.TTL = cmp.Or(load.TTL, DefaultTTL)
	var err error
	load.Faults, err = checkedFaults(load.Faults)
	if err = cmp.Or(err, model.InRange("workers", load.Workers, 1, StressWorkerLimit), model.InRange("rounds", load.Rounds, 1, RoundLimit),
		model.Setup{Workers: 1, TTL: load.TTL, Work: load.Work, Servers: load.Servers}.Check()); err != nil {
		return Tally{}, err
	}
	if load.Work > 0 {
		load.Faults = slices.DeleteFunc(load.Faults, func(f Fault) bool { return f == Slow })
	}
	s := newStress(load)
	err = model.Subject{NewLock: newLock, TTL: load.TTL, Servers: load.Servers}.With(ctx, func(m *model.Model) error {
		s = newStress(load)
		return s.run(ctx, m)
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
	faults []Fault

	working map[int]bool
	crashed []time.Duration // when a holder did, if nobody has got in since
	waited  time.Duration   // the sum over all takeovers
}

func newStress(load Load) *stress {
	return &stress{
		Tally:  Tally{Injected: map[Fault]int{}, Violations: map[Property]int{}, Load: load},
		random: rand.New(rand.NewPCG(uint64(load.Seed), 0)),
		faults: slices.DeleteFunc(AllFaults(), func(f Fault) bool { return !slices.Contains(load.Faults, f) }),
	}
}

// What is remembered beyond these amounts is dropped, so memory stays flat.
const keepProcessStates, keepRedisBytes = 20_000, 8 << 20

func (s *stress) run(ctx context.Context, m *model.Model) error {
	for s.Rounds < s.Load.Rounds {
		if err := s.round(ctx, m); err != nil {
			return err
		}
		if s.Rounds++; s.Load.Progress != nil {
			s.Load.Progress(s.Rounds)
		}
		if m.Runner.States() > keepProcessStates {
			m.ForgetProcesses()
		}
	}
	return nil
}

func (s *stress) round(ctx context.Context, m *model.Model) error {
	s.working, s.crashed = map[int]bool{}, nil
	state, err := m.Start(model.Setup{Workers: s.Load.Workers}, s.count)
	if err != nil {
		return err
	}
	state.World.LetSleepersLag()
	for err == nil && !state.Over() {
		if m.RedisBytes() > keepRedisBytes {
			m.ForgetRedis()
		}
		next := s.choose(state)
		if next.Kind.IsFault() {
			s.Injected[model.FaultOf(next.Kind)]++
		}
		if m.Runner.SampleRaces || m.Runner.Jitter {
			next.Outcome = uint16(s.random.Uint32())
		}
		err = cmp.Or(state.Apply(model.Skipping(next)), ctx.Err())
	}
	return err
}

func (s *stress) count(e *observe.Event, m *monitor.Monitor, broken []monitor.Violation) {
	switch e.Kind {
	case observe.Entered:
		for _, at := range s.crashed {
			s.Takeovers, s.waited = s.Takeovers+1, s.waited+e.At-at
			s.CrashWait = (s.waited / time.Duration(s.Takeovers)).Round(time.Millisecond)
		}
		s.Acquisitions, s.working[e.Worker], s.crashed = s.Acquisitions+1, true, nil
	case observe.Crashed:
		// Nobody waits for a worker that has already lost the lock.
		if s.working[e.Worker] && m.Owns(e.Worker) {
			s.crashed = append(s.crashed, e.At)
		}
		delete(s.working, e.Worker)
	case observe.Left, observe.Panicked:
		delete(s.working, e.Worker)
	}
	for _, v := range broken {
		s.Violations[v.Property]++
	}
}

// choose picks a step that is due, or a fault in its place, or else lets time pass.
func (s *stress) choose(state *model.State) world.Move {
	// Clocks can be set only at a few moments, so they get their own chance.
	if slices.Contains(s.faults, Skew) {
		if skews := state.World.Moves(world.Ahead+world.Kind(s.random.IntN(2)), nil); len(skews) > 0 && s.random.IntN(4) == 0 {
			return skews[s.random.IntN(len(skews))]
		}
	}
	if s.Load.Work > 0 {
		for _, i := range slices.Sorted(maps.Keys(s.working)) {
			if !state.World.Deferred(i) {
				return s.orFault(state, world.Move{Kind: world.Linger, Worker: int16(i), Milliseconds: s.drawWork()})
			}
		}
	}
	// A fault lasts past the TTL. Once another has got in, its end races with that worker.
	isDue := func(d world.Deferral) bool { return !d.On() || d.Timed() || d.Overtaken && d.Age >= state.World.Lease }
	if next, ok := s.anyStep(state, isDue); ok {
		return s.orFault(state, next)
	}
	if over := state.Moves(1<<world.Failover, nil); len(over) > 0 && state.World.Synced() && state.World.Waits {
		return over[0] // no WAIT would ever succeed again
	}
	if time := state.Moves(1<<world.Tick, nil); len(time) > 0 {
		return time[0]
	}
	next, _ := s.anyStep(state, func(world.Deferral) bool { return true })
	return next
}

// drawWork returns the time of one piece of work, in milliseconds.
func (s *stress) drawWork() int32 {
	takes := float64(s.Load.Work.Milliseconds()) * math.Exp(s.random.NormFloat64())
	return int32(min(max(1, math.Round(takes)), math.MaxInt32))
}

func (s *stress) anyStep(state *model.State, fits func(world.Deferral) bool) (world.Move, bool) {
	first := s.random.IntN(s.Load.Workers)
	for offset := range s.Load.Workers {
		var room [4]world.Step
		var fitting []world.Move
		i := (first + offset) % s.Load.Workers
		for index, step := range state.World.Steps(i, room[:0]) {
			if fits(step.Deferral) {
				fitting = append(fitting, world.Move{Kind: world.TakeStep, Index: uint8(index), Worker: int16(i)})
			}
		}
		if fitting != nil {
			return fitting[s.random.IntN(len(fitting))], true
		}
	}
	return world.Move{}, false
}

// orFault strikes about one step in ten of a worker at the lock. Waiters take
// most steps, so theirs are struck less often.
func (s *stress) orFault(state *model.State, next world.Move) world.Move {
	odds, i := 10, int(next.Worker)
	if state.World.Phase(i) == world.Waiting && !state.Monitor.Owns(i) {
		odds *= s.Load.Workers
	}
	if len(s.faults) == 0 || s.random.IntN(odds) != 0 {
		return next
	}
	places := slices.DeleteFunc(state.Moves(model.KindsOf(s.faults[s.random.IntN(len(s.faults))]), nil), func(m world.Move) bool {
		return m.Worker != next.Worker && m.Worker != observe.Nobody || m.Kind == world.Down && !canSpareAServer(state)
	})
	if len(places) == 0 {
		return next
	}
	return places[s.random.IntN(len(places))]
}

// canSpareAServer tells whether a majority would be left. Without one, every round would only deadlock.
func canSpareAServer(state *model.State) bool {
	up := 0
	for server := range state.World.Servers {
		if !state.World.Down(server) {
			up++
		}
	}
	return up-1 > state.World.Servers/2
}
