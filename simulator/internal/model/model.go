// Package model joins a world and a monitor into the states that a search walks,
// for one lock or scenario. It also reads and writes schedules.
package model

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/world"
	"example.com/locklab/simulator/trace"
)

// lockKey is the name that every worker asks for.
const lockKey = "lock"

// Subject is what a model is made of.
type Subject struct {
	NewLock  process.NewLock
	Scenario *Scenario // in place of a lock
	TTL      time.Duration
	Servers  int // 0 leaves their number to the lock
	mode     process.Mode
}

// Model is what the simulator has learnt of one subject by running it. It is for one goroutine.
type Model struct {
	Profile
	world.Engine
	CrossSlot trace.Source // of the first script seen that a Cluster would refuse
	Ordered   bool         // requests to several servers were taken in the servers' order only
	Skipped   bool         // some retries were passed over

	ctx      context.Context
	scenario *world.Scenario
}

// With calls use with a model of the subject. Whenever the code turns out to be random
// in another way, it calls use again, with a slower model that allows for that.
func (s Subject) With(ctx context.Context, use func(*Model) error) error {
	code, err := s.code()
	if err != nil {
		return err
	}
	s.mode.Numbers = cmp.Or(s.mode.Numbers, &process.Numbers{})
	for luck := 8; ; {
		switch err := s.attempt(ctx, code, use); {
		case errors.Is(err, process.ErrRace) && !s.mode.SampleRaces:
			s.mode.SampleRaces = true
		case errors.Is(err, process.ErrJitter):
			s.mode.Jitter, s.mode.SampleRaces = true, false
		case s.mode.Jitter && luck > 0 && (errors.Is(err, process.ErrRare) || errors.As(err, new(*trace.MisfitError))):
			luck-- // other sleeps may do
		case !errors.Is(err, process.ErrNumber):
			return err
		}
	}
}

func (s Subject) attempt(ctx context.Context, code process.Code, use func(*Model) error) error {
	redis, err := store.New()
	if err != nil {
		return err
	}
	m := &Model{ctx: ctx, Engine: world.NewEngine(process.NewRunner(ctx, code, s.mode), redis)}
	defer func() { m.Runner.Close(); redis.Close() }()
	if err := m.survey(s); err != nil {
		return err
	}
	return use(m)
}

// Playing returns the subject as a schedule needs it.
func (s Subject) Playing(schedule Schedule) Subject {
	jitter := slices.ContainsFunc(schedule.Moves, func(m world.Move) bool { return m.Kind == world.Sleep })
	s.TTL, s.Servers, s.mode = schedule.TTL, schedule.Servers, process.Mode{Jitter: jitter, SampleRaces: jitter, Thorough: true, Numbers: &process.Numbers{Preferred: schedule.RandomTTLs}}
	return s
}

func (s Subject) code() (process.Code, error) {
	switch {
	case s.Scenario != nil:
		return process.Code{Tasks: s.Scenario.tasks()}, s.Scenario.check()
	case s.NewLock == nil:
		return process.Code{}, errors.New("there is no lock to run: newLock is nil")
	}
	return process.Code{NewLock: s.NewLock}, nil
}

// ForgetProcesses drops what the lock's code has done, to free its memory.
func (m *Model) ForgetProcesses() {
	m.Runner.Forget()
	m.ForgetRedis() // its answers are to the old requests
}

// Setup is all that is decided before the first move.
type Setup struct {
	Workers int
	Servers int  // if there are several; the model has its own count
	Shared  bool // the first two are one process
	TTL     time.Duration
	// LongestFault is 0 for the profile's. With Work at 0, the work takes no time.
	LongestFault, Work time.Duration
	// The last Late workers arrive Arrival late.
	Late    int
	Arrival time.Duration
	Turns   int  // that the first worker takes; 0 is the same as 1
	Warn    bool // see monitor.Rules
	// Slowest is for a search. A schedule gives the time of each random sleep.
	Slowest bool
}

// ProcessOf numbers the process of each worker.
func (s Setup) ProcessOf() []int {
	processOf := make([]int, s.Workers)
	for i := range processOf {
		if processOf[i] = i; s.Shared {
			processOf[i] = max(0, i-1)
		}
	}
	return processOf
}

// Starts returns the state in which all workers are on time and, if they may be late, the one in which all but the first are.
func (m *Model) Starts(onTime Setup) (setups []Setup, starts []*State, err error) {
	setups = []Setup{onTime}
	if onTime.Late = onTime.Workers - 1; onTime.Arrival > 0 && onTime.Late > 0 {
		setups = append(setups, onTime)
	}
	starts = make([]*State, len(setups))
	for i := 0; i < len(setups) && err == nil; i++ {
		starts[i], err = m.Start(setups[i], nil)
	}
	return setups, starts, err
}

// Start returns the state before the first move. watch may be nil.
func (m *Model) Start(setup Setup, watch Watcher) (*State, error) {
	if m.Scenario {
		if err := setup.fits(m.scenario); err != nil {
			return nil, err
		}
	}
	config := m.ProcessConfig()
	config.Warn = setup.Warn
	w, events, err := world.New(&world.Config{
		Engine: &m.Engine, Process: config, Scenario: m.scenario, Servers: m.Servers, Waits: m.Waits, Turns: max(0, setup.Turns-1), Slowest: setup.Slowest,
		ProcessOf: setup.ProcessOf(), LockKeys: m.LockKeys, Lease: m.Lease, Skew: m.Skew(),
		LongestFault: m.LongestFault(setup.LongestFault), Work: setup.Work, Arrival: setup.Arrival,
	}, setup.Late)
	if err != nil {
		return nil, err
	}
	s := &State{World: w, Monitor: monitor.New(m.Rules(setup)), Watch: watch, notes: notes{model: m}}
	s.observe(events)
	return s, nil
}
