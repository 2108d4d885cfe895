package simulator

import (
	"fmt"
	"slices"

	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/store"
)

// explain says in one sentence what went wrong, from what the run has shown.
func (w *world) explain(p Property, culprit, victim int) string {
	switch p {
	case ForeignUnlock:
		return fmt.Sprintf("%s removed the lock that %s had taken%s.", workerName(culprit), workerName(victim), w.howLost(culprit))
	case ForeignRenew:
		return fmt.Sprintf("%s reset the TTL of the lock that %s had taken%s.", workerName(culprit), workerName(victim), w.howLost(culprit))
	case Overlap:
		loser := victim
		if w.workers[victim].lost == 0 {
			loser = culprit
		}
		return fmt.Sprintf("%s started work while %s was still working%s.", workerName(culprit), workerName(victim), w.howLost(loser))
	case LostUpdate:
		return fmt.Sprintf("%s wrote a stock of %d from the %d that it had read before another sale: the shop oversold.",
			workerName(culprit), w.stock.Left, w.workers[culprit].sale.Read)
	case Stall:
		return fmt.Sprintf("%s waited %v although nobody was working, and nobody had crashed or stopped.", workerName(victim), w.unused)
	}
	return fmt.Sprintf("%s can never get the lock: %s.", workerName(victim), w.whyStuck())
}

func (w *world) howLost(i int) string {
	how := map[loss]string{expired: "had expired", failedOver: "was lost in the failover", removed: "was gone"}[w.workers[i].lost]
	if how == "" {
		return ""
	}
	return fmt.Sprintf(", after %s's own lock %s", workerName(i), how)
}

func (w *world) whyStuck() string {
	at := slices.IndexFunc(w.redis.Keys, func(k store.Key) bool { return k.Lock })
	if at < 0 {
		return fmt.Sprintf("nobody is working, yet nothing let it in for %v", w.unused)
	}
	key, trouble := w.redis.Keys[at], "has no TTL"
	if key.TTL > 0 {
		trouble = "has a TTL that keeps being renewed"
	}
	if owner := key.Claim.Owner; owner != judge.Nobody && !w.workers[owner].alive() {
		fate := map[phase]string{crashed: "crashed", returned: "has gone"}[w.workers[owner].phase]
		return fmt.Sprintf("%s %s, and the key that it left %s", workerName(owner), fate, trouble)
	}
	return "nobody is working, but the key is still there and " + trouble
}

// loss is how a worker's lock went away, for the sentence that explains a failure.
type loss uint8

const (
	expired loss = iota + 1
	failedOver
	removed
)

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
