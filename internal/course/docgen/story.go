package main

import (
	"context"
	"strings"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/course/diagram"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
)

// run is what "locklab replay" prints with --json.
type run struct {
	Lock string
	simulator.Trace
}

func (r run) diagram() string {
	return fence("mermaid", diagram.Diagram{Lock: r.Lock, Trace: &r.Trace}.Mermaid())
}

func (*generator) flowchart(_ context.Context, args []string) (string, error) {
	chart, err := diagram.Flowchart(args[0])
	return fence("mermaid", chart.Mermaid()), err
}

func (g *generator) sequence(ctx context.Context, args []string) (string, error) {
	r, err := ask[run](ctx, g, "replay", args[0], args[1])
	if err != nil {
		return "", err
	}
	return r.diagram(), nil
}

func (g *generator) against(ctx context.Context, args []string) (string, error) {
	both, err := ask[struct{ Against run }](ctx, g, "replay", args[0], args[1], "--against", args[2])
	if err != nil {
		return "", err
	}
	verdict := "Nothing broke in this run."
	if broken := both.Against.Broken; len(broken) > 0 {
		verdict = "Still broken in this run: " + screen.List(broken, "and") + "."
	}
	return both.Against.diagram() + "\n" + verdict + "\n", nil
}

func (*generator) commands(ctx context.Context, names []string) (string, error) {
	rows := [][]string{{"", "acquire", "release"}}
	for _, name := range names {
		lock, err := course.Find(name)
		if err != nil {
			return "", err
		}
		acquire, release, err := sentAlone(ctx, lock)
		if err != nil {
			return "", err
		}
		rows = append(rows, []string{lock.Name, strings.Join(acquire, "<br>"), strings.Join(release, "<br>")})
	}
	return table(rows), nil
}

func sentAlone(ctx context.Context, lock course.Lock) (acquire, release []string, err error) {
	if err := course.NeedLocks("this block", lock); err != nil {
		return nil, nil, err
	}
	graph, err := simulator.Chart(ctx, lock.New, simulator.Bounds{Workers: 1})
	if err != nil {
		return nil, nil, err
	}
	sent := &acquire
	// One worker and no faults make a graph of one path.
	for node := graph.Nodes[0]; len(node.Edges) > 0; node = graph.Nodes[node.Edges[0].To] {
		for _, event := range node.Edges[0].Events {
			switch event.Kind {
			case simulator.EventEnter:
				sent = &release
			case simulator.EventCommand:
				*sent = append(*sent, "`"+event.Text+"`")
			}
		}
	}
	return acquire, release, nil
}
