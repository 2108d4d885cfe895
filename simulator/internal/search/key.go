package search

import "encoding/binary"

// Put appends numbers to a state's key, so that no two lists of them give the same bytes.
func Put(key []byte, values ...uint64) []byte {
	for _, value := range values {
		key = binary.LittleEndian.AppendUint64(key, value)
	}
	return key
}

// Bit is a flag as a number for Put.
func Bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
