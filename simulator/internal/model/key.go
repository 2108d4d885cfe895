package model

import (
	"cmp"
	"slices"

	"example.com/locklab/simulator/internal/search"
)

// AppendKey encodes all that the future of a state depends on. With symmetry, it
// first sorts the workers, so that their names make no difference.
func (s *State) AppendKey(b []byte, symmetry bool) []byte {
	symmetry = symmetry && s.World.Symmetric() && !s.model.Scenario
	n := len(s.Monitor.Workers)
	var order, number, mention [WorkerLimit]int
	if symmetry {
		mention = s.firstMentions()
	}
	var traits [WorkerLimit][5]uint64
	for i := range n {
		t := &traits[i]
		t[0], t[1], t[2] = s.World.Traits(i)
		// Once nothing is left of a worker, it no longer matters whether it crashed or returned.
		if !symmetry || s.World.StateOf(i) != nil || mention[i] > 0 {
			t[3], t[4] = s.Monitor.Traits(i)
		}
		order[i] = i
	}
	if symmetry {
		slices.SortStableFunc(order[:n], func(i, j int) int {
			return cmp.Or(slices.Compare(traits[i][:], traits[j][:]), mention[i]-mention[j])
		})
	}
	for place, i := range order[:n] {
		number[i], b = place, search.Put(b, traits[i][:]...)
	}
	b = s.World.AppendKey(search.Put(b, uint64(s.reorders)), order[:n], number[:n])
	return s.Monitor.AppendKey(b, number[:n])
}

// firstMentions tells where the state first speaks of each worker, from 1. That tells apart those with equal traits.
func (s *State) firstMentions() (first [WorkerLimit]int) {
	for place, i := range s.Monitor.AppendMentions(s.World.AppendMentions(make([]int, 0, 32))) {
		if i >= 0 && i < WorkerLimit && first[i] == 0 {
			first[i] = place + 1
		}
	}
	return first
}
