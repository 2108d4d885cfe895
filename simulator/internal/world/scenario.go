package world

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/trace"
)

// Scenario gives each worker a task of its own, and Redis its first data.
type Scenario struct {
	Workers         []int // their tasks
	Data            *store.State
	Always, Finally *Invariant // either may be nil
}

// Invariant is a task that returns an error when Redis holds what it must not.
type Invariant struct {
	Task   int
	Source trace.Source
}

// firstData is also what the replica has until it is synced.
func (w *World) firstData() *store.State {
	if w.Scenario == nil {
		return w.Redis.Empty()
	}
	return w.Scenario.Data
}

// isWork tells whether a request is a scenario's business: it names no lock.
func (w *World) isWork(request *process.Request) bool {
	return w.Scenario != nil && !slices.ContainsFunc(request.Commands, func(args []string) bool { return slices.ContainsFunc(args, w.LockKeys.Has) })
}

func (w *World) hasWork(i int) bool {
	return w.workers[i].phase == Waiting && slices.ContainsFunc(w.StateOf(i).Requests, w.isWork)
}

// checkInvariants tells of the first one that fails in a run, and of what it read.
func (w *World) checkInvariants() error {
	if w.Scenario == nil {
		return nil
	}
	due := []*Invariant{w.Scenario.Always, w.Scenario.Finally}
	if slices.ContainsFunc(w.workers, func(k worker) bool { return k.phase != Gone }) {
		due = due[:1]
	}
	for _, invariant := range due {
		if invariant == nil || w.violated {
			continue
		}
		result, err := w.Perform(invariant.Task, w.Data(0), w.Now+w.ahead)
		if err != nil {
			return fmt.Errorf("in the invariant at %v, %w", invariant.Source, err)
		}
		if w.violated = result.Err != ""; w.violated {
			for _, call := range result.calls {
				w.emit(observe.Event{Kind: observe.Read, Worker: observe.Nobody, Call: call})
			}
			w.emit(observe.Event{Kind: observe.Violated, Worker: observe.Nobody, Text: result.Err, Call: &observe.Call{Source: invariant.Source}})
		}
	}
	return nil
}

// errand is a task with the data and the time that it starts from.
type errand struct {
	task int
	data *store.State
	now  time.Duration
}

// Result is what came of a task.
type Result struct {
	Data  *store.State
	Err   string // that it returned
	calls []*observe.Call
}

// Perform runs a task to its end, with nothing between its commands. It remembers the result.
func (e *Engine) Perform(task int, data *store.State, now time.Duration) (*Result, error) {
	if known := e.results[errand{task, data, now}]; known != nil {
		return known, nil
	}
	result, err := e.perform(task, data, now)
	if err == nil {
		e.results[errand{task, data, now}] = result
	}
	return result, err
}

func (e *Engine) perform(task int, data *store.State, now time.Duration) (*Result, error) {
	state, err := e.Runner.Start(process.Config{Task: task, Callers: 1, Skew: now})
	if err != nil {
		return nil, err
	}
	result, input := &Result{Data: data}, process.Input{Kind: process.Arrive}
	for {
		outcomes, err := e.Runner.Next(state, input)
		if err != nil {
			return nil, err
		}
		if state = outcomes[0]; state.Callers[0].Returned {
			result.Err = state.Callers[0].Err
			return result, nil
		}
		if len(state.Requests) == 0 || len(result.calls) == mostCalls {
			return nil, errWaits
		}
		request := state.Requests[0]
		client := store.Client{Process: observe.Nobody, Session: request.Session}
		ran, err := e.Redis.Execute(result.Data, store.Request{Client: client, Commands: request.Commands, Now: process.Epoch.Add(now)})
		if err != nil {
			return nil, fmt.Errorf("%w (%v)", err, request.Source)
		}
		if ran.Reply != store.NoScript {
			result.calls = append(result.calls, &observe.Call{Commands: request.Commands, Source: request.Source, Reply: ran.Reply})
		}
		result.Data = ran.State
		input = process.Input{Kind: process.Reply, Data: ran.Reply, Keep: ran.State.Session(client) != nil}
	}
}

const mostCalls = 10_000

var errWaits = errors.New("it must return without sleeping or waiting, after at most 10,000 commands")
