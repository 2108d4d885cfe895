package world

import (
	"example.com/locklab/simulator/internal/search"
	"example.com/locklab/simulator/internal/token"
)

// Symmetric tells whether the workers could swap names: each has a process of its own.
func (w *World) Symmetric() bool { return len(w.processes) == len(w.workers) }

// Traits is a worker's own part of a key. It names no worker.
func (w *World) Traits(i int) (history, paused, situation uint64) {
	h, k := w.hostOf(i), &w.workers[i]
	if h.state != nil {
		history = uint64(h.state.ID)
	}
	flags := uint64(k.turns)<<6 | search.Bit(k.failedOver)<<5 | search.Bit(k.blocked)<<4 | search.Bit(k.cancelled)<<3 | uint64(k.phase)
	return history, h.paused.code(), k.deferred.code()<<10 | flags
}

// AppendMentions appends the workers of a Symmetric world that the rest of its key speaks of.
func (w *World) AppendMentions(list []int) []int {
	for _, s := range w.servers {
		list = append(list, s.data.Mentions()...)
	}
	if w.replica.data != nil {
		list = append(list, w.replica.data.Mentions()...)
	}
	for index := range w.network {
		list = append(list, w.network[index].worker)
	}
	for i := range w.processes {
		for known, n := w.processes[i].known, 0; n < len(known)/knownSize; n++ {
			list = append(list, i, knownToken(known, n).Owner-1)
		}
	}
	return list
}

func (d Deferral) code() uint64 {
	return uint64(d.Age.Milliseconds())<<4 | uint64(d.Cause)<<1 | search.Bit(d.Overtaken)
}

// AppendKey encodes all else that the future of the world depends on. It lists the workers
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
		known := w.hostOf(i).known
		b = search.Put(b, uint64(len(known)))
		for n := range len(known) / knownSize {
			b = appendKnown(b, token.Renumber(number)(knownToken(known, n)))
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
