package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"example.com/locklab/compare/internal/measure"
	"golang.org/x/sync/errgroup"
)

const (
	// settle is the time that the second seller gets to join the queue.
	settle = 100 * time.Millisecond
	// patience is how many time-outs we wait for the second seller to get in.
	patience = 2
)

// trial is what happened when a signal hit the holder of the last unit.
type trial struct {
	entered  bool          // the second seller got in, within our patience
	handover time.Duration // from the signal until then; negative if it was in before
	resumed  outcome       // of the holder, if it was only stopped
	oversold int
}

type faultRow struct {
	way             string
	killed, stopped trial
}

// measureFaults runs the trials side by side, since they mostly wait.
func measureFaults(ctx context.Context, lab *lab, timeout time.Duration) ([]faultRow, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute+2*patience*timeout)
	defer cancel()
	rows := make([]faultRow, len(ways))
	group, ctx := errgroup.WithContext(ctx)
	var stage sync.Mutex
	for i, w := range ways {
		rows[i].way = w.name
		for signal, result := range map[os.Signal]*trial{os.Kill: &rows[i].killed, stopSignal: &rows[i].stopped} {
			j := job{At: lab.addresses, Way: i, Item: fmt.Sprint(w.name, " ", signal), Timeout: timeout}
			group.Go(func() (err error) {
				if *result, err = runTrial(ctx, lab, j, signal, &stage); err != nil {
					return fmt.Errorf("%s: %w", j.Item, err)
				}
				return nil
			})
		}
	}
	return rows, group.Wait()
}

// runTrial holds stage while it keeps the processor busy or times something short.
func runTrial(ctx context.Context, lab *lab, j job, signal os.Signal, stage *sync.Mutex) (t trial, err error) {
	stage.Lock()
	leaveStage := sync.OnceFunc(stage.Unlock)
	defer leaveStage()

	items := []string{j.Item}
	if err := lab.restock(ctx, items, 1); err != nil {
		return t, err
	}
	next, err := startChild(ctx, j)
	if err != nil {
		return t, err
	}
	defer next.process.Kill()
	j.Linger = true
	holder, err := startChild(ctx, j)
	if err != nil {
		return t, err
	}
	defer holder.process.Kill()

	if err := lineUp(ctx, holder, next); err != nil {
		return t, err
	}
	signalled := time.Now()
	if err := holder.cmd.Process.Signal(signal); err != nil {
		return t, err
	}
	defer time.AfterFunc(settle/2, leaveStage).Stop()

	patient, cancel := context.WithTimeout(ctx, patience*j.Timeout)
	defer cancel()
	entry, err := next.await(patient, inside)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return t, err
	}
	t.entered, t.handover = err == nil, entry.at.Sub(signalled)

	// Whoever is inside finishes first.
	var nextsEnd arrival
	if t.entered {
		if nextsEnd, err = next.await(ctx, done); err != nil {
			return t, err
		}
	}
	if signal == stopSignal {
		if t.resumed, err = resume(ctx, holder); err != nil {
			return t, err
		}
	}
	if !t.entered {
		if nextsEnd, err = next.await(ctx, done); err != nil {
			return t, err
		}
	}
	sales := t.resumed.Sold + nextsEnd.Outcome.Sold
	t.oversold, err = lab.oversold(ctx, items, 1, sales)
	return t, err
}

func resume(ctx context.Context, holder *child) (outcome, error) {
	if err := errors.Join(holder.cmd.Process.Signal(continueSignal), holder.nudge()); err != nil {
		return outcome{}, err
	}
	end, err := holder.await(ctx, done)
	return end.Outcome, err
}

// lineUp puts holder between its read and its write, and next in the queue behind it.
func lineUp(ctx context.Context, holder, next *child) error {
	if err := holder.nudge(); err != nil {
		return err
	}
	if _, err := holder.await(ctx, inside); err != nil {
		return err
	}
	if err := next.nudge(); err != nil {
		return err
	}
	return measure.Sleep(ctx, settle)
}
