package site

import (
	"bytes"
	"cmp"
	"context"
	"html/template"
	"io/fs"
	"path"
	"slices"
	"strings"

	"example.com/locklab/internal/course/diagram"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// lesson is a page of docs/.
type lesson struct {
	Name, Title string
	Stage       bool // it is the lesson of a stage
	Reference   bool // it is no part of the course
	HTML        template.HTML
}

func (p *page) addLessons(ctx context.Context) error {
	files, err := fs.Glob(p.files, "docs/*/*.md")
	if err != nil {
		return err
	}
	var order []string
	for _, s := range p.Data.Stages {
		order = append(order, s.Name)
	}
	order = append(order, "side-by-side", "cache", "pitfalls", "java", "glossary")
	rank := func(l lesson) uint { return uint(slices.Index(order, l.Name)) } // the rest come last

	markdown := goldmark.New(
		// The page's policy forbids the style attributes that align cells by default.
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		// The docs are our own, and fold their answers with <details>.
		goldmark.WithRendererOptions(html.WithUnsafe(), renderer.WithNodeRenderers(util.Prioritized(fences{ctx, p}, 0))),
	)
	for _, file := range files {
		l, err := p.lesson(markdown, file)
		if err != nil {
			return named(file, err)
		}
		l.Stage, l.Reference = rank(l) < uint(len(p.Data.Stages)), !slices.Contains(order, l.Name)
		p.Lessons = append(p.Lessons, l)
	}
	slices.SortStableFunc(p.Lessons, func(a, b lesson) int { return cmp.Compare(rank(a), rank(b)) })
	return nil
}

func lessonName(file string) string { return strings.TrimSuffix(path.Base(file), ".md") }

func (p *page) lesson(markdown goldmark.Markdown, file string) (lesson, error) {
	source, err := fs.ReadFile(p.files, file)
	if err != nil {
		return lesson{}, err
	}
	source = unixLines(source)
	document := markdown.Parser().Parse(text.NewReader(source))
	l := lesson{Name: lessonName(file)}
	l.Title = cmp.Or(nameHeadings(document, source, l.Name), l.Name)
	if err := p.relink(document, file); err != nil {
		return lesson{}, err
	}
	var body bytes.Buffer
	err = markdown.Renderer().Render(&body, source, document)
	l.HTML = template.HTML(body.String())
	return l, err
}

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
		return templates.ExecuteTemplate(w, "fence", fenceLines(language, content))
	}
	d, err := diagram.Read(f.ctx, content)
	switch {
	case err != nil:
		return err
	case d.Trace != nil:
		return templates.ExecuteTemplate(w, "trace", f.page.Data.trace(d.Lock, *d.Trace))
	}
	return templates.ExecuteTemplate(w, "flowchart", flowchart(d.Flow))
}

type fenceLine struct {
	Change string
	HTML   template.HTML
}

func fenceLines(language, content string) []fenceLine {
	var lines []fenceLine
	if language == "go" {
		for _, line := range highlight(content) {
			lines = append(lines, fenceLine{HTML: line})
		}
		return lines
	}
	for line := range strings.Lines(content) {
		l := fenceLine{HTML: span("", strings.TrimSuffix(line, "\n"))}
		if language == "diff" {
			l.Change = map[byte]string{'+': "added", '-': "removed"}[line[0]]
		}
		lines = append(lines, l)
	}
	return lines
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
