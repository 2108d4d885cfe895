package cli

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func requireOnlyFile(t *testing.T, name string) (content string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(name))
	require.NoError(t, err)
	require.Len(t, entries, 1)
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(text)
}

func TestSiteReplacesThePageOnlyWhenItIsWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	const name = "my lab #1.html"
	require.NoError(t, os.WriteFile(name, []byte("old"), 0o600))
	var stdout, stderr strings.Builder

	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, exitInterrupted, Run(interrupted, []string{"site", "-o", name}, &stdout, &stderr))
	assert.Equal(t, "old", requireOnlyFile(t, name))

	tier.Slow.Require(t)
	require.Zero(t, Run(t.Context(), []string{"site", "-o", name, "--json"}, &stdout, &stderr), stderr.String())
	var page writtenPage
	require.NoError(t, json.Unmarshal([]byte(stdout.String()), &page))
	assert.Equal(t, page.Bytes, len(requireOnlyFile(t, page.File)))
	assert.Regexp(t, `^file:///.*/my%20lab%20%231.html$`, page.URL)
}

func TestSiteRefusesANameThatIsASlip(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("kept.html", []byte("old"), 0o444))
	for args, want := range map[string]string{
		"-o kept.html":     "kept.html is read-only",
		"-o newdir/":       "newdir/ is a folder",
		"-o .":             ". is a folder",
		"-o --json":        "got the flag --json",
		"--output=--ascii": "got the flag --ascii",
		"-o - --json":      "cannot share standard output",
		"--output=":        "needs the name of a file",
	} {
		var stdout, stderr strings.Builder
		assert.Equal(t, 1, Run(t.Context(), strings.Fields("site "+args), &stdout, &stderr), args)
		assert.Contains(t, stderr.String(), want)
		assert.Equal(t, "old", requireOnlyFile(t, "kept.html"))
	}
}

func TestSiteWritesToStandardOutput(t *testing.T) {
	tier.Full.Require(t)
	t.Chdir(t.TempDir())
	var stdout, stderr strings.Builder
	require.Zero(t, Run(t.Context(), []string{"site", "-o", "-"}, &stdout, &stderr), stderr.String())
	assert.True(t, strings.HasSuffix(strings.TrimSpace(stdout.String()), "</html>"))
	assert.NoFileExists(t, "-")
}

func TestOverwriteNamesAFolderThatIsMissing(t *testing.T) {
	name := filepath.Join(t.TempDir(), "missing", "lab.html")
	err := overwrite(name, nil)
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.ErrorContains(t, err, name)
}

func TestOverwriteKeepsAFilesModeAndLinks(t *testing.T) {
	for kind, link := range map[string]func(string, string) error{"symbolic": os.Symlink, "hard": os.Link} {
		target, name := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
		require.NoError(t, os.WriteFile(target, []byte("old"), 0o600))
		before, err := os.Stat(target)
		require.NoError(t, err)
		if err := link(target, name); err != nil {
			t.Skipf("this system allows no %s links: %v", kind, err)
		}
		require.NoError(t, overwrite(name, []byte("new")))
		assert.Equal(t, "new", requireOnlyFile(t, target))
		after, err := os.Stat(target)
		require.NoError(t, err)
		assert.Equal(t, before.Mode(), after.Mode())
	}
}
