package simulator

import (
	"fmt"
	"slices"

	"example.com/locklab/simulator/internal/process"
)

// search is a breadth-first walk over worlds, so the first schedule that it
// finds for a property is a shortest one.
type search struct {
	*model
	bounds Bounds
	faults faultSet
	// reorders says how often a run with so many faults may leave the fixed order.
	reorders func(faults int) int
	report   *Report
	seen     *seenWorlds
	// trail leads back from each world to the start: how it was first reached.
	trail []link
	found properties
}

type link struct {
	from int32
	by   move
}

type reached struct {
	*world
	at int32 // in the trail
}

// search adds what it finds to the report, and says why it stopped early, if it did.
func (m *model) search(b Bounds, r *Report, reorders func(faults int) int) (stopped string, err error) {
	start, err := m.newWorld(b.Workers, b.Layout == Shared)
	if err != nil {
		return "", err
	}
	s := &search{model: m, bounds: b, faults: faultSetOf(b.Faults), reorders: reorders, report: r, seen: newSeenWorlds(), trail: []link{{}}}
	for _, p := range r.Broken() {
		s.found |= bitOf(p)
	}
	start.begin()
	if err := s.record(start, 0); err != nil {
		return "", err
	}
	r.States++
	var moves []move
	var spare []*world // worlds that are done with, to copy others into
	next := new(world)
	for queue := []reached{{start, 0}}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		if from.at%1024 == 0 {
			if stopped, err := s.pulse(len(queue)); stopped != "" || err != nil {
				return stopped, err
			}
		}
		if s.found.has(Deadlock) { // a long wait need not be sat out again
			from.patience = patience{}
		}
		moves = s.choices(from.world, moves[:0])
		for _, by := range moves {
			from.copyTo(next).reorders += s.reordersOf(from.world, by)
			if err := next.apply(by); err != nil {
				return "", err
			}
			if err := s.record(next, from.at, by); err != nil {
				return "", err
			}
			if next.over() {
				if err := s.checkReturns(next, from.at, by); err != nil {
					return "", err
				}
				continue
			}
			if err := next.retire(); err != nil {
				return "", err
			}
			if s.seen.add(next) {
				queue = append(queue, reached{next, int32(len(s.trail))})
				s.trail = append(s.trail, link{from.at, by})
				r.States++
				if next = new(world); len(spare) > 0 {
					next, spare = spare[len(spare)-1], spare[:len(spare)-1]
				}
			}
		}
		spare = append(spare, from.world)
	}
	return "", nil
}

// pulse reports progress, and checks the context and the memory limit.
func (s *search) pulse(queued int) (stopped string, err error) {
	if s.bounds.Progress != nil {
		s.bounds.Progress(s.report.States)
	}
	const garbageFactor, worldBytes, workerBytes = 2, 160, 96
	bytes := s.bytes() + s.seen.bytes + 16*len(s.trail) + queued*(worldBytes+workerBytes*s.bounds.Workers)
	if garbageFactor*bytes>>20 >= s.bounds.MemoryMB {
		return fmt.Sprintf("it reached its memory limit of %d MB", s.bounds.MemoryMB), nil
	}
	return "", s.ctx.Err()
}

// record reports the properties that w is the first to break.
func (s *search) record(w *world, from int32, last ...move) error {
	fresh := w.broken &^ s.found
	if fresh == 0 {
		return nil
	}
	s.found |= fresh
	for _, p := range fresh.list() {
		if err := s.model.record(s.report, p, w.schedule(s.path(from, last...))); err != nil {
			return err
		}
	}
	return nil
}

// path returns the moves that lead to a place in the trail, and then last.
func (s *search) path(to int32, last ...move) (moves []move) {
	for at := to; at != 0; at = s.trail[at].from {
		moves = append(moves, s.trail[at].by)
	}
	slices.Reverse(moves)
	return append(moves, last...)
}

// checkReturns notes the first run that ends with a call asleep for good after its work.
func (s *search) checkReturns(w *world, from int32, last move) error {
	for i := range w.workers {
		if w.workers[i].phase != releasing || s.report.Hang != "" {
			continue
		}
		state := w.workers[w.leader(i)].process
		idle, err := w.lab.Idle(state)
		if err != nil {
			return err
		}
		if idle == process.Horizon && state.Sessions == 0 {
			s.report.Hang = w.schedule(s.path(from, last)).String()
			s.report.Notes = append(s.report.Notes, fmt.Sprintf("%s's call of the lock never returns after %s.", workerName(i), s.report.Hang))
		}
	}
	return nil
}
