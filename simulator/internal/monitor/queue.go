package monitor

import "example.com/locklab/simulator/internal/search"

// Queue holds many monitors, in a few bytes each.
type Queue struct {
	common         search.Column[common]
	workers        search.Column[Worker]
	claims, synced search.Column[claim]
}

// Push adds a monitor at the end.
func (q *Queue) Push(m *Monitor) {
	q.common.Push(m.common)
	q.workers.Push(m.Workers...)
	q.claims.Push(m.claims...)
	q.synced.Push(m.synced...)
}

// Pop moves the first monitor into m.
func (q *Queue) Pop(m *Monitor) {
	*m = Monitor{q.common.PopOne(), q.workers.Pop(m.Workers), q.claims.Pop(m.claims), q.synced.Pop(m.synced)}
}

// Bytes estimates the memory of the queue.
func (q *Queue) Bytes() int {
	return q.common.Bytes() + q.workers.Bytes() + q.claims.Bytes() + q.synced.Bytes()
}
