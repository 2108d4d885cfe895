package simulator

import (
	"math"
	"slices"
)

// anyOrder is the limit on reorders of a search that has none.
const anyOrder = math.MaxInt

// choices appends the moves that a search has to try.
func (s *search) choices(w *world, list []move) []move {
	faults, left := s.faults, s.bounds.MaxFaults-w.faults
	if left == 0 || w.reorders > s.reorders(w.faults+1) {
		faults = 0
	}
	if s.reorders(0) == anyOrder {
		return w.movesWorthTrying(faults, left, list)
	}
	return slices.DeleteFunc(w.moves(faults, list), func(m move) bool {
		return w.reorders+s.reordersOf(w, m) > s.reorders(w.faults)
	})
}

func (s *search) reordersOf(w *world, m move) int {
	if s.reorders(0) == anyOrder || m.kind >= crash || m == w.fixedOrder() {
		return 0
	}
	return 1
}

// fixedOrder returns the next move of a scheduler that looks for trouble: it
// ends the work late, and a hold just after someone else has got in.
func (w *world) fixedOrder() move {
	const (
		overtakenHold = iota
		dueCommand
		dueWork
		timePasses
		heldCommand
		heldWork
		nothing
	)
	best, bestRank := move{}, nothing
	if w.timeCanPass() {
		best, bestRank = w.passTime(), timePasses
	}
	for i := range w.workers {
		var room [4]action
		for index, a := range w.actions(i, room[:0]) {
			h, rank := w.workers[w.leader(i)].paused, dueCommand
			if a.endsWork() {
				if rank = dueWork; !h.on {
					h = w.workers[i].slow
				}
			}
			if h.overtaken {
				rank = overtakenHold
			} else if h.on {
				rank += heldCommand - dueCommand
			}
			if rank < bestRank {
				best, bestRank = move{step, uint8(index), int16(i)}, rank
			}
		}
	}
	return best
}

// movesWorthTrying leaves out orders that can only repeat others. A pause or
// slow work matters only if time then passes, and until then it commutes with
// everything. So it is tried only where time can pass next.
func (w *world) movesWorthTrying(faults faultSet, faultsLeft int, list []move) []move {
	const holds = faultSet(1<<slow | 1<<pause)
	if faults&holds != 0 && w.processesDue() > faultsLeft {
		faults &^= holds
	}
	list = w.moves(faults, list)
	if w.any(func(k *worker) bool { return k.paused.on && k.paused.age == 0 || k.slow.on && k.slow.age == 0 }) {
		return slices.DeleteFunc(list, func(m move) bool { return m.kind != tick && m.kind != playOn && !holds.has(m.kind) })
	}
	return list
}

func (w *world) processesDue() (n int) {
	last := -1
	for i := range w.workers {
		if _, due := w.steps(i); due && w.leader(i) != last {
			n, last = n+1, w.leader(i)
		}
	}
	return n
}
