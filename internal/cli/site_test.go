package cli

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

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

	require.Zero(t, Run(t.Context(), []string{"site", "-o", name, "--json"}, &stdout, &stderr), stderr.String())
	var page writtenPage
	require.NoError(t, json.Unmarshal([]byte(stdout.String()), &page))
	assert.Equal(t, page.Bytes, len(requireOnlyFile(t, page.File)))
	assert.Regexp(t, `^file:///.*/my%20lab%20%231.html$`, page.URL)
}

func TestReplaceFileNamesWhatIsWrong(t *testing.T) {
	folder := t.TempDir()
	assert.ErrorContains(t, replaceFile(folder, nil), "it is a folder")

	missing := filepath.Join(folder, "missing")
	err := replaceFile(filepath.Join(missing, "lab.html"), nil)
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.ErrorContains(t, err, "folder "+missing+":")
}

func TestReplaceFileWritesThroughALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.WriteFile(target, []byte("old"), 0o600))
	if err := os.Symlink(target, link); err != nil {
		t.Skip("this system allows no symbolic links:", err)
	}
	require.NoError(t, replaceFile(link, []byte("new")))
	assert.Equal(t, "new", requireOnlyFile(t, target))
}
