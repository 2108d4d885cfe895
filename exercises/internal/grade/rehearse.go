package grade

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
	"github.com/redis/go-redis/v9"
)

// oddTTL is neither the default nor whole seconds, so only a lock that uses its argument gets it right.
const oddTTL = 1500 * time.Millisecond

// Four plain runs with oddTTL. Work that takes time lasts nearly as long, so that a watchdog renews in it.
const (
	alone     = "v1-1w-ttl1500-run-run"
	contended = "v1-2w-ttl1500-work1499-run-workA-run"
	expired   = "v1-1w-ttl1500-work1499-run-expire-workA-run"
	replaced  = "v1-2w-ttl1500-work1499-run-expire-workA-run-workB-run" // B holds the lock when A releases
)

const lockKey = "lock"

type task = func(context.Context, redis.UniversalClient) error

// findSlip looks for the mistakes that a search would miss, or would know only by
// their effects: to a search, a script that does not compile is a stall.
func findSlip(ctx context.Context, answer simulator.NewLock) error {
	return errors.Join(
		rehearse(ctx, answer, alone, redisAccepts, keepsItsTTL, releases, succeeds),
		rehearseAcquiring(ctx, answer, redisAccepts, keepsItsTTL, acquires),
		rehearse(ctx, answer, contended, redisAccepts, keepsItsTTL, waits),
	)
}

// findSilentLoss sees that a release tells its caller of a lost lock. The
// simulator's properties never look at what a lock returns.
func findSilentLoss(ctx context.Context, answer simulator.NewLock) error {
	return cmp.Or(
		rehearse(ctx, answer, expired, redisAccepts, reportsTheLoss),
		rehearse(ctx, answer, replaced, redisAccepts, reportsTheLoss),
	)
}

func rehearse(ctx context.Context, answer simulator.NewLock, schedule string, rules ...rule) error {
	run, err := simulator.Replay(ctx, answer, schedule)
	return cmp.Or(err, firstMistake(run, rules))
}

// rehearseAcquiring plays a scenario, because Replay gives no run of a lock that admits nobody or has a TTL of days.
func rehearseAcquiring(ctx context.Context, answer simulator.NewLock, rules ...rule) error {
	call := func(ctx context.Context, rdb redis.UniversalClient) error {
		// It does not wait for the release, which a watchdog that never stops would hold up.
		done := make(chan error, 1)
		go func() {
			done <- answer(rdb, oddTTL)(ctx, lockKey, func(context.Context) error { done <- nil; return nil })
		}()
		return <-done
	}
	run, err := simulator.ReplayScenario(ctx, simulator.Scenario{Workers: []task{call}}, "v1-1w-run")
	return cmp.Or(err, firstMistake(run, rules))
}

func firstMistake(run simulator.Trace, rules []rule) error {
	var before []simulator.Key
	for i, event := range run.Events {
		for _, rule := range rules {
			if complaint := rule(event, before); complaint != "" {
				run.Events = run.Events[:i+1]
				return mistake{complaint, run}
			}
		}
		before = event.Keys
	}
	return nil
}

// A mistake is a complaint about the last event of a run.
type mistake struct {
	complaint string
	run       simulator.Trace
}

// Error gives the complaint first, and marks its event in the timeline.
func (m mistake) Error() string {
	const mark simulator.Property = "mistake"
	run := m.run
	run.Events, run.Broken = slices.Clone(run.Events), []simulator.Property{mark}
	summary, _, _ := strings.Cut(m.complaint, "\n")
	run.Events[len(run.Events)-1].Findings = []simulator.Finding{{Property: mark, Summary: summary}}
	return m.complaint + "\n" + render.ForGoTest(run, render.Options{Focus: mark})
}
