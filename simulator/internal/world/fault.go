package world

import (
	"cmp"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/process"
)

// strike lets a fault happen. Those of the network are in network.go.
func (w *World) strike(m Move) error {
	i, at := int(m.Worker), int(m.Index)
	switch m.Kind {
	case Crash:
		w.crash(i)
	case Slow:
		w.workers[i].deferred.Cause = suspension
		w.emit(observe.Event{Kind: observe.Slowed, Worker: i})
	case Pause:
		w.hostOf(i).paused.Cause = suspension
		w.emit(observe.Event{Kind: observe.Paused, Worker: i})
	case Expire:
		w.servers[at].data = w.Redis.Expire(w.Data(at), w.LockKeys)
		w.emit(observe.Event{Kind: observe.Expired, Worker: i, Server: at})
	case Down:
		w.servers[at] = server{data: w.Redis.Empty(), down: true}
		w.emit(observe.Event{Kind: observe.WentDown, Worker: i, Server: at})
	case Panic:
		w.resume(i)
		w.emit(observe.Event{Kind: observe.Panicked, Worker: i})
		return w.endWork(i, process.Panic)
	case Cancel:
		return w.cancel(i)
	case Abort:
		return w.abort(i, w.Steps(i, nil)[m.Index].Request)
	case Failover:
		return w.failOver(at)
	case Ahead:
		return w.skew(i, w.Skew)
	case Behind:
		return w.skew(i, -w.Skew)
	}
	return nil
}

func (w *World) crash(i int) {
	p := w.ProcessOf[i]
	for n := range w.workersOf(p) {
		w.workersOf(p)[n] = worker{phase: Gone}
	}
	w.emit(observe.Event{Kind: observe.Crashed, Worker: i})
	w.processes[p] = host{known: w.processes[p].known}
	w.dropClosed(p)
}

// cancel strikes with the worker's commands already on their way, scripts too.
func (w *World) cancel(i int) error {
	for n := 0; n < len(w.Steps(i, nil)); n++ {
		if _, err := w.skipNoScript(i, w.Steps(i, nil)[n], Cancel); err != nil {
			return err
		}
	}
	w.workers[i].cancelled = true
	w.emit(observe.Event{Kind: observe.Cancelled, Worker: i})
	return w.tell(i, process.Cancel)
}

// abort cancels just before a request, which go-redis then fails if its context has ended.
func (w *World) abort(i int, request *process.Request) error {
	w.workers[i].cancelled = w.workers[i].phase != Gone && w.workers[i].phase != Absent
	w.emit(observe.Event{Kind: observe.Aborted, Worker: i, Call: w.CallOf(i, request)})
	if err := w.tell(i, process.Cancel); err != nil {
		return err
	}
	if index := slices.Index(w.StateOf(i).Requests, request); index >= 0 {
		return w.give(w.ProcessOf[i], process.Input{Kind: process.Abort, Index: index})
	}
	return nil
}

// failOver promotes the replica, or restarts one of several servers. Connections for which
// the old server kept something break, and so do those with a request on its way there.
func (w *World) failOver(at int) error {
	broken := w.Data(at).Clients()
	w.servers[at] = server{data: cmp.Or(w.replica.data, w.Redis.Replica(w.Redis.Pass(w.firstData(), w.Now)))}
	// A real failover takes seconds. One millisecond shows that the clock moves on.
	if w.replica, w.ahead = (replica{}), w.ahead+time.Millisecond; len(w.servers) == 1 {
		w.settable = serverClock
	}
	for i := range w.workers {
		w.workers[i].failedOver = w.Waits && w.workers[i].phase != Gone
	}
	w.emit(observe.Event{Kind: observe.FailedOver, Worker: observe.Nobody, Server: at})
	if w.Waits { // the next replica has what this one had
		w.replica.data = w.Data(at)
		w.emit(observe.Event{Kind: observe.Confirmed, Worker: observe.Nobody})
	}
	for index, k := range slices.Backward(w.network) {
		if k.request != nil && k.server == at {
			w.takePacket(index)
			broken = append(broken, w.clientOf(&k))
		}
	}
	for _, client := range broken {
		if !w.isOpen(client) { // breaking one connection may have made the process close another
			continue
		}
		if err := w.give(client.Process, process.Input{Kind: process.Break, OnSession: true, Index: client.Session}); err != nil {
			return err
		}
	}
	return nil
}
