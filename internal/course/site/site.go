// Package site builds the course as one HTML file that works offline.
//
// Go does all that needs the simulator: it charts each stage's states (game.go),
// fills the matrix (matrix.go) and replays the lessons' diagrams (fences.go).
// The script in web/ only looks up the results, whose shape is in data.go.
package site

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"runtime"
	"slices"

	"example.com/locklab"
	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"golang.org/x/sync/errgroup"
)

//go:embed web
var web embed.FS

// Build runs the simulator on every stage and on Redlock, and returns the page. Trouble with the
// learner's lock is no error: the page tells of it, and so does problem. If unfit
// is set, it says why that lock must not be run at all.
func Build(ctx context.Context, locks []course.Lock, unfit error) (html []byte, problem string, err error) {
	p, err := assemble(ctx, locklab.Files, withRedlock(locks), unfit)
	if err != nil {
		return nil, "", err
	}
	for _, s := range p.Data.Stages {
		problem += s.Problem
	}
	html, err = p.render()
	return html, problem, err
}

// withRedlock adds the one level that is no stage.
func withRedlock(stages []course.Lock) []course.Lock {
	return slices.Concat(stages, slices.DeleteFunc(course.In(course.Answer), func(l course.Lock) bool { return l.Name != redlockName }))
}

// page is what web/page.html is filled with.
type page struct {
	Data     data
	Chapters []chapter
	Sources  map[string][]template.HTML // the lines of each file that the page shows
	Faults   []simulator.Fault
	Workers  []string
	Servers  []server

	files     fs.FS
	templates *template.Template
}

// server is one of several. Word follows the name of a fault that strikes it, in a schedule.
type server struct{ Name, Word string }

func servers(count int) []server {
	all := []server{{"S1", ""}}
	for n := 2; n <= count; n++ {
		all = append(all, server{fmt.Sprint("S", n), fmt.Sprint(n)})
	}
	return all
}

func assemble(ctx context.Context, files fs.FS, locks []course.Lock, unfit error) (*page, error) {
	templates, err := template.ParseFS(web, "web/*.html")
	if err != nil {
		return nil, err
	}
	p := &page{
		Data:    data{TTL: simulator.DefaultTTL.Milliseconds()},
		Sources: map[string][]template.HTML{}, Faults: matrixBounds().Faults, Workers: []string{"A", "B"},
		Servers: servers(course.RedlockServers), files: files, templates: templates,
	}

	results := make([]result, len(locks))
	var searches errgroup.Group
	searches.SetLimit(runtime.GOMAXPROCS(0))      // more at once would only take more memory
	for i, lock := range slices.Backward(locks) { // the later ones take longest
		if lock.Group == course.Own && unfit != nil {
			results[i].err = unfit
		} else {
			searches.Go(func() error {
				results[i] = search(ctx, lock)
				return ctx.Err()
			})
		}
	}
	if err := searches.Wait(); err != nil {
		return nil, err
	}
	// In order, so that the same source gives the same bytes.
	for i, lock := range locks {
		if err := p.addStage(lock, results[i]); err != nil {
			return nil, named(lock.Name, err)
		}
	}
	if err := p.addDiffs(locks); err != nil {
		return nil, err
	}
	return p, p.addLessons(ctx)
}

func named(name string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (p *page) render() ([]byte, error) {
	style, err := join("web/style/*.css")
	if err != nil {
		return nil, err
	}
	script, err := join("web/script/*.js")
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = p.templates.ExecuteTemplate(&html, "page.html", struct {
		*page
		Style  template.CSS
		Script template.JS
		Policy string
	}{p, template.CSS(style), template.JS(script), policy(style, script)})
	return html.Bytes(), err
}

// policy has the browser refuse every request, and all code but the page's own.
func policy(style, script []byte) string {
	hash := func(text []byte) string {
		sum := sha256.Sum256(text)
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src " + hash(style) + "; script-src " + hash(script)
}

func join(pattern string) ([]byte, error) {
	names, err := fs.Glob(web, pattern)
	if err != nil {
		return nil, err
	}
	var joined []byte
	for _, name := range names {
		text, err := web.ReadFile(name)
		if err != nil {
			return nil, err
		}
		joined = append(append(joined, '\n'), text...)
	}
	return unixLines(joined), nil
}

// unixLines undoes a checkout on Windows. A browser does the same before it checks a hash.
func unixLines(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
