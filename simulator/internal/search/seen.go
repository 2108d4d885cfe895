package search

import (
	"hash/maphash"
	"math/bits"
)

// seen is a set of keys that keeps only a 128-bit hash of each. Among a billion
// keys, the chance that any two have the same is about 1 in 10^21.
type seen struct {
	seeds  [2]maphash.Seed
	hashes map[uint64]uint64 // from the first half to the second
}

func newSeen() seen {
	return seen{[2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, map[uint64]uint64{}}
}

// add tells whether a key is new.
func (s *seen) add(key []byte) bool {
	first, second := maphash.Bytes(s.seeds[0], key), maphash.Bytes(s.seeds[1], key)
	for ; ; first++ { // another key may have the same first half
		switch known, ok := s.hashes[first]; {
		case !ok:
			s.hashes[first] = second
			return true
		case known == second:
			return false
		}
	}
}

// bytes estimates the memory of the map, which doubles when it is about four fifths full.
func (s *seen) bytes() int {
	const slotBytes = 17
	return slotBytes << bits.Len(uint(len(s.hashes)*5/4))
}
