package model

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/search"
	"example.com/locklab/simulator/internal/world"
	"example.com/locklab/simulator/trace"
)

// State is one moment of a run. A move changes the world and yields events, and
// the monitor turns those into violations.
type State struct {
	World   world.World
	Monitor monitor.Monitor
	Broken  search.Failures // by the last move
	Watch   Watcher
	notes
}

// notes are what a search keeps with a state.
type notes struct {
	reorders   int           // moves that left the fixed order, where a search limits them
	waitsUntil time.Duration // see waitEnds
	model      *Model
}

// Watcher is told of each event, after the monitor.
type Watcher func(*observe.Event, *monitor.Monitor, []monitor.Violation)

// PlayOn is a move made of many: see State.playOn.
const PlayOn = world.Kinds

// The moves that let time pass.
var (
	TickMove   = world.Move{Kind: world.Tick, Worker: observe.Nobody}
	PlayOnMove = world.Move{Kind: PlayOn, Worker: observe.Nobody}
)

var properties = trace.AllProperties()

// FailureOf returns the bit of a property.
func FailureOf(p trace.Property) search.Failures { return 1 << slices.Index(properties, p) }

// Properties lists the properties among failures. It is never nil.
func Properties(failures search.Failures) []trace.Property {
	return slices.DeleteFunc(trace.AllProperties(), func(p trace.Property) bool { return failures&FailureOf(p) == 0 })
}

// Failures that are no properties.
const (
	// Unexcused has a second bit for each property; see trace.Finding.
	Unexcused      search.Failures = 0xffff << unexcusedShift
	unexcusedShift                 = 16
	// Hang is a call that has done its work but never returns.
	Hang search.Failures = 1 << 32
)

// UnexcusedProperties lists the properties that have that second bit.
func UnexcusedProperties(failures search.Failures) []trace.Property {
	return Properties(failures & Unexcused >> unexcusedShift)
}

var deadlock, lostUpdate = FailureOf(trace.Deadlock), FailureOf(trace.LostUpdate)

// CopyTo makes other the same moment, reusing its memory.
func (s *State) CopyTo(other *State) *State {
	s.World.CopyTo(&other.World)
	s.Monitor.CopyTo(&other.Monitor)
	other.Broken, other.Watch, other.notes = s.Broken, s.Watch, s.notes
	return other
}

// Over tells whether nothing is left that could break a property.
func (s *State) Over() bool { return s.Broken&deadlock != 0 || s.World.Over() }

// Apply makes a move that is allowed.
func (s *State) Apply(m world.Move) error {
	if s.Broken = 0; m.Kind == PlayOn {
		return s.playOn()
	}
	events, err := s.World.Apply(m)
	s.observe(events)
	return err
}

// Outcomes makes a move once for each way in which it can end, each time on a fresh copy of s in next.
func (s *State) Outcomes(m world.Move, next *State) iter.Seq2[world.Move, error] {
	return func(yield func(world.Move, error) bool) {
		for outcomes := 1; int(m.Outcome) < outcomes; m.Outcome++ {
			err := s.CopyTo(next).Apply(m)
			if outcomes = max(outcomes, next.World.Outcomes); !yield(m, err) {
				return
			}
		}
	}
}

func (s *State) observe(events []observe.Event) {
	for i := range events {
		if call := events[i].Call; call != nil && call.CrossSlot {
			s.model.CrossSlot = cmp.Or(s.model.CrossSlot, call.Source)
		}
		s.model.Skipped = s.model.Skipped || events[i].Kind == observe.Passed && events[i].Delayed
		violations := s.Monitor.Observe(&events[i])
		for _, v := range violations {
			if s.Broken |= FailureOf(v.Property); v.Unexcused {
				s.Broken |= FailureOf(v.Property) << unexcusedShift
			}
		}
		if s.Watch != nil {
			s.Watch(&events[i], &s.Monitor, violations)
		}
	}
}

// playOn runs without faults, in a fixed order, until a worker enters the work,
// nobody is left to, or the monitor calls the wait a deadlock.
func (s *State) playOn() error {
	defer func() { s.World.Outcomes = 1 }()
	quiet := make([]observe.Event, 1)
	for !s.Over() {
		next := s.NextInOrder()
		if next.Kind == world.Tick {
			quiet[0] = observe.Event{Kind: observe.Quiet, Worker: observe.Nobody, At: s.World.Now, Keys: s.World.Keys()}
			if s.observe(quiet); s.Over() {
				break
			}
		}
		events, err := s.World.Apply(Skipping(next))
		s.observe(events)
		if err = cmp.Or(err, s.model.ctx.Err()); err != nil || slices.ContainsFunc(events, isEntry) {
			return err
		}
	}
	return nil
}

// Skipping lets a tick pass over a waiter's retries.
func Skipping(m world.Move) world.Move {
	if m.Kind == world.Tick {
		m.Kind = world.Skip
	}
	return m
}

func isEntry(e observe.Event) bool { return e.Kind == observe.Entered }

// NextInOrder returns the move of a scheduler that means no harm.
func (s *State) NextInOrder() world.Move {
	var room [4]world.Step
	for i := range s.Monitor.Workers {
		if len(s.World.Steps(i, room[:0])) > 0 {
			return world.Move{Kind: world.TakeStep, Worker: int16(i)}
		}
	}
	return TickMove
}

// KindSet has a bit for each kind of move.
type KindSet uint32

// Has tells whether a kind is in the set.
func (set KindSet) Has(kind world.Kind) bool { return set&(1<<kind) != 0 }

// Faultless are the moves of a run in which nothing goes wrong.
const Faultless KindSet = 1<<world.TakeStep | 1<<world.Tick | 1<<world.Linger

// Moves appends the moves of some kinds that can be made now. Of two schedules of
// one length a search finds the one whose moves come first here.
func (s *State) Moves(kinds KindSet, list []world.Move) []world.Move {
	if s.Over() {
		return list
	}
	if kinds.Has(world.DelayReply) { // a slow reply is easier to follow than the slow request after it
		list = s.World.Moves(world.DelayReply, list)
	}
	for kind := range world.Kinds {
		if n := len(list); kinds.Has(kind) && kind != world.DelayReply {
			if list = s.World.Moves(kind, list); kind == world.Tick && len(list) > n {
				list[n] = s.passTime()
			}
		}
	}
	return list
}

// passTime returns the move that lets time pass. Once a wait has lasted a lease
// more than a takeover needs, what is left to learn is only whether it ever ends.
func (s *State) passTime() world.Move {
	if s.Monitor.Unused >= s.model.Lease+s.model.Takeover {
		return PlayOnMove
	}
	return TickMove
}

// Allows tells whether a schedule may make a move now.
func (s *State) Allows(m world.Move) bool {
	m.Outcome, m.Milliseconds = 0, 0
	return !s.Over() && (m.Kind == PlayOn || slices.Contains(s.World.Moves(m.Kind, nil), m))
}
