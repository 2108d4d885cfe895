package simulator

import (
	"fmt"
	"slices"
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
	if err := s.record(start, 0, nil); err != nil {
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
		from.impatient = s.found.has(Deadlock)
		moves = s.choices(from.world, moves[:0])
		for _, by := range moves {
			from.copyTo(next).reorders += s.reordersOf(from.world, by)
			if err := next.apply(by); err != nil {
				return "", err
			}
			if err := s.record(next, from.at, &by); err != nil {
				return "", err
			}
			if next.over() {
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
func (s *search) record(w *world, from int32, last *move) error {
	fresh := w.broken &^ s.found
	if fresh == 0 {
		return nil
	}
	s.found |= fresh
	var moves []move
	if last != nil {
		moves = append(moves, *last)
	}
	for at := from; at != 0; at = s.trail[at].from {
		moves = append(moves, s.trail[at].by)
	}
	slices.Reverse(moves)
	for _, p := range fresh.list() {
		if err := s.model.record(s.report, p, w.schedule(moves)); err != nil {
			return err
		}
	}
	return nil
}
