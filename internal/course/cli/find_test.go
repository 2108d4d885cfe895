package cli_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"example.com/locklab"
	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// enterCheckout goes to a folder with the source that the test was built from, and then writes some files.
func enterCheckout(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", locklab.Files))
	require.NoError(t, os.Mkdir("mine", 0o755))
	files["go.mod"] = "module " + locklab.Module + "\r\n"
	for name, text := range files {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func refusal(t *testing.T, line string) string {
	t.Helper()
	code, stdout, stderr := invoke(t.Context(), strings.Fields(line)...)
	assert.Equal(t, 1, code, line)
	assert.Empty(t, stdout, line)
	return stderr
}

func TestMineHasTheNamesOfAStage(t *testing.T) {
	enterCheckout(t, map[string]string{})
	for _, name := range []string{"mine", "stage9", "Stage 9", "9", "stage9_mine", "./stage9_mine/"} {
		assert.Contains(t, output(t, "explore --faults none", name), "mine: your own lock", name)
	}
	t.Chdir("stage9_mine")
	assert.Contains(t, output(t, "explore --faults none ."), "mine: your own lock")
}

func TestAPathToEditedCodeIsRefused(t *testing.T) {
	enterCheckout(t, map[string]string{"stage3_atomic/lock.go": "package edited", "stage9_mine/added.go": "package added"})
	for line, want := range map[string]string{
		"explore ./stage3_atomic/ --faults slow":                   "explore stage3 --faults slow",
		"stress stage3_atomic/lock.go":                             "stress stage3",
		"diff stage5 stage9_mine":                                  "diff stage5 mine",
		"matrix stage1 ./stage9_mine":                              "matrix stage1 mine",
		"replay stage1 v1-2w --against stage3_atomic":              "replay stage1 v1-2w --against stage3",
		"replay stage3_atomic v1-2w --redis=redis://:s3cret@[::1]": "replay stage3 v1-2w --redis ...",
	} {
		assert.Contains(t, refusal(t, line), "go run ./cmd/locklab "+want+"\n")
	}
}

func TestANameOfEditedCodeGetsAWarning(t *testing.T) {
	tier.Slow.Require(t)
	enterCheckout(t, map[string]string{"stage3_atomic/lock.go": "package edited"})
	t.Chdir("docs")
	for _, line := range []string{"explore stage3", "diff 3 3", "matrix --faults none"} {
		code, stdout, stderr := invoke(t.Context(), strings.Fields(line)...)
		assert.Zero(t, code, line)
		assert.Contains(t, stdout, "stage3", line)
		assert.Equal(t, 1, strings.Count(stderr, "about the old stage3"), stderr)
		assert.Contains(t, stderr, "go run ./cmd/locklab "+line+"\n")
	}
	assert.Contains(t, output(t, "explore stage4"), "stage4")
}

func TestLineEndsTestsAndAnEditorsFilesAreNoEdits(t *testing.T) {
	source, err := fs.ReadFile(locklab.Files, "stage3_atomic/lock.go")
	require.NoError(t, err)
	enterCheckout(t, map[string]string{
		"stage3_atomic/lock.go":      strings.ReplaceAll(string(source), "\n", "\r\n"),
		"stage3_atomic/lock_test.go": "package edited",
		"stage3_atomic/.#lock.go":    "",
	})
	assert.Equal(t, output(t, "explore stage3"), output(t, "explore ./stage3_atomic/"))
}

func TestAnotherFolderIsSentToStage9(t *testing.T) {
	enterCheckout(t, map[string]string{"mine/lock.go": "package mine"})
	for _, name := range []string{"./mine", "mine/lock.go", "lock"} {
		assert.Regexp(t, `stage9_mine/.*docs/3-reference/your-lock.md`, refusal(t, "explore "+name))
	}
	assert.Contains(t, refusal(t, "explore docs"), "unknown lock")
	assert.Contains(t, output(t, "explore mine --faults none"), "mine: your own lock")
}
