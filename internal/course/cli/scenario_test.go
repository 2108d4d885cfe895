package cli_test

import (
	"strings"
	"testing"

	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAScenarioFollowsWorkersAndTTLIntoItsReplay(t *testing.T) {
	tier.Slow.Require(t)
	found := decode[exploreJSON](t, output(t, "explore stock-stage5 --faults slow --workers 3 --ttl 200ms --json"))
	require.Len(t, found.Violations, 1)
	text := output(t, "replay stock-stage5", found.Violations[0].Schedule)
	assert.Contains(t, found.Violations[0].Schedule, "v1-3w-ttl200-")
	assert.Contains(t, text, "PX 200")
	assert.Contains(t, text, "oversold")
}

func TestAScenarioClaimsOnlyWhatWasChecked(t *testing.T) {
	text := strings.Join(strings.Fields(output(t, "explore stock-idempotent --faults lost-reply")), " ")
	assert.Contains(t, text, "there is no deadlock or broken invariant.")
	assert.NotContains(t, text, "overlap")

	text = output(t, "matrix stage5 stock-script --faults none,lost-reply,none")
	assert.Regexp(t, `stock-script .* · +I\n`, text)
	assert.Contains(t, text, "I invariant")
	assert.NotContains(t, text, "spot")
}

func TestAScenarioBringsItsNumberOfWorkers(t *testing.T) {
	tier.Slow.Require(t)
	assert.Contains(t, output(t, "matrix read-write-del --faults none"), "explore read-write-del --faults none --workers 3")
	assert.Contains(t, output(t, "matrix read-write-del --faults none --workers 2"), "2 workers")
}

func TestWhatAScenarioCannotDo(t *testing.T) {
	for line, want := range map[string]string{
		"stress semaphore":                          "stress takes a lock, and semaphore is a scenario",
		"replay reentrant v1-2w-A --against stage5": "--against takes a lock, and reentrant",
		"replay stage5 v1-2w-A --against reentrant": "--against takes a lock, and reentrant",
		"replay reentrant v1-2w-A --redis auto":     "--redis takes a lock",
		"replay reentrant hello":                    "a schedule looks like",
		"replay reentrant v1-99w":                   "from 1 to 8",
		"explore reentrant --workers -1":            "workers must be from 1 to 8",
		"matrix reentrant --workers 1000000000":     "workers must be from 1 to 8",
		"explore reentrant --ttl -1s":               "from 1ms to",
		"explore reentrant --layout shared":         "a scenario has no layout",
		"explore reentrant --show overlap":          "choose from deadlock or invariant",
	} {
		code, stdout, stderr := invoke(t.Context(), strings.Fields(line)...)
		assert.Equal(t, 1, code, line)
		assert.Empty(t, stdout, line)
		assert.Contains(t, stderr, want, line)
	}
}

func TestTooFewWorkersForAnInvariantGetANote(t *testing.T) {
	tier.Slow.Require(t)
	const note = "This tests little"
	for _, line := range []string{"explore semaphore --faults none", "matrix read-write --faults none"} {
		assert.Contains(t, output(t, line, "--workers", "2"), note, line)
		assert.NotContains(t, output(t, line), note, line)
	}
}
