package browsertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// learnersPages returns the URL of the page for each mistake of the learner in cmd/locklab/testdata.
func learnersPages(t *testing.T, mistakes ...string) map[string]string {
	t.Helper()
	needBrowser(t)
	clone := t.TempDir()
	mine := filepath.Join(clone, "stage9_mine")
	require.NoError(t, os.CopyFS(clone, os.DirFS("..")))
	require.NoError(t, os.RemoveAll(mine))
	require.NoError(t, os.CopyFS(mine, os.DirFS("../cmd/locklab/testdata/stage9_mine")))
	urls := map[string]string{}
	for _, mistake := range mistakes {
		name := "mine-" + mistake + ".html"
		site := exec.CommandContext(t.Context(), "go", "run", "-C", clone, "./cmd/locklab", "site", "-o", filepath.Join(folder, name))
		site.Env = append(site.Environ(), "MISTAKE="+mistake)
		output, err := site.CombinedOutput()
		require.NoError(t, err, string(output))
		urls[mistake] = strings.TrimSuffix(page.URL, "lab.html") + name
	}
	return urls
}

func TestALearnersLock(t *testing.T) {
	pages := learnersPages(t, "none", "panic")

	t.Run("is played, judged and compared", func(t *testing.T) {
		b := newTab(t)
		b.load(pages["none"])
		b.click(`[data-stage="mine"]`)
		assert.Contains(t, b.text(`.here[data-worker]`), `"taken"`)
		b.click(part("solution"))
		assert.Contains(t, b.text(part("status")), "It cannot be won")
		b.click(`a[href="#play/mine/deadlock"]`)
		b.play("A", "crashA", "B", "run")
		assert.Contains(t, b.text(part("status")), "You broke it")
		b.click(part("lesson"))
		assert.Equal(t, "Your own stage", b.text("h1"))

		b.click(`header a[href="#matrix"]`)
		b.click(`a[href="#story/mine/crash/deadlock"]`)
		assert.Contains(t, b.text(part("lock")), "lock = taken")

		b.load(pages["none"] + "#compare/stage5/stage9")
		assert.Contains(t, b.text(".diff"), "a lock without a TTL")
	})

	t.Run("that panics says so, and the course plays on", func(t *testing.T) {
		b := newTab(t)
		b.load(pages["panic"] + "#play/mine/overlap/v1-2w-A")
		assert.Contains(t, b.text(part("problem")), "panicked at stage9_mine/take.go")
		assert.False(t, eval[bool](b, "!!"+shown("#play-view button")))
		b.click(`[data-stage="stage1"]`)
		b.play("A", "crashA", "B", "run")
		assert.Contains(t, b.text(part("status")), "You broke it")
		b.click(`header a[href="#matrix"]`)
		assert.Contains(t, b.text(`tr[data-stage="mine"]`), "It cannot be judged")
	})
}
