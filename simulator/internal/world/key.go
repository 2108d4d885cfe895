package world

import (
	"example.com/locklab/simulator/internal/search"
	"example.com/locklab/simulator/internal/token"
)

// Symmetric tells whether the workers could swap names: each has a process of its own.
func (w *World) Symmetric() bool { return len(w.processes) == len(w.workers) }

// Rank is equal for workers that are in the same situation, whatever they are called.
func (w *World) Rank(i int) uint64 {
	h, rank := w.hostOf(i), w.workers[i].deferred.code()
	if h.state != nil {
		rank += uint64(h.state.ID) << 32
	}
	return rank + 3*h.paused.code()
}

func (d Deferral) code() uint64 {
	return uint64(d.Age.Milliseconds())<<4 | uint64(d.Cause)<<1 | search.Bit(d.Overtaken)
}

// AppendKey encodes all that the future of the world depends on. It lists the workers
// in the given order, and calls worker i number[i]. Only a Symmetric world can be reordered.
func (w *World) AppendKey(b []byte, order, number []int) []byte {
	b = search.Put(b, uint64(w.Now.Milliseconds()), uint64(w.Faults), uint64(w.settable)<<1|search.Bit(w.violated), uint64(w.ahead.Milliseconds()))
	for _, s := range w.servers {
		b = search.Put(b, uint64(w.Redis.Renumbered(s.data, number).ID)<<1|search.Bit(s.down))
	}
	if b = search.Put(b, search.Bit(w.replica.cutOff)<<1|search.Bit(w.replica.data != nil)); w.replica.data != nil {
		b = search.Put(b, uint64(w.Redis.Renumbered(w.replica.data, number).ID))
	}
	for _, i := range order {
		k, h, id := &w.workers[i], w.hostOf(i), uint64(0)
		if h.state != nil {
			id = uint64(h.state.ID)
		}
		b = search.Put(b, id, h.paused.code(), k.deferred.code()<<4|uint64(k.phase)<<1|search.Bit(k.cancelled), uint64(len(h.known))<<5|uint64(k.turns)<<2|search.Bit(k.failedOver)<<1|search.Bit(k.blocked))
		for j := range len(h.known) / knownSize {
			b = appendKnown(b, token.Renumber(number)(knownToken(h.known, j)))
		}
	}
	b = search.Put(b, uint64(len(w.network)))
	for _, k := range w.network {
		request := 0
		if k.request != nil {
			request = k.request.ID
		}
		b = search.Put(b, uint64(number[k.worker]), uint64(k.session<<3|k.server), uint64(request), k.deferred.code(), uint64(len(k.reply)))
		b = append(b, k.reply...)
	}
	return b
}
