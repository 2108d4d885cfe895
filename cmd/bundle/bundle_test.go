package main

import (
	"debug/buildinfo"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"

	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNeverOverwrites(t *testing.T) {
	folder := t.TempDir()
	notes := filepath.Join(folder, "README.txt")
	require.NoError(t, os.WriteFile(notes, []byte("mine"), 0o644))

	for _, out := range []string{folder, notes, ""} {
		assert.ErrorContains(t, bundle(t.Context(), out, io.Discard), "exists already")
	}
	kept, err := os.ReadFile(notes)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(kept))
}

func TestFailureLeavesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.ErrorContains(t, bundle(t.Context(), "dist", io.Discard), "inside locklab's source")
	assert.NoDirExists(t, "dist")
}

func TestCopiesOnlyTrackedFiles(t *testing.T) {
	tier.Full.Require(t) // for Git
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("lock", 0o755))
	files := map[string]string{"go.mod": "module example.com/locklab", "lock/lock.go": "package lock", "gone": "", "secret": ""}
	for name, content := range files {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
	}
	mustRun(t, exec.Command("git", "init"))
	copied := t.TempDir()
	require.ErrorContains(t, copySource(t.Context(), copied), "must be a Git clone")

	mustRun(t, exec.Command("git", "add", "go.mod", "lock", "gone"))
	require.NoError(t, os.Remove("gone"))
	require.NoError(t, copySource(t.Context(), copied))
	assert.FileExists(t, filepath.Join(copied, "lock", "lock.go"))
	assert.NoFileExists(t, filepath.Join(copied, "secret"))
}

func TestWorksWithNoNetwork(t *testing.T) {
	tier.Full.Require(t) // for Git, and minutes of cross-building
	out := filepath.Join(t.TempDir(), "a bundle")
	require.NoError(t, bundle(t.Context(), out, t.Output()))

	page, err := os.ReadFile(filepath.Join(out, "lab.html"))
	require.NoError(t, err)
	assert.Contains(t, string(page), "SETNX")

	for _, p := range platforms {
		program := filepath.Join(out, "bin", p.folder, p.program)
		info, err := buildinfo.ReadFile(program)
		require.NoError(t, err)
		assert.Subset(t, info.Settings, []debug.BuildSetting{{Key: "GOOS", Value: p.os}, {Key: "GOARCH", Value: p.arch}})
		if p.os == runtime.GOOS && p.arch == runtime.GOARCH {
			explore := exec.Command(program, "explore", "stage4")
			explore.Dir = t.TempDir()
			assert.Contains(t, mustRun(t, explore), "foreign-unlock")
		}
	}

	modules := t.TempDir()
	tests := exec.Command("go", "test", "./...")
	tests.Dir = filepath.Join(out, "source")
	tests.Env = append(tests.Environ(), "GOPROXY=off", "GOMODCACHE="+modules, "GOTOOLCHAIN=local",
		"GOFLAGS=-count=1", "GOWORK=off", "LOCKLAB_INTEGRATION=")
	assert.Regexp(t, `ok\s+example.com/locklab/stage5_lua`, mustRun(t, tests))
}

func mustRun(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	text, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, text)
	return string(text)
}
