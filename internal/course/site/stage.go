package site

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
)

// mostNodes keeps the page small. The largest playground of a stage has about 6,000.
const mostNodes = 20_000

// result is what the simulator found on one lock, as far as it got before err.
type result struct {
	row   []simulator.Report
	graph simulator.Graph
	err   error
}

func search(ctx context.Context, lock course.Lock) result {
	if level := levelOf(lock.Name); level.steady != nil {
		graph, err := simulator.Chart(ctx, level.steady, level.bounds())
		dropPlayOn(graph)
		return result{graph: graph, err: err}
	}
	row, err := completeRow(ctx, lock)
	if err != nil {
		return result{err: err}
	}
	graph, err := simulator.Chart(ctx, lock.New, levelOf(lock.Name).bounds())
	if len(graph.Nodes) > mostNodes {
		err = fmt.Errorf("its graph has %d states, and the page holds at most %d", len(graph.Nodes), mostNodes)
	}
	return result{row, graph, err}
}

func (p *page) addStage(lock course.Lock, found result) error {
	level := levelOf(lock.Name)
	s := stage{
		Name: lock.Name, Package: lock.Package(), Title: level.tab, File: lock.File,
		Idea: lock.Idea, Beyond: lock.Group != course.Basic, Tab: level.tab, Lesson: "#read/" + lock.Name,
		Cells: p.Data.cells(lock.Name, found.row), Listing: p.listing(found.graph),
	}
	if lock.IsStage() {
		s.Number = len(p.Data.Stages) + 1
		s.Title = fmt.Sprint("stage ", s.Number)
	}
	if lessons, _ := fs.Glob(p.files, "docs/*/"+lock.Name+".md"); lessons == nil {
		s.Lesson = "#source/" + lock.File
	}
	switch {
	case found.err == nil:
		s.Game = new(p.Data.game(found.graph, level))
	case lock.Group != course.Own:
		return found.err
	case found.row == nil:
		s.Problem = "It cannot be judged: " + found.err.Error()
	default:
		s.Problem = "It is in the matrix, but has no playground: " + found.err.Error()
	}
	p.Data.Stages = append(p.Data.Stages, s)
	return nil
}

// Numbered returns the stages, without the levels that follow them.
func (d data) Numbered() []stage {
	if end := slices.IndexFunc(d.Stages, func(s stage) bool { return s.Number == 0 }); end >= 0 {
		return d.Stages[:end]
	}
	return d.Stages
}
