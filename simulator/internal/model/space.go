package model

import (
	"errors"
	"slices"

	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/search"
	"example.com/locklab/simulator/internal/world"
)

// Space is the states within some bounds, as a search.Model.
type Space struct {
	Model     *Model
	Faults    KindSet
	First     KindSet // unless empty, the first fault is one of these
	MaxFaults int
	// Reorders, unless nil, says how often a run with so many faults may leave a fixed order.
	Reorders func(faults int) int

	Struck KindSet // the moves that were made
	Lost   int     // moves that were left out, because random sleeps did not lead there again
	// Blocked is set if moves were left out, because one caller would wait for another's mutex.
	Blocked *process.MutexError

	found search.Failures
	next  State
	moves []world.Move

	// The queue of states:
	worlds   world.Queue
	monitors monitor.Queue
	notes    search.Column[notes]
}

// Successors tries each move that is worth it, and each way in which that can end.
func (sp *Space) Successors(from *State, visit func(world.Move, *State) error) (later error) {
	// The three settings that change here are shared by all states of the search.
	if sp.found&deadlock != 0 { // one is enough: a long wait need not be sat out again
		from.Monitor.DeadlockAfter = 0
	}
	from.Monitor.IgnoreStock = sp.found&lostUpdate != 0
	sp.moves = sp.Choices(from, sp.moves[:0])
	for _, choice := range sp.moves {
		from.World.Impatient = choice != PlayOnMove // which would start again after each of its steps
		// A scenario's long wait may end in a race, so it is cut short only if it never ends.
		if choice == PlayOnMove && sp.Model.Scenario {
			if ends, err := from.waitEnds(&sp.next); err != nil {
				return err
			} else if ends {
				choice = TickMove
			}
		}
		for m, err := range from.Outcomes(Skipping(choice), &sp.next) {
			if err == nil {
				err = sp.settle(&sp.next)
			}
			if err == nil {
				sp.next.reorders += sp.reordersOf(from, choice)
				sp.Struck, sp.found = sp.Struck|1<<m.Kind, sp.found|sp.next.Broken
				err = visit(m, &sp.next)
			}
			switch {
			case errors.Is(err, process.ErrRare):
				sp.Lost++
			case errors.Is(err, search.ErrLater):
				later = err
			case err != nil && (from.World.Symmetric() || !errors.As(err, &sp.Blocked)):
				return err
			}
		}
	}
	return later
}

// settle forgets the processes that have ended or, at the end of a run, looks for a hang.
func (sp *Space) settle(s *State) error {
	if !s.Over() {
		return s.World.Retire((sp.Faults | sp.First).Has(world.Failover) && s.World.Faults < sp.MaxFaults)
	}
	releasing := func(k monitor.Worker) bool { return k.Phase == monitor.Releasing }
	if sp.found&Hang != 0 || s.Broken&deadlock != 0 || !slices.ContainsFunc(s.Monitor.Workers, releasing) {
		return nil
	}
	rest := s.CopyTo(new(State))
	rest.World.Impatient = false // until the next move
	for steps := 0; slices.ContainsFunc(rest.Monitor.Workers, releasing); steps++ {
		if rest.World.Now-s.World.Now >= s.World.Process.Horizon() || steps > 10*mostRetries {
			s.Broken |= Hang
			break
		}
		if err := rest.Apply(Skipping(rest.NextInOrder())); err != nil {
			return err
		}
	}
	return nil
}

// Judge completes search.Model, as do the methods below.
func (*Space) Judge(s *State) (search.Failures, bool) { return s.Broken, s.Over() }

// AppendKey merges states that differ only in the names of their workers.
func (*Space) AppendKey(b []byte, s *State) []byte { return s.AppendKey(b, true) }

// Push queues a state.
func (sp *Space) Push(s *State) {
	sp.worlds.Push(&s.World)
	sp.monitors.Push(&s.Monitor)
	sp.notes.Push(s.notes)
}

// Pop moves the first state of the queue into s.
func (sp *Space) Pop(s *State) {
	sp.worlds.Pop(&s.World)
	sp.monitors.Pop(&s.Monitor)
	s.notes = sp.notes.PopOne()
}

// Bytes estimates the memory of the model and of the queue.
func (sp *Space) Bytes() int {
	return sp.Model.Bytes() + sp.worlds.Bytes() + sp.monitors.Bytes() + sp.notes.Bytes()
}
