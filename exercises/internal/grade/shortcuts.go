package grade

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
)

// oddTTL is neither the default nor whole seconds, so only a lock that uses its argument gets it right.
const oddTTL = 1500 * time.Millisecond

// A shortcut breaks no property of the simulator, but makes a useless lock.
type shortcut struct {
	complaint string
	bounds    simulator.Bounds
	shows     func(start, now simulator.Node) bool
}

var shortcuts = []shortcut{
	{
		fmt.Sprintf("the lock was given a TTL of %v but sets a longer one, so a crash would block the others for longer", oddTTL),
		simulator.Bounds{Workers: 1, MaxFaults: 1, Faults: []simulator.Fault{simulator.Slow}, TTL: oddTTL},
		func(_, now simulator.Node) bool {
			return slices.ContainsFunc(now.Keys, func(k simulator.Key) bool { return k.Lock && k.TTL > oddTTL })
		},
	},
	{
		fmt.Sprintf("the lock was given a TTL of %v but sets a shorter one, so work that is in time would lose it", oddTTL),
		simulator.Bounds{Workers: 1, TTL: oddTTL},
		func(_, now simulator.Node) bool {
			return now.Workers[0].Phase == "working" &&
				slices.ContainsFunc(now.Keys, func(k simulator.Key) bool { return k.Lock && k.TTL > 0 && k.TTL+now.At < oddTTL })
		},
	},
	{
		"nothing went wrong, yet a sale was refused: each fencing number must be higher than the one before",
		simulator.Bounds{Workers: 2},
		func(start, now simulator.Node) bool {
			return len(now.Edges) == 0 && now.Stock != start.Stock-len(now.Workers)
		},
	},
}

// findShortcut returns the first shortcut that a lock takes, with its timeline.
func findShortcut(ctx context.Context, newLock simulator.NewLock) error {
	for _, s := range shortcuts {
		graph, err := simulator.Chart(ctx, newLock, s.bounds)
		if err != nil {
			return err
		}
		if schedule, found := s.find(graph); found {
			trace, err := simulator.Replay(ctx, newLock, schedule)
			if err != nil {
				return err
			}
			return fmt.Errorf("a shortcut, by the schedule %s\n%s\nBut %s", schedule, render.Timeline(trace, render.Options{}), s.complaint)
		}
	}
	return nil
}

// find returns a shortest schedule that shows the shortcut.
func (s shortcut) find(graph simulator.Graph) (schedule string, found bool) {
	schedules := map[int]string{0: graph.Start}
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if s.shows(graph.Nodes[0], graph.Nodes[at]) {
			return schedules[at], true
		}
		for _, edge := range graph.Nodes[at].Edges {
			if schedules[edge.To] == "" {
				schedules[edge.To] = schedules[at] + "-" + edge.Step
				queue = append(queue, edge.To)
			}
		}
	}
	return "", false
}
