package world

import "example.com/locklab/simulator/internal/search"

// Queue holds many worlds, in a few bytes each.
type Queue struct {
	common    search.Column[common]
	processes search.Column[host]
	workers   search.Column[worker]
	servers   search.Column[server]
	network   search.Column[packet]
}

// Push adds a world at the end.
func (q *Queue) Push(w *World) {
	q.common.Push(w.common)
	q.processes.Push(w.processes...)
	q.workers.Push(w.workers...)
	q.servers.Push(w.servers...)
	q.network.Push(w.network...)
}

// Pop moves the first world into w.
func (q *Queue) Pop(w *World) {
	*w = World{q.common.PopOne(), q.processes.Pop(w.processes), q.workers.Pop(w.workers), q.servers.Pop(w.servers), q.network.Pop(w.network)}
}

// Bytes estimates the memory of the queue.
func (q *Queue) Bytes() int {
	return q.common.Bytes() + q.processes.Bytes() + q.workers.Bytes() + q.servers.Bytes() + q.network.Bytes()
}
