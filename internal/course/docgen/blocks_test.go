package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/locklab/simulator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// folderWith makes a folder with these files.
func folderWith(t testing.TB, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		file := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, []byte(content), 0o644))
	}
	return root
}

const sample = `package p

// run is a script.
var run = 1

func (a *A) run() {}

func (a A) Both() {}

func (b B) Both() {}

// Only has a comment.
func (b B) Only() {}
`

func block(marker, content string) string {
	return "<!-- generate: " + marker + " -->\n" + content + "<!-- end -->\n"
}

func TestFillReplacesBlocksAndNothingElse(t *testing.T) {
	g := newGenerator(folderWith(t, map[string]string{"p.go": sample, "ticks.txt": "```\n<!-- end -->\n"}))
	quoted := "```text\n" + block("nonsense", "kept\n") + "```\n"
	for marker, want := range map[string]string{
		"code p.go":              "```go\n" + sample + "```\n",
		"code p.go run":          "```go\n// run is a script.\nvar run = 1\n```\n",
		"code p.go A.run B.Both": "```go\nfunc (a *A) run() {}\n\nfunc (b B) Both() {}\n```\n",
		"code p.go Only":         "```go\n// Only has a comment.\nfunc (b B) Only() {}\n```\n",
		"code ticks.txt":         "````txt\n```\n<!-- end -->\n````\n",
	} {
		want = "before\n" + block(marker, want) + quoted + "after"
		for _, page := range []string{"before\n" + block(marker, "stale\n") + quoted + "after", want} {
			fresh, err := g.fill(t.Context(), page)
			require.NoError(t, err)
			assert.Equal(t, want, fresh)
		}
	}
}

func TestFillNamesWhatIsWrong(t *testing.T) {
	g := newGenerator(folderWith(t, map[string]string{"p.go": sample}))
	const open = "<!-- generate: code p.go -->\n"
	for page, want := range map[string]string{
		"\n" + open + "prose\n":                             "2: this block has no <!-- end -->",
		open + "prose\n" + block("code p.go", ""):           "1: this block has no <!-- end -->",
		"<!-- end -->\n":                                    "1: this end has no marker",
		"  " + block("code p.go", ""):                       "not indented",
		block("", ""):                                       "choose from against, beside",
		block("sequence stage1", ""):                        "sequence LOCK SCHEDULE",
		block("sequence stage1 v1-2w-A-Z", ""):              "step 2",
		block("code p.go Missing", ""):                      "nothing is named Missing",
		block("code p.go Both", ""):                         "write Type.Both",
		block("code ../p.go", ""):                           "from the module's root",
		block("beside stage1 stage2 Missing", ""):           "nothing is named Missing",
		block("beside stage0 stage2 TryLock", ""):           "unknown lock",
		block("run rm p.go", ""):                            "only locklab",
		block("run locklab explore stage0", ""):             "unknown lock",
		block("run locklab cache --help --redis=never", ""): "cannot use --redis",
	} {
		_, err := g.fill(t.Context(), page)
		assert.ErrorContains(t, err, want, page)
	}
}

func TestAMatrixThatWasCutShortIsNotPublished(t *testing.T) {
	_, err := matrixTable([]cell{{Lock: "stage8", Fault: simulator.Pause, Stopped: "out of memory"}})
	assert.ErrorContains(t, err, "cut short: out of memory")
}

func TestARunShowsEachScriptOnce(t *testing.T) {
	content, err := newGenerator("").block(t.Context(), "sequence stage5 v1-2w-A-A-A-B-B-B")
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(content, "->>Redis: release script"))
	assert.Equal(t, 1, strings.Count(content, `redis.call("DEL"`))
}

func TestBesideKeepsTheSidesLevel(t *testing.T) {
	left, right, err := change("stage4", "stage5", "release", "Unlock")
	require.NoError(t, err)
	assert.Equal(t, strings.Count(left.code, "\n"), strings.Count(right.code, "\n"))
	assert.Contains(t, left.code, "\n-  if holder != m.token {\n")
	assert.Contains(t, right.code, "\n+var release")
	assert.Contains(t, right.code, "\n func (m mutex) Unlock")
}

func TestGenerateFillsOnlyTheModulesPagesWhateverTheirLineEnds(t *testing.T) {
	stale, windows := block("code p.go run", ""), strings.NewReplacer("\n", "\r\n")
	fresh := block("code p.go run", "```go\n// run is a script.\nvar run = 1\n```\n")
	root := folderWith(t, map[string]string{
		"go.mod": "", "p.go": windows.Replace(sample), "docs/a.md": windows.Replace(stale), "fresh.md": windows.Replace(fresh),
		"vendor/a.md": stale, "other/go.mod": "", "other/a.md": stale,
	})
	t.Chdir(filepath.Join(root, "docs"))
	require.NoError(t, generate(t.Context(), nil))
	for name, want := range map[string]string{"docs/a.md": fresh, "fresh.md": windows.Replace(fresh), "vendor/a.md": stale, "other/a.md": stale} {
		got, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		assert.Equal(t, want, string(got), name)
	}
}

func FuzzFillLeavesAPageWithoutBlocksAlone(f *testing.F) {
	f.Add("# Title\n\n```text\n<!-- end -->\n```\ntext")
	f.Add("<!-- generate: -->\n<!-- end -->")
	g := newGenerator(f.TempDir())
	f.Fuzz(func(t *testing.T, page string) {
		// With no kind to name, no marker can make a block.
		for name := range kinds {
			if strings.Contains(page, name) {
				t.Skip()
			}
		}
		if fresh, err := g.fill(t.Context(), page); err == nil {
			assert.Equal(t, page, fresh)
		}
	})
}
