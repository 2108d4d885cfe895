package simulator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/story"
	"example.com/locklab/simulator/internal/world"
)

// Graph is every state within some bounds and every move between them, with no
// merging of workers' names. A person can walk it in place of the scheduler.
type Graph struct {
	// Start is the schedule of no steps. Adding "-" and each Edge's Step along
	// a walk gives a schedule that Replay accepts, with the same events.
	Start  string
	Bounds Bounds
	Nodes  []Node // the first is the start
}

// Node is a state. Its Edges are empty when the run is over.
type Node struct {
	At      time.Duration
	Keys    []Key
	Down    []int // those of several servers that are, from 1
	Stock   int
	Workers []Activity
	Edges   []Edge
}

// Activity is what a worker is doing.
type Activity struct {
	Phase        string // absent, waiting, working, releasing, returned or crashed
	Paused, Slow bool
	Next         string // the command that it has sent and Redis has not yet run, if any
	Source       Source // of Next
}

// Edge is a move.
type Edge struct {
	Step   string // its word in a schedule
	Worker string // empty for time and for Redis's faults
	Fault  Fault  // empty unless it is one
	Due    bool   // a worker's step that nothing holds up: time cannot pass before it
	To     int
	Events []Event // what it brings about; their Step is 1
}

// graphLimit is far more than a person walks, or a page holds.
const graphLimit = 200_000

// Chart returns the whole graph, for workers in processes of their own unless
// the layout is Shared. It fails rather than return a part.
func Chart(ctx context.Context, newLock NewLock, b Bounds) (Graph, error) {
	if b.Layout == BothLayouts {
		b.Layout = Apart
	}
	b.MaxReorders = 0 // a person may walk in any order
	b, err := b.checked()
	if err != nil {
		return Graph{}, err
	}
	var g Graph
	err = model.Subject{NewLock: newLock, TTL: b.TTL, Servers: b.Servers}.With(ctx, func(m *model.Model) (err error) {
		g, err = chart(m, b)
		return err
	})
	return g, cmp.Or(err, ctx.Err())
}

func chart(m *model.Model, b Bounds) (Graph, error) {
	setup := b.setup()
	if setup.Servers = m.Several(); b.Arrival > 0 {
		setup.Late = b.Workers - 1
	}
	start, err := m.Start(setup, nil)
	if err != nil {
		return Graph{}, err
	}
	g := Graph{Start: model.Schedule{Setup: setup}.String(), Bounds: b.withCaps(m.Profile)}
	states, index, next := []*model.State{start}, map[string]int{}, new(model.State)
	fences := []story.Fences{nil} // on the way to each state
	for n := 0; n < len(states); n++ {
		node := nodeOf(m.Profile, states[n], fences[n])
		told := story.Continue(m.Profile, states[n])
		fresh := *told
		for _, choice := range playable(states[n], b) {
			for by, err := range states[n].Outcomes(choice, next) {
				if err != nil {
					return Graph{}, err
				}
				known := fences[n].Shorten(m.Profile, told.Events)
				key := visibleKey(next, known)
				if _, ok := index[key]; !ok {
					index[key], states, fences = len(states), append(states, next.CopyTo(new(model.State))), append(fences, known)
				}
				node.Edges, *told = append(node.Edges, edgeOf(states[n], by, index[key], told.Events)), fresh
			}
		}
		if g.Nodes = append(g.Nodes, node); len(states) > graphLimit {
			return Graph{}, fmt.Errorf("the graph has more than %d states: lower the bounds", graphLimit)
		}
	}
	return g, nil
}

// playable adds to the usual moves a short cut through a wait.
func playable(s *model.State, b Bounds) []world.Move {
	kinds := model.Faultless
	if s.World.Faults < b.MaxFaults {
		kinds |= model.KindsOf(b.Faults...)
	}
	moves := s.Moves(kinds, nil)
	if slices.Contains(moves, model.TickMove) && s.NextInOrder() == model.TickMove {
		moves = append(moves, model.PlayOnMove)
	}
	return moves
}

// visibleKey also tells apart states that have the same future but read differently.
func visibleKey(s *model.State, fences story.Fences) string {
	key := fmt.Appendln(s.AppendKey(nil, false), s.Monitor.Stock.Left, s.Over(), len(fences))
	for _, k := range s.Monitor.Workers {
		key = fmt.Appendln(key, k.Lost)
	}
	return string(key)
}

var phaseNames = [...]string{
	monitor.Absent: "absent", monitor.Waiting: "waiting", monitor.Working: "working",
	monitor.Releasing: "releasing", monitor.Returned: "returned", monitor.Crashed: "crashed",
}

func nodeOf(p model.Profile, s *model.State, fences story.Fences) Node {
	node := Node{At: s.World.Now, Keys: story.Keys(s.World.Keys(), &s.Monitor), Stock: s.Monitor.Stock.Left}
	for i, key := range node.Keys {
		node.Keys[i].Value = fences.In(key.Value)
	}
	for server := range s.World.Servers {
		if s.World.Down(server) {
			node.Down = append(node.Down, server+1)
		}
	}
	for i, k := range s.Monitor.Workers {
		activity := Activity{Phase: phaseNames[k.Phase], Paused: k.Paused, Slow: s.World.Slow(i)}
		if steps := s.World.Steps(i, nil); len(steps) > 0 && steps[0].Kind == world.Command {
			call := s.World.CallOf(i, steps[0].Request)
			activity.Next, activity.Source = fences.In(story.Commands(p, call.Commands)), call.Source
		}
		node.Workers = append(node.Workers, activity)
	}
	return node
}

func edgeOf(from *model.State, by world.Move, to int, events []Event) Edge {
	e := Edge{Step: model.Word(by), Fault: model.FaultOf(by.Kind), To: to, Events: events}
	if by.Worker != observe.Nobody {
		e.Worker = model.WorkerName(int(by.Worker))
	}
	e.Due = by.Kind == world.TakeStep && !from.World.Steps(int(by.Worker), nil)[by.Index].Deferral.On()
	return e
}
