package simulator

import (
	"cmp"
	"encoding/binary"
	"slices"

	"example.com/locklab/simulator/internal/process"
)

// seenWorlds merges worlds that have the same future: the same Redis and the
// same history in each process, whatever the workers are called.
type seenWorlds struct {
	keys  map[string]struct{}
	bytes int
	key   []byte
}

func newSeenWorlds() *seenWorlds { return &seenWorlds{keys: map[string]struct{}{}} }

// add tells whether the world is new.
func (s *seenWorlds) add(w *world) bool {
	s.key = w.appendKey(s.key[:0], !w.shared && !w.readsClock)
	if _, ok := s.keys[string(s.key)]; ok {
		return false
	}
	s.keys[string(s.key)] = struct{}{}
	s.bytes += len(s.key) + 48
	return true
}

// retire forgets the history of a process that will never act again, so that
// worlds merge which differ only in how it got there.
func (w *world) retire() error {
	for i := range w.workers {
		k := &w.workers[i]
		if k.process == nil || k.alive() || w.workers[i+w.callers(i)-1].alive() || len(k.process.Requests) > 0 || k.process.Sessions != 0 {
			continue
		}
		idle, err := w.lab.Idle(k.process)
		if err != nil {
			return err
		}
		if idle == process.Horizon && !k.paused.on {
			for n := range w.callers(i) {
				w.workers[i+n] = worker{phase: returned}
			}
		}
	}
	return nil
}

// appendKey encodes all that the future of a world depends on. With symmetry,
// it first sorts the workers, so that their names make no difference.
func (w *world) appendKey(b []byte, symmetry bool) []byte {
	var traits [WorkerLimit]workerTraits
	var numbers [WorkerLimit]int
	n := len(w.workers)
	for i := range n {
		traits[i] = w.traits(i)
	}
	redis := w.redis
	if symmetry {
		for rank, i := range slices.Backward(redis.Mentions()) {
			if i < n {
				traits[i].mention = rank + 1
			}
		}
		slices.SortStableFunc(traits[:n], func(a, b workerTraits) int {
			return cmp.Or(cmp.Compare(a.state, b.state), cmp.Compare(a.holds, b.holds), a.mention-b.mention)
		})
	}
	for number, t := range traits[:n] {
		numbers[t.worker] = number
	}
	if symmetry {
		redis = w.store.Renumbered(redis, numbers[:n])
	}

	for _, value := range [...]uint64{
		uint64(redis.ID), uint64(w.now.Milliseconds()), uint64(w.unused.Milliseconds()), uint64(w.stock.Highest),
		uint64(w.reorders)<<9 | uint64(w.faults)<<5 | uint64(w.failovers)<<1 | bit(w.excused),
	} {
		b = binary.AppendUvarint(b, value)
	}
	for _, t := range traits[:n] {
		known := w.workers[t.worker].known
		b = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(b, t.state), t.holds), uint64(len(known)))
		for j := range len(known) / knownSize {
			seen := knownToken(known, j)
			if seen.Owner <= n {
				seen.Owner = numbers[seen.Owner-1] + 1
			}
			b = appendKnown(b, seen)
		}
	}
	return b
}

type workerTraits struct {
	state, holds    uint64
	mention, worker int
}

func (w *world) traits(i int) workerTraits {
	k, t := &w.workers[i], workerTraits{worker: i}
	if k.process != nil {
		t.state = uint64(k.process.ID) << 1 // the history holds the phase, the fence and a cancellation
	}
	t.state |= bit(k.works() && k.sale.Read != w.stock.Left)
	t.holds = k.paused.code()<<32 | k.slow.code()
	return t
}

func (h hold) code() uint64 { return uint64(h.age.Milliseconds())<<2 | bit(h.overtaken)<<1 | bit(h.on) }

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
