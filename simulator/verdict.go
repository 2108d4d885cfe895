package simulator

import (
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
)

// properties is a set, with a bit for each entry of AllProperties.
type properties uint8

func bitOf(p Property) properties { return 1 << slices.Index(AllProperties(), p) }

func (set properties) has(p Property) bool { return set&bitOf(p) != 0 }

func (set properties) list() []Property {
	return slices.DeleteFunc(AllProperties(), func(p Property) bool { return !set.has(p) })
}

// report records that a property broke. culprit and victim are workers, or judge.Nobody.
func (w *world) report(p Property, culprit, victim int) {
	w.broken |= bitOf(p)
	w.story.finding(w, p, culprit, victim)
	if w.tally != nil {
		w.tally.Violations[p]++
	}
}

func (w *world) enter(i int, caller *process.Caller) {
	other := w.find((*worker).works)
	for j := range w.workers {
		for _, h := range []*hold{&w.workers[j].paused, &w.workers[j].slow} {
			h.overtaken = h.age > 0
		}
	}
	w.workers[i].phase, w.workers[i].sale = working, w.stock.Begin(caller.Fence, caller.Fenced)
	w.redis, w.unused = w.store.Entered(w.redis, i), 0
	w.story.entered(w, i)
	if w.tally != nil {
		w.tally.Acquisitions++
	}
	if other != judge.Nobody {
		w.report(Overlap, i, other)
	}
}

func (w *world) sell(i int) {
	outcome := w.stock.Finish(w.workers[i].sale)
	w.story.sold(w, i, outcome)
	if outcome == judge.Oversold {
		w.report(LostUpdate, i, judge.Nobody)
	}
}

// judgeWrongs lets a worker clear away the lock of one that has crashed or gone.
func (w *world) judgeWrongs(wrongs []store.Wrong) {
	for _, wrong := range wrongs {
		switch {
		case wrong.Victim >= len(w.workers) || !w.workers[wrong.Victim].alive():
		case wrong.Offence == judge.ForeignUnlock:
			w.report(ForeignUnlock, wrong.Worker, wrong.Victim)
		default:
			w.report(ForeignRenew, wrong.Worker, wrong.Victim)
		}
	}
}

// countUnused adds d to the time for which the lock has stood unused.
func (w *world) countUnused(d time.Duration) (stalled bool) {
	if !w.any((*worker).waits) || w.any((*worker).works) || w.any((*worker).held) {
		w.unused = 0
		return false
	}
	aboutTTL := judge.StallAfter(w.lease)
	w.unused += d
	return !w.excused && w.unused >= aboutTTL && w.unused-d < aboutTTL
}

// checkSpin refuses a lock that retries without sleeping: time could never pass.
func (w *world) checkSpin(s *process.State) error {
	if limit := 200 + 10*len(w.workers); s.Burst > limit {
		return fmt.Errorf("the lock spins without end: it sent %d commands without waiting; the last time, it %v", limit, &s.View)
	}
	return nil
}
