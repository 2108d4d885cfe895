package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/token"
	"example.com/locklab/simulator/internal/world"
)

// Scenario is simulator.Scenario.
type Scenario struct {
	Setup   process.Task
	Workers []process.Task
	Always  process.Task
	Finally process.Task
	Locks   []string
}

// The numbers of a scenario's tasks.
const (
	setupTask = iota
	alwaysTask
	finallyTask
	firstWorkerTask
)

func (s *Scenario) tasks() []process.Task {
	return append([]process.Task{s.Setup, s.Always, s.Finally}, s.Workers...)
}

func (s *Scenario) check() error {
	if at := slices.IndexFunc(s.Workers, func(task process.Task) bool { return task == nil }); at >= 0 {
		return fmt.Errorf("the scenario's Workers[%d] is nil", at)
	}
	return nil
}

func (s Setup) fits(scenario *world.Scenario) error {
	switch {
	case s.Workers != len(scenario.Workers):
		return fmt.Errorf("the schedule is for %d workers, but the scenario has %d", s.Workers, len(scenario.Workers))
	case s.Shared || s.Turns > 1 || s.Warn || s.Work > 0:
		return errors.New("a shared process, turns, warnings and the time of the work are for a lock: in a scenario, write them into the workers")
	}
	return nil
}

// surveyScenario runs the set-up, and then each worker alone.
func (m *Model) surveyScenario(s *Scenario) error {
	whole := &world.Scenario{Data: m.Redis.Empty()}
	if s.Setup != nil {
		result, err := m.Perform(setupTask, whole.Data, 0)
		if err == nil && result.Err != "" {
			err = errors.New("it returned: " + token.Pattern(result.Err))
		}
		if err != nil {
			return fmt.Errorf("in the scenario's Setup at %v, %w", process.SourceOf(s.Setup), err)
		}
		whole.Data = result.Data
	}
	var lease, total time.Duration
	var failures []string
	m.LockKeys = slices.Clone(s.Locks)
	for i := range s.Workers {
		m.scenario = &world.Scenario{Workers: []int{firstWorkerTask + i}, Data: whole.Data}
		alone, err := m.surveyWorker()
		if err != nil {
			return err
		}
		for _, key := range alone.keys {
			if s.Locks == nil && alone.isLock(key) || store.KeySet(s.Locks).Has(key.Name) {
				m.LockKeys, lease = append(m.LockKeys, token.Pattern(key.Name)), max(lease, key.TTL)
			}
		}
		if alone.end.World.Phase(0) == world.Gone {
			total, failures = total+alone.end.World.Now, append(failures, alone.end.World.StateOf(0).Callers[0].Err)
		}
		whole.Workers = append(whole.Workers, firstWorkerTask+i)
	}
	if len(failures) == len(s.Workers) && !slices.Contains(failures, "") {
		m.LoneFailure = token.Pattern(failures[0])
	}
	if lease > 0 {
		m.TTL, m.Lease = lease, lease
	}
	if s.Always != nil {
		whole.Always = &world.Invariant{Task: alwaysTask, Source: process.SourceOf(s.Always)}
	}
	if s.Finally != nil {
		whole.Finally = &world.Invariant{Task: finallyTask, Source: process.SourceOf(s.Finally)}
	}
	m.scenario, m.Takeover = whole, m.Lease
	m.DeadlockAfter, m.Invariants = max(longestTimeout, 4*(m.Lease+total)), s.Always != nil || s.Finally != nil
	return checkLease(m.Lease)
}

// longestTimeout outlasts the waits that business code gives up by itself.
const longestTimeout = 90 * time.Second

// loneRun is what a worker does with nobody else there.
type loneRun struct {
	keys   []store.Key // that it wrote, each with its longest TTL
	leased []string    // those that it wrote by SET NX
	end    *State
}

func (m *Model) surveyWorker() (run loneRun, err error) {
	watch := func(e *observe.Event, _ *monitor.Monitor, _ []monitor.Violation) {
		for i := 0; e.Kind == observe.Ran && i < len(e.Call.Changes); i++ {
			key, args := store.Find(e.Keys, e.Call.Changes[i].Key), e.Call.Commands[0]
			if key == nil || slices.ContainsFunc(run.keys, func(k store.Key) bool { return k.Name == key.Name && k.TTL >= key.TTL }) {
				continue
			}
			if run.keys = append(run.keys, *key); args[0] == "SET" && slices.ContainsFunc(args[3:], func(arg string) bool { return strings.EqualFold(arg, "nx") }) {
				run.leased = append(run.leased, key.Name)
			}
		}
	}
	run.end, err = m.Start(Setup{Workers: 1}, watch)
	for steps := 0; err == nil && run.end.World.Phase(0) != world.Gone && steps < mostRetries; steps++ {
		err = run.end.Apply(Skipping(run.end.NextInOrder()))
	}
	if err == nil {
		err = run.end.Confirm()
	}
	return run, err
}

// isLock guesses. A worker that never returns, as it waits for another or for itself, holds the keys with its token.
func (r loneRun) isLock(key store.Key) bool {
	switch {
	case key.TTL > TTLLimit:
		return false
	case key.TTL > 0 && slices.Contains(r.leased, key.Name):
		return true
	case r.end.World.Phase(0) != world.Gone:
		return token.In(key.Items.All()...) != nil
	}
	return store.Find(r.end.World.Keys(), key.Name) == nil
}
