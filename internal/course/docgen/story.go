package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/course/diagram"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/trace"
)

func (*generator) flowchart(_ context.Context, args []string) (string, error) {
	chart, err := diagram.Flowchart(args[0])
	return fence("mermaid", chart.Mermaid()), err
}

func (*generator) sequence(ctx context.Context, args []string) (string, error) {
	run, err := diagram.Sequence(ctx, args[0], args[1])
	if err != nil {
		return "", err
	}
	return fence("mermaid", run.Mermaid()) + scripts(run.Trace.Events), nil
}

func (*generator) against(ctx context.Context, args []string) (string, error) {
	original, originalErr := course.Find(args[0])
	other, otherErr := course.Find(args[2])
	if err := cmp.Or(originalErr, otherErr, course.NeedLocks("this block", original, other)); err != nil {
		return "", err
	}
	c, err := simulator.Compare(ctx, original.New, other.New, args[1])
	if err != nil {
		return "", err
	}
	// A lesson has shown the original's scripts already.
	return diagram.Against([2]string{original.Name, other.Name}, c) + "\n" + scripts(c.Other.Events), nil
}

// scripts gives the Lua of each script of a run once. A long one starts folded.
func scripts(events []simulator.Event) (text string) {
	const short = 5
	for _, event := range trace.Scripts(events) {
		lua, open := strings.TrimSpace(event.Script), ""
		if strings.Count(lua, "\n") < short {
			open = " open"
		}
		text += fmt.Sprintf("<details%s><summary>%s</summary>\n\n%s\n</details>\n\n", open, event.ScriptName, fence("lua", lua))
	}
	return text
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
