package simulator

import (
	"context"
	"fmt"

	"example.com/locklab/simulator/internal/model"
	"github.com/redis/go-redis/v9"
)

// Scenario is business code, with the rules that its data must keep. Its functions
// run many times, from many goroutines: they must keep their state in Redis.
// docs/3-reference/scenarios.md is the manual.
type Scenario struct {
	// Setup, if set, writes the first data. A failover never loses that.
	Setup func(context.Context, redis.UniversalClient) error
	// Workers run once, in a process each. An error is an outcome, not a violation.
	Workers []func(context.Context, redis.UniversalClient) error
	// Always, if set, must return nil in every state.
	Always func(context.Context, redis.UniversalClient) error
	// Finally, if set, must return nil once every worker has returned or crashed.
	Finally func(context.Context, redis.UniversalClient) error
	// Locks, if set, names the keys that are locks. By default they are those that a
	// lone worker makes and removes again, or writes by SET NX with a TTL.
	Locks []string
}

func (s Scenario) subject() model.Subject { return model.Subject{Scenario: (*model.Scenario)(&s)} }

// ExploreScenario is Explore for a scenario. It breaks Invariant, or Deadlock if a
// live worker can never return. b.Workers is not needed.
func ExploreScenario(ctx context.Context, s Scenario, b Bounds) (Report, error) {
	return first(ExploreScenarioEach(ctx, s, b))
}

// ExploreScenarioEach is ExploreEach for a scenario.
func ExploreScenarioEach(ctx context.Context, s Scenario, bounds ...Bounds) ([]Report, error) {
	if err := model.InRange("a scenario's workers", len(s.Workers), 1, WorkerLimit); err != nil {
		return nil, err
	}
	var all []Bounds
	for _, b := range bounds {
		if b.Layout == Shared {
			return nil, fmt.Errorf("a scenario has no layout %s: let one worker start two goroutines", Shared)
		}
		b.Workers, b.Layout = len(s.Workers), Apart
		all = append(all, b)
	}
	return exploreEach(ctx, s.subject(), all)
}

// ReplayScenario is Replay for a scenario.
func ReplayScenario(ctx context.Context, s Scenario, schedule string) (Trace, error) {
	return replayText(ctx, s.subject(), schedule)
}
