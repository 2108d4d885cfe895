// Package grade judges the exercises by what an answer does, never by its text.
package grade

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"slices"
	"testing"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/locktest"
	"example.com/locklab/simulator/render"
	"example.com/locklab/stage4_uuid"
)

// patience ends the search of an answer with too many states, well before go test would.
const patience = 5 * time.Minute

var requested = flag.Bool("judge", false, "judge the exercises; without it they are skipped")

// OnRequest judges an answer if go test was given -judge. An unsolved exercise
// must not turn a plain go test red.
func OnRequest[Answer simulator.NewLock | string](t *testing.T, judge func(testing.TB, Answer), answer Answer) {
	t.Helper()
	if !*requested {
		t.Skip("To have this exercise judged, add -judge at the end of the command.")
	}
	if judge(t, answer); t.Failed() {
		t.Log("Not solved yet. There are hints in HINT.md, beside the exercise.")
		return
	}
	t.Log("Solved.")
}

// Atomic judges exercise 1.
func Atomic(t testing.TB, answer simulator.NewLock) {
	t.Helper()
	judgeLock(t, answer, locktest.Faults(simulator.Crash, simulator.Panic, simulator.Cancel))
}

// Token judges exercise 2.
func Token(t testing.TB, answer simulator.NewLock) {
	t.Helper()
	judgeLock(t, answer, locktest.Faults(simulator.Crash, simulator.Slow, simulator.Panic, simulator.Cancel))
}

// Schedule judges exercise 3.
func Schedule(t testing.TB, answer string) {
	t.Helper()
	trace, err := simulator.Replay(t.Context(), stage4_uuid.New, answer)
	var misfit *simulator.MisfitError
	switch {
	case errors.As(err, &misfit) && len(misfit.Before.Events) > 0:
		t.Errorf("%v\nThe steps so far:\n%s", err, render.ForGoTest(misfit.Before, render.Options{Unfinished: true}))
	case err != nil:
		t.Error(err)
	case !slices.Contains(trace.Broken, simulator.ForeignUnlock):
		t.Errorf("In this run nobody deletes another's lock.\n%s", render.ForGoTest(trace, render.Options{}))
	default:
		t.Logf("\n%s", render.ForGoTest(trace, render.Options{Focus: simulator.ForeignUnlock}))
	}
}

// Script judges exercise 4.
func Script(t testing.TB, answer simulator.NewLock) {
	t.Helper()
	judgeLock(t, answer)
}

// Watchdog judges exercise 5. It takes two faults to break a renewal by GET and
// PEXPIRE: one to let time pass until the renewal, and a pause inside it.
func Watchdog(t testing.TB, answer simulator.NewLock) {
	t.Helper()
	judgeLock(t, answer, locktest.Faults(simulator.Crash, simulator.Slow, simulator.Pause, simulator.Panic, simulator.Cancel),
		locktest.MaxFaults(2), locktest.Forbid(simulator.Overlap, simulator.Slow), locktest.Forbid(simulator.LostUpdate, simulator.Slow))
}

// Fencing judges exercise 6.
func Fencing(t testing.TB, answer simulator.NewLock) {
	t.Helper()
	judgeLock(t, answer, locktest.Faults(simulator.BasicFaults()...), locktest.Forbid(simulator.LostUpdate))
}

// judgeLock shows only the first failure: a learner fixes one thing at a time.
func judgeLock(t testing.TB, answer simulator.NewLock, options ...locktest.Option) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	unplayed := findSlip(ctx, answer)
	if slip := (mistake{}); errors.As(unplayed, &slip) {
		t.Error(slip)
		return
	}
	// If a rehearsal could not be played, the search tells best why not.
	verdict, err := locktest.Judge(ctx, answer, options...)
	if len(verdict.Failures) > 0 {
		t.Error(verdict.Failures[0])
		return
	}
	if err = cmp.Or(err, unplayed); err == nil {
		err = cmp.Or(findSilentLoss(ctx, answer), findDisorder(ctx, answer))
	}
	if err != nil {
		t.Error(err)
		return
	}
	t.Log(verdict)
}
