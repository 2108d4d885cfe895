package search

import (
	"runtime"
	"runtime/metrics"
)

// collector keeps a large search's garbage within its limit. Left alone, Go collects
// only once the heap has doubled, so a search could use only half of its limit.
type collector struct {
	survived int // the last collection here
}

// fits tells whether a search can go on that uses so many bytes, by its own estimate.
// The real heap decides only when to collect, so a search always stops at the same state.
func (c *collector) fits(used, limit int) bool {
	tenth := limit / 10
	if used > 2*tenth && heapBytes() > max(7*tenth, c.survived+tenth) {
		runtime.GC()
		c.survived = heapBytes()
	}
	return used < 7*tenth // the rest is for garbage and the runtime
}

func heapBytes() int {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return int(heap[0].Value.Uint64())
}
