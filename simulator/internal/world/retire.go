package world

import (
	"slices"

	"example.com/locklab/simulator/internal/store"
)

// Retire forgets the history of each process that will never send again, so that
// worlds merge which differ only in how it got there.
func (w *World) Retire(mayFailOver bool) error {
	for p, h := range w.processes {
		switch {
		case h == (host{}) || !w.isDone(p):
			continue
		case h.state == nil: // it has crashed
			w.processes[p] = host{}
			continue
		case h.state.Retired:
			continue
		case h.state.Sessions != 0 && (mayFailOver || !w.outOfReach(p)): // it might answer a broken connection, or a message
			continue
		}
		if _, err := w.idleOf(h.state); err != nil { // Runner.Retire would wait for it
			return err
		}
		rest, silent, err := w.Runner.Retire(h.state)
		if err != nil {
			return err
		}
		if silent {
			w.processes[p] = host{state: rest}
		}
	}
	return nil
}

// isDone tells whether a process has no worker, no request and nothing in the network.
func (w *World) isDone(p int) bool {
	if state := w.processes[p].state; state != nil && len(state.Requests) > 0 {
		return false
	}
	return !slices.ContainsFunc(w.workersOf(p), func(k worker) bool { return k.phase != Gone }) &&
		!slices.ContainsFunc(w.network, func(k packet) bool { return w.ProcessOf[k.worker] == p })
}

// outOfReach tells whether no message can come to a process any more: the
// names of its channels are its own tokens, and nobody else has those.
func (w *World) outOfReach(p int) bool {
	for _, h := range w.processes {
		for n := range len(h.known) / knownSize {
			if knownToken(h.known, n).Owner == p+1 {
				return false
			}
		}
	}
	reaches := func(data *store.State) bool { return data != nil && data.CanReach(p) }
	return w.Symmetric() && !reaches(w.replica.data) && !slices.ContainsFunc(w.servers, func(s server) bool { return reaches(s.data) })
}
