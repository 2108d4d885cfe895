package simulator

import (
	"slices"

	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/words"
)

// explain says in one sentence what went wrong, from what the run has shown.
func (w *world) explain(p Property, culprit, victim int) string {
	switch p {
	case ForeignUnlock:
		return words.ForeignUnlock(culprit, victim, w.workers[culprit].lost)
	case ForeignRenew:
		return words.ForeignRenew(culprit, victim, w.workers[culprit].lost)
	case Overlap:
		return words.Overlap(culprit, victim, w.workers[culprit].lost, w.workers[victim].lost)
	case LostUpdate:
		return words.LostUpdate(culprit, w.stock.Left, w.workers[culprit].sale.Read)
	case Stall:
		return words.Stall(victim, w.unused)
	}
	return words.Deadlock(victim, w.unused, w.obstacle())
}

func (w *world) obstacle() *words.Obstacle {
	at := slices.IndexFunc(w.redis.Keys, func(k store.Key) bool { return k.Lock })
	if at < 0 {
		return nil
	}
	key := w.redis.Keys[at]
	o := &words.Obstacle{HasTTL: key.TTL > 0, Owner: key.Claim.Owner}
	if o.Owner != judge.Nobody {
		o.Crashed, o.Gone = w.workers[o.Owner].phase == crashed, w.workers[o.Owner].phase == returned
	}
	return o
}

// loss is how a worker's lock went away, for the sentence that explains a failure.
type loss = words.Loss

const expired, failedOver, removed = words.Expired, words.FailedOver, words.Removed

// setRedis changes Redis, and notes who loses a lock by it.
func (w *world) setRedis(next *store.State, how loss) {
	before := w.redis
	w.redis = next
	if w.story == nil {
		return
	}
	for i := range w.workers {
		if next.OwnedBy(i) {
			w.workers[i].lost = 0
		} else if before.OwnedBy(i) {
			w.workers[i].lost = how
		}
	}
}
