package live

import (
	"context"
	"slices"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/words"
)

// strike makes one of the script's faults really happen.
func (r *run) strike(ctx context.Context, i int, e simulator.Event) error {
	tell := func(how string) { r.add(i, simulator.Event{Kind: e.Kind, Fault: e.Fault, Text: e.Text + how}) }
	switch e.Fault {
	case simulator.Expire:
		defer tell(" (PEXPIRE 1)")
		return r.expire(ctx)
	case simulator.Failover:
		return r.failOver(ctx, func() { tell(" (" + killName + ", then a second server)") })
	case simulator.LostReply:
		if e.Text == words.ReplyLost {
			return nil // relay has lost it, along with the command before this event
		}
		return r.deliver(ctx, i, true)
	}

	w := &r.workers[i]
	switch {
	case e.Fault == simulator.Crash:
		r.crash(w.child)
		tell(" (" + killName + ")")
	case e.Fault == simulator.Pause:
		r.excused = true
		defer tell(" (SIGSTOP)")
		return w.child.setStopped(true)
	case e.Fault == simulator.Cancel:
		if err := r.sendScriptsAsText(ctx, i); err != nil {
			return err
		}
		w.cancelled = true
		tell("")
		return r.give(ctx, w.child, process.Input{Kind: process.Cancel, Index: w.caller})
	case !w.works(): // the run has left the script, and the other faults need the work
	case e.Fault == simulator.Slow:
		w.slow, r.excused = true, true
		tell("")
	case e.Fault == simulator.Panic:
		tell("")
		return r.leave(ctx, w, process.Panic)
	}
	return nil
}

func (r *run) crash(c *child) {
	c.kill()
	for i := range r.workers {
		if w := &r.workers[i]; w.child == c {
			w.phase, w.slow = crashed, false
		}
	}
	c.stopped, r.excused, r.unusedSince = false, true, time.Time{}
}

func (r *run) resume(ctx context.Context, i int, e simulator.Event) error {
	c := r.workers[i].child
	if err := c.setStopped(false); err != nil {
		return err
	}
	r.add(i, simulator.Event{Kind: e.Kind, Text: e.Text + " (SIGCONT)"})
	return r.give(ctx, c)
}

// expire cuts the TTL of the lock short, and lets the server do the rest.
func (r *run) expire(ctx context.Context) error {
	doomed := func(k key) bool { return k.lock && k.ttl > 0 }
	for i := range r.keys {
		if k := &r.keys[i]; doomed(*k) {
			if err := r.server.observer.PExpire(ctx, k.name, time.Millisecond).Err(); err != nil {
				return err
			}
			k.expires = 1 // long ago, so that its end reads as an expiry
		}
	}
	for slices.ContainsFunc(r.keys, doomed) {
		if err := r.lookAfter(ctx, 2*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// failOver kills the server. An empty one takes its place, as a replica that has
// received nothing would. As in the simulator, only the connections for which
// Redis kept something are seen to break.
func (r *run) failOver(ctx context.Context, tell func()) error {
	r.own[0].Stop()
	r.own = r.own[1:]
	r.server.close()
	if err := r.connectToOwn(ctx); err != nil {
		return err
	}
	r.setKeys(words.FailedOver, nil)
	if err := r.lookAfter(ctx, 0); err != nil {
		return err
	}
	tell()
	for _, c := range r.children {
		var hangUps []process.Input
		for conn, l := range c.links {
			if c.unlink(conn); l.session {
				hangUps = append(hangUps, process.Input{Kind: process.HangUp, Index: conn})
			}
		}
		if err := r.give(ctx, c, hangUps...); err != nil {
			return err
		}
	}
	return nil
}
