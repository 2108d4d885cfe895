package monitor

import (
	"example.com/locklab/simulator/internal/search"
	"example.com/locklab/simulator/internal/token"
)

// Traits is a worker's own part of a key. It leaves out what can no longer change a verdict.
func (m *Monitor) Traits(i int) (code, fence uint64) {
	k := &m.Workers[i]
	code = uint64(k.Phase)<<2 | search.Bit(k.Paused)<<1 | search.Bit(k.fresh)
	switch {
	case k.Phase == Waiting:
		code |= search.Bit(k.Cancelled)<<5 | search.Bit(k.Lost != 0)<<6
	case k.Phase == Working && !m.IgnoreStock:
		code |= search.Bit(k.Sale.Fence.Given)<<5 | uint64(uint16(k.Sale.Read-m.Stock.Left))<<6
		fence = uint64(k.Sale.Fence.Number)
	}
	if m.Warn && k.Phase < Releasing {
		code |= (uint64(k.lease.Milliseconds())<<2 | search.Bit(k.warned)<<1 | search.Bit(k.Lost != 0)) << 22
	}
	return code, fence
}

// AppendMentions appends the workers that the rest of the key speaks of, and maybe observe.Nobody.
func (m *Monitor) AppendMentions(list []int) []int {
	for _, claims := range [...][]claim{m.claims, m.synced} {
		for i := range claims {
			list = append(list, claims[i].owner, claims[i].writer)
		}
	}
	return list
}

// AppendKey encodes all else that later verdicts depend on. It calls worker i number[i].
func (m *Monitor) AppendKey(b []byte, number []int) []byte {
	worker := func(i int) uint64 {
		if i == nobody {
			return 0
		}
		return uint64(number[i] + 1)
	}
	b = search.Put(b, uint64(m.Stock.highest)*search.Bit(!m.IgnoreStock), uint64(m.delayed)<<1|search.Bit(m.disturbed), uint64(m.Unused.Milliseconds()))
	if m.Unused > 0 {
		b = search.Put(b, uint64(m.deadline.Milliseconds()))
	}
	for _, claims := range [...][]claim{m.claims, m.synced} {
		b = search.Put(b, uint64(len(claims)))
		for _, c := range claims {
			b = search.Put(b, worker(c.owner), worker(c.writer), uint64(c.age.Milliseconds())<<2|search.Bit(c.taken)<<1|search.Bit(c.interrupted), uint64(len(c.key)))
			b = append(b, token.Rename(c.key, token.Renumber(number))...)
		}
	}
	return b
}
