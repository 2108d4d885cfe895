package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/course/diagram"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator"
	"github.com/aymanbagabas/go-udiff"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark/ast"
)

// repository is shared, so that a command that a block has run is not run again.
var repository = func() *generator {
	root, err := moduleRoot()
	if err != nil {
		panic(err)
	}
	return newGenerator(root)
}()

func eachPage(t *testing.T, check func(t *testing.T, file, page string)) {
	files, err := pages(repository.root)
	require.NoError(t, err)
	require.Contains(t, files, filepath.Join(repository.root, "docs", "1-lessons", "stage1.md"))
	for _, file := range files {
		t.Run(filepath.ToSlash(strings.TrimPrefix(file, repository.root))[1:], func(t *testing.T) {
			page, err := readText(file)
			require.NoError(t, err)
			check(t, file, page)
		})
	}
}

func TestBlocksAreFresh(t *testing.T) {
	eachPage(t, func(t *testing.T, _, page string) {
		tier.Slow.Except(t, "README.md", "1-lessons/stage4.md")
		t.Chdir(t.TempDir())
		fresh, err := repository.fill(t.Context(), page)
		require.NoError(t, err)
		if !sameButForTimes(fresh, page) {
			t.Errorf("a block is stale: run go generate ./...\n%s", udiff.Unified("stale", "fresh", page, fresh))
		}
	})
}

func TestLessonsHaveOneShapeAndShowTheirFailure(t *testing.T) {
	for _, stage := range course.In(course.Basic, course.Beyond) {
		t.Run(stage.Name, func(t *testing.T) {
			tier.Slow.Except(t, "stage4")
			files, _ := filepath.Glob(filepath.Join(repository.root, "docs", "*", stage.Name+".md"))
			require.Len(t, files, 1)
			page, err := readText(files[0])
			require.NoError(t, err)
			headings := strings.Join(regexp.MustCompile(`(?m)^## .*`).FindAllString(page, -1), " ")
			assert.Regexp(t, `^## The problem ## The code ## The flow ## How it fails `+
				`## (The same story on stage \d|Why there is no stage 9) ## Run it ## Question( ## Side notes)?$`, headings)

			broken := map[string][]simulator.Property{}
			for _, fence := range nodes[*ast.FencedCodeBlock](page) {
				if string(fence.Language([]byte(page))) != "mermaid" {
					continue
				}
				d, err := diagram.Read(t.Context(), string(fence.Lines().Value([]byte(page))))
				require.NoError(t, err)
				if d.Trace != nil {
					broken[d.Lock] = d.Trace.Broken
				}
			}
			if stage.Name != "stage7" { // its story is of unfairness, which is no property
				assert.Contains(t, broken[stage.Name], stage.Property)
			}
			if stage.Next != "" {
				marker := regexp.MustCompile(`generate: against ` + stage.Name + ` (\S+) ` + stage.Next).FindStringSubmatch(page)
				require.NotNil(t, marker, "the lesson must tell its story on the next stage")
				both, err := ask[struct{ Against simulator.Trace }](t.Context(), repository, "replay", stage.Name, marker[1], "--against", stage.Next)
				require.NoError(t, err)
				assert.NotEmpty(t, both.Against.Events)
				assert.NotContains(t, both.Against.Broken, stage.Property)
			}
		})
	}
}
