package model

import (
	"errors"
	"slices"

	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/world"
	"example.com/locklab/simulator/trace"
)

// Play makes move number n of a schedule, which nobody has checked yet.
func (s *State) Play(n int, m world.Move) error {
	if !s.Allows(m) {
		return s.misfit(n, m, s.whyNot(m))
	}
	if m.Outcome > 0 && !s.model.Runner.SampleRaces {
		return process.ErrRace
	}
	switch err := s.Apply(m); {
	case errors.Is(err, world.ErrMisfit):
		return s.misfit(n, m, err.Error())
	case err != nil || m.Outcome == 0 || s.World.Outcomes > 1:
		return err
	}
	return s.misfit(n, m, "the lock has no race there")
}

func (s *State) misfit(n int, m world.Move, reason string) error {
	if err := s.Confirm(); err != nil {
		return err
	}
	return &trace.MisfitError{Step: n, Word: Word(m), Reason: reason}
}

// Confirm runs each process again from its start, to see that it does the same.
func (s *State) Confirm() error {
	for i := range s.Monitor.Workers {
		if state := s.World.StateOf(i); state != nil {
			if err := s.model.Runner.Confirm(state); err != nil {
				return err
			}
		}
	}
	return nil
}

// Record turns the path of a search into a schedule that replays anywhere. It says how
// long each skip and each random sleep lasted, and its header has only what matters to it.
// For a deadlock, it ends as soon as playing on is enough to reach that.
func (m *Model) Record(setup Setup, path []world.Move, toDeadlock bool) (Schedule, error) {
	var moves []world.Move
	var move world.Move
	s, err := m.Start(setup, nil)
	watch := func(e *observe.Event, _ *monitor.Monitor, _ []monitor.Violation) {
		switch ms := int32(e.Duration.Milliseconds()); {
		case move == PlayOnMove:
		case e.Kind == observe.Drew:
			moves = append(moves, world.Move{Kind: world.Sleep, Worker: int16(e.Worker), Milliseconds: ms})
		case e.Kind == observe.Passed && e.Delayed:
			move.Milliseconds = ms
		case e.Kind == observe.Passed:
			move.Kind = world.Tick
		}
	}
	for n, rest := 0, new(State); err == nil && n < len(path); n++ {
		if s.Watch = nil; toDeadlock && s.deadlocks(rest) {
			moves = append(moves, PlayOnMove)
			break
		}
		move, s.Watch = path[n], watch
		err = s.Apply(move)
		moves = append(moves, move)
	}
	if !slices.ContainsFunc(moves, func(move world.Move) bool { return move.Kind == world.Linger }) {
		setup.Work = 0
	}
	if setup.Servers, setup.Slowest = m.Several(), false; setup.LongestFault == m.LongestFault(0) && !m.Runner.Jitter {
		setup.LongestFault = 0
	}
	return Schedule{Setup: setup, RandomTTLs: m.Runner.Numbers.Fixed(), Moves: moves}, err
}

// deadlocks tells whether playing on, in a copy, ends in a deadlock.
func (s *State) deadlocks(rest *State) bool {
	return s.CopyTo(rest).Apply(PlayOnMove) == nil && rest.Broken&deadlock != 0
}

// waitEnds plays on in a copy. It remembers the answer, for the states that come before that end.
func (s *State) waitEnds(rest *State) (bool, error) {
	if s.World.Now < s.waitsUntil {
		return true, nil
	}
	err := s.CopyTo(rest).Apply(PlayOnMove)
	if errors.Is(err, process.ErrRare) {
		err = errors.New("a long wait has random sleeps in it, and no two runs agree on how it goes on; turn that jitter off in the test")
	}
	if err != nil || rest.Broken&deadlock != 0 {
		return false, err
	}
	s.waitsUntil = rest.World.Now
	return true, nil
}
