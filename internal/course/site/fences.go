package site

import (
	"context"
	"html/template"
	"strings"

	"example.com/locklab/internal/course/align"
	"example.com/locklab/internal/course/diagram"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

// fences renders code fences: it colours Go and diffs, and draws Mermaid's diagrams from their data.
type fences struct {
	ctx  context.Context
	page *page
}

func (f fences) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindFencedCodeBlock, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		return ast.WalkContinue, f.render(w, string(n.(*ast.FencedCodeBlock).Language(source)), string(n.Lines().Value(source)))
	})
}

func (f fences) render(w util.BufWriter, language, content string) error {
	templates := f.page.templates
	if language != "mermaid" {
		return templates.ExecuteTemplate(w, "fence", fenceOf(language, content))
	}
	d, err := diagram.Read(f.ctx, content)
	switch {
	case err != nil:
		return err
	case d.Trace != nil:
		return templates.ExecuteTemplate(w, "trace", f.page.figure(d.Lock, *d.Trace))
	}
	return templates.ExecuteTemplate(w, "flowchart", flowchart(d.Flow))
}

// figure is a folded run. A row can stand for several steps, so each has its number, such as "4-8".
type figure struct {
	Trace   int
	Numbers []string
}

func (p *page) figure(lock string, run simulator.Trace) figure {
	run.Events = render.Fold(run.Events, 0)
	f := figure{Trace: p.Data.trace(lock, run)}
	for _, step := range stepsOf(run.Events) {
		f.Numbers = append(f.Numbers, step[0].Steps())
	}
	return f
}

type fence struct {
	Language string
	Lines    []fenceLine
}

type fenceLine struct {
	Change string // in a diff: added, removed, or a gap opposite a line of the other side
	Sign   string
	HTML   template.HTML
}

// fenceOf colours Go. The diffs of the docs are all of Go.
func fenceOf(language, content string) fence {
	texts := strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	lines := make([]fenceLine, len(texts))
	for i, text := range texts {
		lines[i].HTML = span("", text)
		if language != "diff" || text == "" {
			continue
		}
		lines[i].Sign, texts[i] = text[:1], text[1:]
		if lines[i].Change = map[byte]string{'+': "added", '-': "removed"}[text[0]]; text == align.Gap {
			lines[i].Change = "gap"
		}
	}
	if language == "go" || language == "diff" {
		for i, html := range highlight(strings.Join(texts, "\n") + "\n") {
			lines[i].HTML = html
		}
	}
	return fence{language, lines}
}

type flowStep struct {
	diagram.Step
	ExitKind string
}

func flowchart(flow []diagram.Step) []flowStep {
	steps := make([]flowStep, len(flow))
	for i, step := range flow {
		if steps[i].Step = step; step.Exit != nil {
			steps[i].ExitKind = map[diagram.ExitKind]string{diagram.Retry: "retry", diagram.Stop: "stop", diagram.Flaw: "flaw"}[step.Exit.Kind]
		}
	}
	return steps
}
