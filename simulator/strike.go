package simulator

import (
	"example.com/locklab/simulator/internal/process"
)

// strike lets a fault happen.
func (w *world) strike(m move) error {
	i := int(m.worker)
	leader := w.leader(i)
	switch m.kind {
	case crash:
		for n := range w.callers(leader) {
			w.workers[leader+n] = worker{phase: crashed}
		}
		w.disconnect(leader, ^uint64(0))
		w.excused, w.unused = true, 0
	case slow:
		w.workers[i].slow.on, w.excused = true, true
	case pause:
		w.workers[leader].paused.on, w.excused = true, true
	case expire:
		w.setRedis(w.store.Expire(w.redis), expired)
	case panicWork:
		w.resume(i)
		w.story.struck(w, m)
		return w.endWork(i, process.Panic)
	case cancel:
		return w.cancel(m)
	case loseReply:
		return w.step(i, int(m.index), true)
	case failover:
		return w.failOver(m)
	}
	w.story.struck(w, m)
	return nil
}

// cancel strikes with the worker's commands already on their way, scripts too.
func (w *world) cancel(m move) error {
	i := int(m.worker)
	for n := range w.actions(i, nil) {
		if _, err := w.skipNoScript(i, w.actions(i, nil)[n]); err != nil {
			return err
		}
	}
	w.workers[i].cancelled = true
	w.story.struck(w, m)
	return w.give(i, process.Input{Kind: process.Cancel, Index: i - w.leader(i)})
}

// failOver promotes a replica that has received nothing of this run.
func (w *world) failOver(m move) error {
	sessions := w.redis.Sessions
	w.failovers++
	w.setRedis(w.store.Empty(), failedOver)
	w.story.struck(w, m)
	for _, s := range sessions {
		// Breaking one connection may have made the process close another.
		if w.workers[s.Worker].process.Sessions&(1<<s.Session) == 0 {
			continue
		}
		if err := w.give(s.Worker, process.Input{Kind: process.HangUp, Index: s.Session}); err != nil {
			return err
		}
	}
	return nil
}
