package site

import (
	"encoding/json"
	"slices"

	"example.com/locklab/simulator"
)

// game is a stage's playground: the simulator's graph, and what to look for in it.
type game struct {
	Start      string      `json:"start"`
	Bounds     string      `json:"bounds"`
	MaxFaults  int         `json:"maxFaults"`
	Servers    int         `json:"servers,omitempty"` // if there are several
	Nodes      []node      `json:"nodes"`
	Challenges []challenge `json:"challenges"`
}

type node struct {
	Scene int
	Edges []edge
}

type edge struct {
	Move int
	Hop  int // from its node to the next, which has fewer digits than that node's index
}

// MarshalJSON writes [scene, move, hop, move, hop, …]. Nodes are a third of the page even so.
func (n node) MarshalJSON() ([]byte, error) {
	numbers := []int{n.Scene}
	for _, e := range n.Edges {
		numbers = append(numbers, e.Move, e.Hop)
	}
	return json.Marshal(numbers)
}

// scene is what a state looks like.
type scene struct {
	Keys    int   `json:"keys"`
	Down    []int `json:"down,omitempty"` // servers, from 1
	Stock   int   `json:"stock"`
	Workers []int `json:"workers"` // their Activities
}

type activity struct {
	Phase  string `json:"phase"`
	Paused bool   `json:"paused,omitempty"`
	Slow   bool   `json:"slow,omitempty"`
	Place  string `json:"place,omitempty"` // of its next command
}

type move struct {
	Step   string          `json:"step"`
	Sleeps []string        `json:"sleeps,omitempty"` // the words that a replay needs before Step
	Worker string          `json:"worker,omitempty"`
	Fault  simulator.Fault `json:"fault,omitempty"`
	Due    bool            `json:"due,omitempty"`
	Label  string          `json:"label,omitempty"` // for a worker's button
	Events []int           `json:"events"`
}

// challenge asks the learner to break a property.
type challenge struct {
	Property simulator.Property `json:"property"`
	Goal     string             `json:"goal"`
	Setting  string             `json:"setting"`
	Hint     string             `json:"hint"`
	WhyNot   string             `json:"whyNot,omitempty"` // told only if the graph has no win
	// The rest comes from the graph, and is nil if the challenge cannot be won.
	Solution  []string `json:"solution"`  // a shortest one
	Distances []int    `json:"distances"` // the fewest steps to a win from each node; 0 if there is none
}

func (d *data) game(graph simulator.Graph, l level) game {
	g := game{Start: graph.Start, Bounds: graph.Bounds.String(), MaxFaults: graph.Bounds.MaxFaults, Servers: graph.Bounds.Servers}
	for i, from := range graph.Nodes {
		n := node{Scene: d.scene(from)}
		for _, e := range from.Edges {
			m := move{e.Step, nil, e.Worker, e.Fault, e.Due, labelOf(e), d.events(from.At, foldWaits(from.At, e.Events))}
			if l.steady != nil && e.Step == tick {
				m.Sleeps = sleepsAt(graph, from)
			}
			n.Edges = append(n.Edges, edge{d.Moves.add(m), e.To - i})
		}
		g.Nodes = append(g.Nodes, n)
	}
	for _, c := range l.challenges {
		c.Solution, c.Distances = solve(graph, c.Property)
		g.Challenges = append(g.Challenges, c)
	}
	return g
}

func (d *data) scene(n simulator.Node) int {
	s := scene{Keys: d.keys(n.Keys), Down: n.Down, Stock: n.Stock}
	for _, w := range n.Workers {
		s.Workers = append(s.Workers, d.Activities.add(activity{w.Phase, w.Paused, w.Slow, placeOf(w.Source)}))
	}
	return d.Scenes.add(s)
}

// labelOf says what a worker's step will do, without giving away how it ends.
func labelOf(edge simulator.Edge) string {
	if edge.Worker == "" || edge.Fault != "" {
		return ""
	}
	for _, e := range edge.Events {
		switch e.Kind {
		case simulator.EventCommand:
			return e.Text
		case simulator.EventMessage:
			return "receive a message"
		case simulator.EventLeave:
			return "finish the work"
		}
	}
	return "go on"
}

// solve searches backwards from the moves that break the property.
func solve(graph simulator.Graph, property simulator.Property) (solution []string, distances []int) {
	wins := func(edge simulator.Edge) bool { return breaks(edge.Events, property) }
	distances = make([]int, len(graph.Nodes))
	parents := make([][]int, len(graph.Nodes))
	var queue []int
	for i, n := range graph.Nodes {
		for _, edge := range n.Edges {
			parents[edge.To] = append(parents[edge.To], i)
		}
		if slices.ContainsFunc(n.Edges, wins) {
			distances[i], queue = 1, append(queue, i)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, parent := range parents[queue[0]] {
			if distances[parent] == 0 {
				distances[parent], queue = distances[queue[0]]+1, append(queue, parent)
			}
		}
	}
	if distances[0] == 0 {
		return nil, nil
	}
	for at, left := 0, distances[0]; left > 0; left-- {
		edges := graph.Nodes[at].Edges
		next := edges[slices.IndexFunc(edges, func(e simulator.Edge) bool { return wins(e) || left > 1 && distances[e.To] == left-1 })]
		at, solution = next.To, append(solution, next.Step)
	}
	return solution, distances
}

func breaks(events []simulator.Event, property simulator.Property) bool {
	return slices.ContainsFunc(events, func(e simulator.Event) bool {
		return slices.ContainsFunc(e.Findings, func(f simulator.Finding) bool { return f.Property == property })
	})
}
