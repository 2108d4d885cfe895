package simulator

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
)

// habits is what a lock does when nothing goes wrong.
type habits struct {
	lockKeys     []string      // patterns of the keys that stand for the lock
	lease        time.Duration // the TTL, or the one that the lock really sets if that is longer
	takeover     time.Duration // from a holder's crash to the next entry; at least lease
	readsClock   bool
	releaseSteps int
}

// survey finds the lock's habits by watching one worker, and then two.
func (m *model) survey() error {
	m.lease, m.takeover = m.ttl, m.ttl
	m.forgetProcesses()
	if err := m.newRedis(); err != nil {
		return err
	}
	keys, err := m.surveyAlone()
	if err != nil {
		return err
	}
	if keys, err = m.surveyContended(keys); err != nil {
		return err
	}
	for _, key := range keys {
		m.lockKeys = append(m.lockKeys, store.Pattern(key.Name))
	}
	return m.newRedis()
}

// surveyAlone returns the keys that may stand for the lock: those that a lone
// worker has during its work and gives up afterwards.
func (m *model) surveyAlone() ([]store.Key, error) {
	w, err := m.enterFirst(1)
	if err != nil {
		return nil, err
	}
	during := w.redis.Keys
	if !w.workers[0].works() {
		if slices.ContainsFunc(during, func(k store.Key) bool { return k.TTL == 0 }) {
			return during, nil // it has shut itself out, which the search reports as a deadlock
		}
		return nil, w.neverAdmits()
	}
	for w.workers[0].alive() || !w.over() {
		if w.now > 2*process.Horizon {
			return nil, errors.New("the lock's call never returns, even for a lone worker whose work is done")
		}
		next, err := w.nextInOrder()
		if err != nil {
			return nil, err
		}
		if w.workers[0].phase == releasing && next.kind == step {
			m.releaseSteps++
		}
		if err := w.apply(next); err != nil {
			return nil, err
		}
	}
	m.readsClock = m.lab.ReadsClock(w.workers[0].process)

	isRemoved := func(k store.Key) bool { return w.redis.Key(k.Name) == nil }
	isMarkedFree := func(k store.Key) bool { return rewritten(k, w.redis) }
	isLeftToExpire := func(k store.Key) bool { return k.TTL > 0 }
	return firstOf(during, isRemoved, isMarkedFree, isLeftToExpire), nil
}

// surveyContended narrows keys down to those that keep a waiter out, and
// measures the lease and the takeover.
func (m *model) surveyContended(keys []store.Key) ([]store.Key, error) {
	w, err := m.enterFirst(2)
	if err != nil || !w.workers[0].works() {
		return keys, err
	}
	before := w.clone()
	if err := w.stepWhile(1, waiting); err != nil {
		return nil, err
	}
	letsWaiterInWhenGone := func(k store.Key) bool {
		without := before.clone()
		without.redis = m.store.Without(without.redis, k.Name)
		return len(keys) > 1 && without.stepWhile(1, waiting) == nil && without.workers[1].works()
	}
	isLeftAloneByWaiter := func(k store.Key) bool { // unlike a queue
		old := before.redis.Key(k.Name)
		return old != nil && !rewritten(*old, w.redis)
	}
	keys = firstOf(keys, letsWaiterInWhenGone, isLeftAloneByWaiter, func(store.Key) bool { return true })
	for _, key := range keys {
		m.lease = max(m.lease, key.TTL)
	}
	if m.takeover = m.lease; m.lease > TTLLimit {
		return nil, fmt.Errorf("the lock sets a TTL of %v, although it was given %v; the simulator's limit is %v", m.lease, m.ttl, TTLLimit)
	}
	if start := w.now; w.workers[1].waits() {
		w.patience = surveyPatience
		if err := w.play(move{kind: crash}, move{kind: playOn}); err != nil {
			return nil, err
		}
		if w.workers[1].works() {
			m.takeover = max(m.lease, w.now-start)
		}
	}
	return keys, nil
}

// enterFirst returns a world in which the first worker has got in, if it can.
func (m *model) enterFirst(workers int) (*world, error) {
	w, err := m.newWorld(workers, false)
	if err != nil {
		return nil, err
	}
	if w.begin(); w.workers[0].works() {
		return w, nil
	}
	return w, w.apply(move{kind: playOn})
}

func (w *world) neverAdmits() error {
	reason := "its call never reached the work"
	if text := w.workers[0].process.Callers[0].Err; text != "" {
		reason = "its call failed with: " + spell(text)
	}
	return fmt.Errorf("the lock never admits anyone: a lone worker tried for %v with a TTL of %v (a lock that counts in seconds needs a longer one), and %s", w.now, w.ttl, reason)
}

// firstOf returns the keys that pass the first test that any key passes.
func firstOf(keys []store.Key, tests ...func(store.Key) bool) []store.Key {
	for _, passes := range tests {
		if slices.ContainsFunc(keys, passes) {
			return slices.DeleteFunc(slices.Clone(keys), func(k store.Key) bool { return !passes(k) })
		}
	}
	return nil
}

func rewritten(old store.Key, now *store.State) bool {
	key := now.Key(old.Name)
	return key == nil || !slices.Equal(key.Items, old.Items)
}
