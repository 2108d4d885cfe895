package grade

import (
	"context"
	"errors"
	"slices"

	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/locktest"
	"github.com/redis/go-redis/v9"
)

// findDisorder returns a run that breaks no property of a lock, but in which the stock refuses a rightful sale.
func findDisorder(ctx context.Context, answer simulator.NewLock) error {
	verdict, err := locktest.JudgeScenario(ctx, sellsInOrder(answer), locktest.Faults(simulator.None))
	if len(verdict.Failures) > 0 {
		run := verdict.Failures[0].Trace
		return mistake{run.Events[len(run.Events)-1].Error, run}
	}
	return err
}

// sellsInOrder lists the fencing number of each sale. The stock refuses one below an earlier one, or below 0.
func sellsInOrder(newLock simulator.NewLock) simulator.Scenario {
	sell := func(ctx context.Context, rdb redis.UniversalClient) error {
		return newLock(rdb, oddTTL)(ctx, lockKey, func(ctx context.Context) error {
			number, _ := lock.Fence(ctx)
			return rdb.RPush(ctx, "sales", number).Err()
		})
	}
	return simulator.Scenario{
		Workers: []task{sell, sell},
		Always: func(ctx context.Context, rdb redis.UniversalClient) error {
			var numbers []int64
			err := rdb.LRange(ctx, "sales", 0, -1).ScanSlice(&numbers)
			switch {
			case len(numbers) > 2:
				return errors.New("two calls made more than two sales: each must run its work once")
			case !slices.IsSorted(append([]int64{0}, numbers...)):
				return errors.New("nothing went wrong, yet a sale was refused: each fencing number must be higher than the one before")
			}
			return err
		},
	}
}
