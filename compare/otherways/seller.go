package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"example.com/locklab/compare/stock"
	"example.com/locklab/lock"
)

// sellerVariable makes this program a child process that sells one unit. It
// reads a job from its input and reports events, both as JSON.
const sellerVariable = "LOCKLAB_OTHERWAYS_SELLER"

type job struct {
	At      addresses
	Way     int // an index into ways
	Item    string
	Timeout time.Duration
	// Linger makes the seller wait for a nudge between its read and its write.
	Linger bool
}

// A seller reports connected, waits for a nudge, and reports inside once it has
// seen a unit in stock, and done at the end.
type step string

const (
	connected step = "connected"
	inside    step = "inside"
	done      step = "done"
)

type event struct {
	Step    step
	Outcome outcome // of done
}

// outcome is what became of a sale.
type outcome struct {
	Sold  int    // 1 if the table took the write
	Story string // for the report
}

func runSeller(ctx context.Context) error {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	awaitNudge := func() error { return in.Decode(new(struct{})) }
	var j job
	if err := in.Decode(&j); err != nil {
		return err
	}
	w := ways[j.Way]
	c, err := connect(ctx, j.At, j.Timeout, w.untimedPostgres)
	if err != nil {
		return err
	}
	defer c.close()
	if err := errors.Join(out.Encode(event{Step: connected}), awaitNudge()); err != nil {
		return err
	}

	err = w.open(c).SellOne(ctx, j.Item, func(context.Context) error {
		if err := out.Encode(event{Step: inside}); err != nil || !j.Linger {
			return err
		}
		// No look at the context after this: a pause can always come after the last look.
		return awaitNudge()
	})
	result, err := judge(err)
	if err != nil {
		return err
	}
	return out.Encode(event{Step: done, Outcome: result})
}

// judge names the ends that a sale can come to. Any other error stays one.
func judge(err error) (outcome, error) {
	switch {
	case err == nil:
		return outcome{1, "sells"}, nil
	case errors.Is(err, stock.ErrSoldOut):
		return outcome{0, "reads again, finds it sold out"}, nil
	case errors.Is(err, stock.ErrStale):
		return outcome{0, "is refused by the fence"}, nil
	case errors.Is(err, stock.ErrWrite) && errors.Is(err, lock.ErrLost):
		return outcome{0, "cannot write: its transaction is gone"}, nil
	case errors.Is(err, lock.ErrLost):
		return outcome{1, "sells, then learns that it lost the lock"}, nil
	}
	return outcome{}, err
}
