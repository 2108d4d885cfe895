package locktest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// This follows docs/3-reference/your-lock.md in a module of its own, with the network off.
func TestFromAnotherModule(t *testing.T) {
	tier.Full.Require(t)
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	example := os.DirFS(filepath.Join(root, "simulator/locktest/testdata/mylock"))
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", example))
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("go.sum", sums, 0o600))
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOFLAGS", "-mod=mod") // in place of go mod tidy, which wants the tests of all dependencies
	t.Setenv("GOWORK", "off")

	goCommand(t, true, "mod", "init", "example.org/mylock")
	goCommand(t, true, "mod", "edit", "-require=example.com/locklab@v0.0.0", "-replace=example.com/locklab="+root)
	output := goCommand(t, true, "test", "-v")
	assert.Contains(t, output, "Searched with 2 workers, at most 1 fault")
	assert.Contains(t, output, "Tolerated: overlap under slow, expire, pause, failover")

	replace(t, "lock.go", "context.WithoutCancel(ctx)", "ctx")
	output = goCommand(t, false, "test")
	assert.Contains(t, output, "lock_test.go:10: stall under cancel")
	assert.Regexp(t, `lock\.go:\d+ +acquired, err := acquire\.Run\(`, output, "the caller's own source")

	line := regexp.MustCompile(`locktest\.Replay\(.*`).FindString(output)
	replace(t, "lock_test.go", "locktest.Check(t, New)", line)
	assert.Contains(t, goCommand(t, false, "test"), "lock_test.go:10: stall, by the schedule")
}

func goCommand(t *testing.T, succeeds bool, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	t.Logf("go %s\n%s", strings.Join(args, " "), output)
	require.Equal(t, succeeds, err == nil, "error: %v", err)
	return string(output)
}

func replace(t *testing.T, path, old, with string) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(text), old)
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), old, with, 1)), 0o600))
}
