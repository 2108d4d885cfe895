package simulator

import (
	"context"
	"fmt"
	"time"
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
	Stock   int
	Workers []Activity
	Edges   []Edge
}

// Activity is what a worker is doing.
type Activity struct {
	Phase        string // waiting, working, releasing, returned or crashed
	Paused, Slow bool
	Next         string // the command that it has sent and Redis has not yet run, if any
	Source       Source // of Next
}

// Edge is a move.
type Edge struct {
	Step   string // its word in a schedule
	Worker string // empty for time and for Redis's faults
	Fault  Fault  // empty unless it is one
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
	b, err := b.checked()
	if err != nil {
		return Graph{}, err
	}
	var g Graph
	err = withModel(ctx, newLock, b.TTL, func(m *model) (err error) {
		g, err = m.chart(b)
		return err
	})
	return g, err
}

func (m *model) chart(b Bounds) (Graph, error) {
	start, err := m.tell(schedule{workers: b.Workers, shared: b.Layout == Shared})
	if err != nil {
		return Graph{}, err
	}
	g := Graph{Start: start.schedule(nil).String(), Bounds: b}
	worlds, index := []*world{start}, map[string]int{}
	for n := 0; n < len(worlds); n++ {
		from := worlds[n]
		node := from.node()
		for _, by := range from.playable(b) {
			to := from.clone()
			to.story = &story{}
			if err := to.apply(by); err != nil {
				return Graph{}, err
			}
			key := to.visibleKey()
			if _, ok := index[key]; !ok {
				index[key], worlds = len(worlds), append(worlds, to)
			}
			node.Edges = append(node.Edges, edge(by, index[key], to.story.events))
		}
		if g.Nodes = append(g.Nodes, node); len(worlds) > graphLimit {
			return Graph{}, fmt.Errorf("the graph has more than %d states: lower the bounds", graphLimit)
		}
	}
	return g, m.ctx.Err()
}

// playable adds to the usual moves a short cut through a wait.
func (w *world) playable(b Bounds) []move {
	var faults faultSet
	if w.faults < b.MaxFaults {
		faults = faultSetOf(b.Faults)
	}
	moves := w.moves(faults, nil)
	if w.allows(move{kind: tick}) && w.passTime().kind == tick && !w.any((*worker).held) {
		moves = append(moves, move{kind: playOn})
	}
	return moves
}

// visibleKey also tells apart worlds that have the same future but read differently.
func (w *world) visibleKey() string {
	key := fmt.Appendln(w.appendKey(nil, false), w.stock.Left, w.over())
	for _, k := range w.workers {
		key = fmt.Appendln(key, k.phase, k.lost, k.sale.Read)
	}
	return string(key)
}

func (w *world) node() Node {
	node := Node{At: w.now, Keys: keysOf(w.redis), Stock: w.stock.Left}
	phases := []string{waiting: "waiting", working: "working", releasing: "releasing", returned: "returned", crashed: "crashed"}
	for i, k := range w.workers {
		activity := Activity{Phase: phases[k.phase], Paused: w.workers[w.leader(i)].paused.on, Slow: k.slow.on}
		if actions := w.actions(i, nil); len(actions) > 0 && actions[0].request != nil {
			request := actions[0].request
			activity.Next, activity.Source = spellCommands(w.namesOf(w.leader(i)).publicCommands(request)), Source(request.Source)
		}
		node.Workers = append(node.Workers, activity)
	}
	return node
}

func edge(by move, to int, events []Event) Edge {
	e := Edge{Step: by.String(), To: to, Events: events}
	if by.kind.hasWorker() {
		e.Worker = workerName(int(by.worker))
	}
	if by.kind >= crash {
		e.Fault = by.kind.fault()
	}
	return e
}
