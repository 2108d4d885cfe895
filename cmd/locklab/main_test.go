package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Building without paths compiles every dependency again, so this is an integration test.
func TestTheBinary(t *testing.T) {
	tier.Full.Require(t)
	binary := filepath.Join(t.TempDir(), "locklab.exe")
	built, err := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-o", binary, ".").CombinedOutput()
	require.NoError(t, err, string(built))
	start := func(t *testing.T, line string) (cmd *exec.Cmd, stdout, stderr *strings.Builder) {
		cmd, stdout, stderr = exec.CommandContext(t.Context(), binary, strings.Fields(line)...), &strings.Builder{}, &strings.Builder{}
		cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), stdout, stderr
		require.NoError(t, cmd.Start())
		return cmd, stdout, stderr
	}

	t.Run("quotes its source in any folder, and logs nothing", func(t *testing.T) {
		cmd, stdout, stderr := start(t, "explore stage8")
		require.NoError(t, cmd.Wait())
		assert.Regexp(t, `stage8_queue/lock.go:\d+  \S`, stdout.String())
		assert.Empty(t, stderr.String())
	})

	t.Run("reports on Ctrl-C", func(t *testing.T) {
		if runtime.GOOS == "windows" {
			t.Skip("Windows cannot send an interrupt to one process")
		}
		cmd, stdout, _ := start(t, "explore stage6 --workers 8 --max-faults 8")
		time.Sleep(2 * time.Second) // it prints nothing that could be waited for
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		require.Error(t, cmd.Wait())
		assert.Equal(t, 130, cmd.ProcessState.ExitCode())
		assert.Regexp(t, `INCOMPLETE. After [1-9]`, stdout.String())
	})
}
