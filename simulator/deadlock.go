package simulator

import (
	"time"

	"example.com/locklab/simulator/internal/judge"
)

// patience is how long a wait is sat out before it counts as a deadlock: until
// either the time or the number of ticks is up.
type patience struct {
	time  time.Duration
	ticks int
}

var (
	searchPatience = patience{10 * time.Second, 1000}
	// The survey waits longer, once, for a lease that is kept as a timestamp and not as a TTL.
	surveyPatience = patience{TTLLimit, 4000}
)

// playOn runs without faults, in a fixed order, until a worker enters the work
// or nobody is left to. A waiter that is still outside after patience is deadlocked.
func (w *world) playOn() error {
	// Whatever the patience, the lock gets the time for Redis's keys to expire, and for a few takeovers.
	var longestTTL time.Duration
	for _, key := range w.redis.Keys {
		longestTTL = max(longestTTL, min(key.TTL, TTLLimit))
	}
	atLeast := longestTTL + 4*w.takeover
	for ticks := 0; !w.over(); {
		m, err := w.nextInOrder()
		if err != nil {
			return err
		}
		if m.kind == tick {
			if ticks++; w.unused >= atLeast && (w.unused >= w.patience.time || ticks > w.patience.ticks) {
				w.story.foldRetries(w)
				w.report(Deadlock, judge.Nobody, w.find((*worker).waits))
				return nil
			}
			w.story.markRetries(w)
		}
		entrants := w.count(waiting)
		if err := w.perform(m); err != nil || w.count(waiting) < entrants && w.any((*worker).works) {
			return err
		}
	}
	return nil
}

func (w *world) count(p phase) (n int) {
	for i := range w.workers {
		if w.workers[i].phase == p {
			n++
		}
	}
	return n
}
