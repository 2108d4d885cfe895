package live

import (
	"context"
	"slices"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/words"
)

// clock fits the script's time, in which commands take none, to real time.
//
// Real time is stretched, and commands use up the start of the next wait. What
// comes early waits at the gate; what comes late is waited for. So the order holds
// unless the run falls so far behind that a key expires too soon.
type clock struct {
	stretch time.Duration // a factor
	ttl     time.Duration
	lease   time.Duration // the TTL, or the one that the lock really sets if that is longer

	start   time.Time
	planned time.Duration // the script's time, stretched
	woke    time.Time     // when the last wait ended
	fired   time.Time     // when every timer that the script had due by then has fired
	lag     time.Duration // the most that the run has been behind its plan

	unusedSince time.Time // zero unless someone waits, with nobody in the work or held up
	stalled     bool      // this time of disuse has been reported
	excused     bool      // a crash, a pause or slow work explains an unused lock
}

const (
	// grace covers the coarseness of timers.
	grace        = 25 * time.Millisecond
	pollInterval = 5 * time.Millisecond
)

func (c *clock) startClock() { c.start = time.Now(); c.woke = c.start }

func (c *clock) elapsed() time.Duration { return time.Since(c.start).Round(time.Millisecond) }

func (c *clock) noteLag() { c.lag = max(c.lag, time.Since(c.start)-c.planned) }

// latest is when all that the script has due must be due for real: no timer and
// no TTL was started more than lag behind its plan.
func (c *clock) latest() time.Time { return c.start.Add(c.planned + c.lag + grace) }

// fellBehind tells whether lag could have changed the run. The course's timers
// are a third of the TTL apart.
func (c *clock) fellBehind() bool { return c.lag > c.ttl/6 }

func sleepUntil(ctx context.Context, t time.Time) error {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(t)):
	}
	return ctx.Err()
}

// await watches a worker's process until done, or until that can no longer come.
func (r *run) await(ctx context.Context, i int, done func() bool) error {
	for last := false; !done() && !last; {
		last = time.Now().After(r.latest())
		if err := r.give(ctx, r.workers[i].child); err != nil || done() {
			return err
		}
		if err := sleepUntil(ctx, time.Now().Add(pollInterval)); err != nil {
			return err
		}
	}
	return nil
}

// awaitTimers keeps a step from overtaking a timer that is late, as the end of
// the work could overtake a renewal.
func (r *run) awaitTimers(ctx context.Context, i int) error {
	if r.fired.IsZero() {
		return nil
	}
	if err := sleepUntil(ctx, r.fired); err != nil {
		return err
	}
	return r.give(ctx, r.workers[i].child)
}

// lookAfter reads the keys after a while in which no command ran.
func (r *run) lookAfter(ctx context.Context, d time.Duration) error {
	if err := sleepUntil(ctx, time.Now().Add(d)); err != nil {
		return err
	}
	_, err := r.readKeys(ctx, judge.Nobody, nil)
	return err
}

func (r *run) lookAtChildren(ctx context.Context) error {
	for _, c := range r.children {
		if err := r.give(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// passTime waits as the script does, and for the keys that expire by then.
func (r *run) passTime(ctx context.Context, e simulator.Event) error {
	d, before, from := r.stretch*e.At-r.planned, r.keys, r.woke
	if r.noteUse(); r.unusedSince.After(from) {
		from = r.unusedSince // a stall must really last as long as it is said to
	}
	r.planned += d
	r.fired = r.start.Add(r.planned + r.lag)
	for wait := time.Until(from.Add(d)); ; {
		looked := time.Now().Add(max(0, wait))
		if err := r.lookAfter(ctx, wait); err != nil {
			return err
		}
		at := slices.IndexFunc(r.keys, func(k key) bool {
			kept := slices.ContainsFunc(e.Keys, func(s simulator.Key) bool { return r.names.real(s.Name) == k.name })
			return !kept && k.ttl > 0 && looked.Add(k.ttl).Before(r.latest())
		})
		if at < 0 {
			break
		}
		wait = r.keys[at].ttl + time.Millisecond
	}
	r.woke = time.Now()

	expired := slices.ContainsFunc(before, func(k key) bool { return k.lock && findKey(r.keys, k.name) == nil })
	r.addTime(func(d time.Duration) string { return words.Passed(d, expired) })
	r.judgeStall()
	return r.lookAtChildren(ctx)
}

// addTime records the time since the last event.
func (r *run) addTime(text func(time.Duration) string) {
	var before time.Duration
	if len(r.events) > 0 {
		before = r.events[len(r.events)-1].At
	}
	r.add(judge.Nobody, simulator.Event{Kind: simulator.EventTime})
	e := &r.events[len(r.events)-1]
	e.Text = text(e.At - before)
}

// playOn opens the gate, until every lock key has had time to expire and one more
// lease has passed. A waiter that is still outside then is deadlocked.
func (r *run) playOn(ctx context.Context) error {
	patience, told := r.lease, len(r.events)
	for _, k := range r.keys {
		if k.lock {
			patience = max(patience, k.ttl+r.lease)
		}
	}
	for end := time.Now().Add(patience); r.noteUse() && time.Now().Before(end); {
		began := time.Now()
		if err := r.serveAll(ctx); err != nil {
			return err
		}
		if err := sleepUntil(ctx, time.Now().Add(4*pollInterval)); err != nil {
			return err
		}
		r.lag = max(r.lag, time.Since(began))
	}
	if !r.noteUse() {
		return nil
	}
	// The retries go without saying, but a finding does not.
	for len(r.events) > told && r.events[len(r.events)-1].Findings == nil {
		r.events = r.events[:len(r.events)-1]
	}
	if err := r.lookAfter(ctx, 0); err != nil {
		return err
	}
	r.addTime(words.PassedInVain)
	r.judgeStall()
	r.reportDeadlock()
	return nil
}

// serveAll gives each running worker its next command and message.
func (r *run) serveAll(ctx context.Context) error {
	if err := r.lookAtChildren(ctx); err != nil {
		return err
	}
	for i, w := range r.workers {
		if !w.child.runs() {
			continue
		}
		if requests := r.requests(i); len(requests) > 0 {
			if err := r.relay(ctx, i, requests[0], false); err != nil {
				return err
			}
		}
		if err := r.deliver(ctx, i, false); err != nil {
			return err
		}
	}
	return nil
}
