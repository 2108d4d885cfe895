// Package search walks every state of a model breadth first, so the first path
// that it finds to a failure is a shortest one. It knows nothing of what it searches.
package search

import (
	"context"
	"errors"
	"slices"
)

// Failures is a set with a bit for each way in which a model can fail.
type Failures uint64

// Model is a graph of states.
type Model[State, Move any] interface {
	// Successors calls visit for each move from a state. The state that visit
	// gets is valid only until it returns.
	Successors(from *State, visit func(Move, *State) error) error
	// Judge tells what the last move broke, and whether the run ends here.
	Judge(*State) (broke Failures, final bool)
	// AppendKey appends bytes that are equal only for states with the same future.
	AppendKey(key []byte, s *State) []byte
	// Push and Pop keep a queue of states. Pop may reuse the memory that its argument has.
	Push(*State)
	Pop(*State)
	// Bytes estimates the memory of the model, with that queue.
	Bytes() int
}

// Path leads from one of the start states to another state.
type Path[Move any] struct {
	Start int
	Moves []Move
}

// ErrMemory reports a search that reached its MaxBytes.
var ErrMemory = errors.New("the search reached its memory limit")

// ErrLater is what Successors returns to be asked again, after other states have had their turn.
var ErrLater = errors.New("some successors are not ready")

// Search is one walk over a model.
type Search[State any, Move comparable] struct {
	Model    Model[State, Move]
	MaxBytes int
	Known    Failures // those that need no path, or have one
	// Found gets a shortest path to failures that are not yet Known.
	Found func(Failures, Path[Move]) error
	// Progress is called now and then.
	Progress func()

	seen   seen
	key    []byte
	trail  []link // how each state was first reached
	moves  numbering[Move]
	memory collector
}

// link is the move from an earlier state. A start state n has the parent -1-n.
type link struct{ parent, move int32 }

// States counts the different states so far.
func (s *Search[State, Move]) States() int { return len(s.trail) }

// Run returns nil only if it has visited every state that the starts lead to.
func (s *Search[State, Move]) Run(ctx context.Context, starts ...*State) error {
	s.seen = newSeen()
	for n, start := range starts {
		if err := s.visit(-1-n, *new(Move), start); err != nil {
			return err
		}
	}
	for at, levelEnd := 0, 0; at < s.States(); {
		if at == levelEnd {
			levelEnd = s.States()
		}
		end := min(at+batchSize, levelEnd)
		if err := s.checkLimits(ctx); err != nil {
			return err
		}
		if err := s.expand(at, end); err != nil {
			return err
		}
		at = end
	}
	return nil
}

// A batch is of states that are equally far from the start, so their order does not matter.
const batchSize = 512

// expand visits the successors of the next states in the queue, whose numbers go from first up to end.
func (s *Search[State, Move]) expand(first, end int) error {
	type numbered struct {
		number int
		state  *State
	}
	var from numbered
	var later []numbered
	visit := func(move Move, next *State) error { return s.visit(from.number, move, next) }
	for next := first; next < end || len(later) > 0; next++ {
		if next < end {
			if from.number = next; from.state == nil {
				from.state = new(State)
			}
			s.Model.Pop(from.state)
		} else {
			from, later = later[0], later[1:]
		}
		if err := s.Model.Successors(from.state, visit); errors.Is(err, ErrLater) {
			later, from.state = append(later, from), nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// visit reports what a state is the first to break, and queues it if it is new.
func (s *Search[State, Move]) visit(parent int, move Move, state *State) error {
	by := func() link { return link{int32(parent), int32(s.moves.number(move))} }
	broke, final := s.Model.Judge(state)
	if fresh := broke &^ s.Known; fresh != 0 {
		s.Known |= fresh
		if err := s.Found(fresh, s.path(by())); err != nil {
			return err
		}
	}
	if final {
		return nil
	}
	if s.key = s.Model.AppendKey(s.key[:0], state); s.seen.add(s.key) {
		s.trail = append(s.trail, by())
		s.Model.Push(state)
	}
	return nil
}

func (s *Search[State, Move]) path(last link) (path Path[Move]) {
	for ; last.parent >= 0; last = s.trail[last.parent] {
		path.Moves = append(path.Moves, s.moves.values[last.move])
	}
	path.Start = int(-1 - last.parent)
	slices.Reverse(path.Moves)
	return path
}

func (s *Search[State, Move]) checkLimits(ctx context.Context) error {
	if s.Progress != nil {
		s.Progress()
	}
	const linkBytes = 8
	if !s.memory.fits(s.seen.bytes()+linkBytes*cap(s.trail)+s.Model.Bytes(), s.MaxBytes) {
		return ErrMemory
	}
	return ctx.Err()
}
