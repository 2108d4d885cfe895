// Package locktest checks anybody's Redis lock, or the code that uses it, from a Go test:
//
//	func TestLock(t *testing.T) {
//		locktest.Check(t, mylock.New)
//	}
//
// docs/3-reference/your-lock.md and docs/3-reference/scenarios.md are the manual.
package locktest

import (
	"context"
	"slices"
	"testing"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
	"example.com/locklab/simulator/trace"
)

// Check searches the lock with 2 workers and 1 fault of any kind, and fails the
// test with a timeline for each broken property. The second worker may arrive half
// a TTL late, and the work may take four fifths of one.
//
// It tolerates two things, so that SET NX with a release script passes:
//   - overlap and lost-update under slow, expire, pause, failover and delay,
//     if a holder has lost its lease;
//   - stall under lost-reply, failover, error and delay, because it ends with the TTL.
//
// A lock that passes is also tried with a second turn; with a third worker if its
// waiters queue; and with slow work and one more fault if it has a watchdog.
//
// It logs its bounds and what it tolerated. A search that is cut short fails.
func Check(t testing.TB, newLock simulator.NewLock, options ...Option) {
	t.Helper()
	check(t, callerOf("Check"), func(ctx context.Context) (Verdict, error) { return Judge(ctx, newLock, options...) })
}

// CheckScenario searches a scenario with 1 fault of any kind, and fails the test with a
// timeline if an invariant breaks or a worker can never return. It tolerates nothing.
func CheckScenario(t testing.TB, s simulator.Scenario, options ...Option) {
	t.Helper()
	check(t, callerOf("CheckScenario"), func(ctx context.Context) (Verdict, error) { return JudgeScenario(ctx, s, options...) })
}

func check(t testing.TB, call call, judge func(context.Context) (Verdict, error)) {
	t.Helper()
	ctx, cancel := searchContext(t)
	defer cancel()

	verdict, err := judge(ctx)
	for _, failure := range verdict.Failures {
		t.Errorf("%v\nTo replay it, put this line in your test:\n\t%s\n", failure, call.replay(failure.Schedule))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Log(verdict)
}

// Replay plays one schedule and shows its timeline. It fails the test if the
// run breaks a property that Check, with the same options, would not tolerate.
func Replay(t testing.TB, newLock simulator.NewLock, schedule string, options ...Option) {
	t.Helper()
	run, err := simulator.Replay(t.Context(), newLock, schedule)
	tell(t, run, err, slices.Concat(lockDefaults(), options))
}

// ReplayScenario is Replay for CheckScenario.
func ReplayScenario(t testing.TB, s simulator.Scenario, schedule string, options ...Option) {
	t.Helper()
	run, err := simulator.ReplayScenario(t.Context(), s, schedule)
	tell(t, run, err, options)
}

func tell(t testing.TB, run simulator.Trace, replayErr error, options []Option) {
	t.Helper()
	d, err := newDemand(options)
	if err != nil {
		t.Fatal(err)
	}
	if replayErr != nil {
		t.Fatalf("%v\nA schedule fits only the commands that it was found on. After changing the code, search it again.", replayErr)
	}
	timeline := render.ForGoTest(run, render.Options{})
	if forbidden := d.forbidden(run); forbidden != nil {
		t.Errorf("%s, by the schedule %s\n%s", trace.Join(forbidden), run.Schedule, timeline)
		return
	}
	t.Logf("The schedule %s breaks nothing that is forbidden.\n%s", run.Schedule, timeline)
}

// searchContext ends before go test's own time limit, which would print
// thousands of goroutines in place of what was found.
func searchContext(t testing.TB) (context.Context, context.CancelFunc) {
	if t, ok := t.(*testing.T); ok {
		if deadline, ok := t.Deadline(); ok {
			return context.WithTimeout(t.Context(), time.Until(deadline)*9/10)
		}
	}
	return context.WithCancel(t.Context())
}
