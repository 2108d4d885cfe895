package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// It builds a copy of the module, so this is an integration test.
func TestALearnersFolder(t *testing.T) {
	tier.Full.Require(t)
	clone := t.TempDir()
	mine, binary := filepath.Join(clone, "stage9_mine"), filepath.Join(clone, "locklab.exe")
	require.NoError(t, os.CopyFS(clone, os.DirFS("../..")))
	require.NoError(t, os.RemoveAll(mine))
	require.NoError(t, os.CopyFS(mine, os.DirFS("testdata/stage9_mine")))
	built, err := exec.CommandContext(t.Context(), "go", "build", "-C", clone, "-buildvcs=false", "-o", binary, "./cmd/locklab").CombinedOutput()
	require.NoError(t, err, string(built))

	run := func(t *testing.T, mistake, line string) (stdout, stderr string) {
		t.Helper()
		var complaints strings.Builder
		cmd := exec.CommandContext(t.Context(), binary, strings.Fields(line)...)
		cmd.Dir, cmd.Env, cmd.Stderr = clone, append(cmd.Environ(), "MISTAKE="+mistake), &complaints
		output, err := cmd.Output()
		require.NoError(t, err, "%s: %s", line, &complaints)
		return string(output), complaints.String()
	}

	t.Run("is in every command", func(t *testing.T) {
		for line, want := range map[string]string{
			"explore ./stage9_mine/":                       `(?s)deadlock.*stage9_mine/take.go:\d+  return m.rdb.SetNX`,
			"replay mine v1-2w-A-crashA-run":               `BREAKS HERE: deadlock`,
			"replay mine v1-2w-A-crashA-run --redis auto":  `(?s)deadlock.*the same verdict`,
			"replay stage1 v1-2w-A-crashA-run --against 9": `(?s)# mine .*┃ ✗ deadlock`,
			"diff stage5 mine":                             `\+ // New returns a lock without a TTL`,
			"stress mine --faults crash":                   `[1-9]\d* +deadlock`,
			"matrix --faults crash":                        `(?s)stage8.*\nmine +your own lock +D\n`,
		} {
			stdout, stderr := run(t, "", line)
			assert.Regexp(t, want, stdout, line)
			assert.Empty(t, stderr, line)
		}
	})

	for mistake, reason := range map[string]string{
		"panic":     `the lock panicked at stage9_mine/take.go:\d+: oops`,
		"goroutine": `the lock crashed the program: panic: oops, at stage9_mine/take.go:\d+`,
		"exit":      `the lock ended the program`,
		"refuse":    `the lock never admits anyone`,
	} {
		t.Run("leaves the matrix standing: "+mistake, func(t *testing.T) {
			stdout, stderr := run(t, mistake, "matrix --faults crash")
			assert.Contains(t, stdout, "stage8")
			assert.NotContains(t, stdout, "mine")
			assert.Regexp(t, "It cannot be judged: "+reason, stderr)

			stdout, _ = run(t, mistake, "matrix stage1 mine --json")
			assert.Regexp(t, `"left_out": "`+reason, stdout)
		})
	}

	t.Run("leaves the page standing", func(t *testing.T) {
		const problem = "It cannot be judged: the lock crashed the program"
		page, stderr := run(t, "goroutine", "site -o -")
		assert.Equal(t, 8+1, strings.Count(page, `"game":{`)) // the stages and Redlock
		assert.True(t, strings.Contains(page, problem), "the page does not tell of the problem")
		assert.False(t, strings.Contains(page, clone), "the page names the builder's folder")
		assert.Contains(t, stderr, problem)
	})

	t.Run("prints beside the JSON", func(t *testing.T) {
		stdout, stderr := run(t, "print", "explore mine --json")
		assert.True(t, json.Valid([]byte(stdout)))
		assert.Contains(t, stderr, "trying")
	})
}
