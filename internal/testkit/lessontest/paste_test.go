package lessontest_test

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

var stages = []string{"stage1_setnx", "stage2_expire", "stage3_atomic", "stage4_uuid", "stage5_lua"}

func TestAStageThatIsFixedIsGreenWhenStrict(t *testing.T) {
	for i, stage := range stages {
		for _, later := range stages[i+1:] {
			t.Run(later+" in "+stage, func(t *testing.T) {
				output, err := testPasted(t, later, stage, "1")
				if later == "stage2_expire" { // a crash still leaves its key for ever
					assert.Contains(t, output, "deadlock under the fault")
					return
				}
				assert.NoError(t, err, output)
			})
		}
	}
}

func TestAStageThatIsFixedGetsPlainSentences(t *testing.T) {
	output, err := testPasted(t, "stage5_lua", "stage3_atomic", "0")
	t.Log(output)
	assert.Error(t, err)
	assert.Contains(t, output, "no longer has foreign-unlock (under expire, pause, slow).")
	assert.Equal(t, strings.Count(output, "--- FAIL"), strings.Count(output, "test it with LOCKLAB_STRICT=1"))
}

// testPasted runs the tests of one stage on the code of another.
func testPasted(t *testing.T, from, into, strict string) (string, error) {
	tier.Full.Require(t)
	const root = "../../.."
	code, err := os.ReadFile(filepath.Join(root, from, "lock.go"))
	require.NoError(t, err)
	pasted, overlay := filepath.Join(t.TempDir(), "lock.go"), filepath.Join(t.TempDir(), "overlay.json")
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(into, "lock.go"): pasted}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(pasted, []byte(strings.ReplaceAll(string(code), from, into)), 0o600))
	require.NoError(t, os.WriteFile(overlay, replacements, 0o600))

	command := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay, "./"+into)
	command.Dir, command.Env = root, append(os.Environ(), "LOCKLAB_STRICT="+strict)
	output, err := command.CombinedOutput()
	return string(output), err
}
