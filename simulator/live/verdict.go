package live

import (
	"context"
	"slices"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/words"
)

// report notes that a property broke at the last event.
func (r *run) report(p simulator.Property, summary string) {
	last := &r.events[len(r.events)-1]
	last.Findings = append(last.Findings, simulator.Finding{Property: p, Summary: summary})
}

func (r *run) broken() []simulator.Property {
	return slices.DeleteFunc(simulator.AllProperties(), func(p simulator.Property) bool {
		return !slices.ContainsFunc(r.events, func(e simulator.Event) bool { return breaks(e, p) })
	})
}

func breaks(e simulator.Event, p simulator.Property) bool {
	return slices.ContainsFunc(e.Findings, func(f simulator.Finding) bool { return f.Property == p })
}

func (r *run) enter(i int, caller process.Caller) {
	w, other := &r.workers[i], slices.IndexFunc(r.workers, worker.works)
	w.phase, w.sale, r.unusedSince = working, r.stock.Begin(caller.Fence, caller.Fenced), time.Time{}
	for j := range r.keys {
		if k := &r.keys[j]; k.lock {
			k.claim = k.claim.Entered(i, slices.Contains(r.names.makers(k.items), i))
		}
	}
	r.add(i, simulator.Event{Kind: simulator.EventEnter, Text: words.Entered(w.sale)})
	if other != judge.Nobody {
		r.report(simulator.Overlap, words.Overlap(i, other, w.lost, r.workers[other].lost))
	}
}

// endWork lets a worker finish its sale, if it really is in the work.
func (r *run) endWork(ctx context.Context, i int) error {
	w := &r.workers[i]
	if !w.works() {
		return nil
	}
	outcome := r.stock.Finish(w.sale)
	r.add(i, simulator.Event{Kind: simulator.EventLeave, Text: words.Left(outcome, r.stock.Left)})
	if outcome == judge.Oversold {
		r.report(simulator.LostUpdate, words.LostUpdate(i, r.stock.Left, w.sale.Read))
	}
	return r.leave(ctx, w, process.Finish)
}

func (r *run) leave(ctx context.Context, w *worker, how process.Kind) error {
	w.phase, w.slow = releasing, false
	return r.give(ctx, w.child, process.Input{Kind: how, Index: w.caller})
}

// judgeWrongs lets a worker clear away the lock of one that has crashed or gone.
func (r *run) judgeWrongs(culprit int, wrongs []wrong) {
	for _, wrong := range wrongs {
		switch lost := r.workers[culprit].lost; {
		case r.workers[wrong.victim].phase >= returned:
		case wrong.offence == judge.ForeignUnlock:
			r.report(simulator.ForeignUnlock, words.ForeignUnlock(culprit, wrong.victim, lost))
		default:
			r.report(simulator.ForeignRenew, words.ForeignRenew(culprit, wrong.victim, lost))
		}
	}
}

// noteUse starts or stops the count of time in which the lock stands unused.
func (r *run) noteUse() (unused bool) {
	some := func(fits func(worker) bool) bool { return slices.ContainsFunc(r.workers, fits) }
	switch unused = some(worker.waits) && !some(worker.works) && !some(worker.held); {
	case !unused:
		r.unusedSince = time.Time{}
	case r.unusedSince.IsZero():
		r.unusedSince, r.stalled = time.Now(), false
	}
	return unused
}

func (r *run) unused() time.Duration { return time.Since(r.unusedSince).Round(time.Millisecond) }

func (r *run) judgeStall() {
	if r.noteUse() && !r.excused && !r.stalled && r.unused() >= judge.StallAfter(r.lease) {
		r.stalled = true
		r.report(simulator.Stall, words.Stall(slices.IndexFunc(r.workers, worker.waits), r.unused()))
	}
}

func (r *run) reportDeadlock() {
	var obstacle *words.Obstacle
	if at := slices.IndexFunc(r.keys, func(k key) bool { return k.lock }); at >= 0 {
		obstacle = &words.Obstacle{HasTTL: r.keys[at].ttl > 0, Owner: r.keys[at].claim.Owner}
		if obstacle.Owner != judge.Nobody {
			fate := r.workers[obstacle.Owner].phase
			obstacle.Crashed, obstacle.Gone = fate == crashed, fate == returned
		}
	}
	r.report(simulator.Deadlock, words.Deadlock(slices.IndexFunc(r.workers, worker.waits), r.unused(), obstacle))
}
