package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/locklab/internal/course/cli"
	"example.com/locklab/internal/testkit/tier"
	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func runReplay(t *testing.T, args ...string) (code int, stdout, stderr string) {
	var out, complaints strings.Builder
	code = cli.Run(t.Context(), append([]string{"replay"}, args...), &out, &complaints)
	return code, out.String(), complaints.String()
}

const bothLookFirst = "v1-2w-A-B-A-B"

func TestLiveReplayTellsWhatWasReal(t *testing.T) {
	mini := miniredis.RunT(t)
	mini.RequireUserAuth("ann", "s3cret")
	url := "redis://ann:s3cret@" + mini.Addr() + "/3"

	code, stdout, stderr := runReplay(t, "check-then-set", bothLookFirst, "--redis", url)
	require.Zero(t, code, stderr)
	for _, text := range []string{"redis://" + mini.Addr() + "/3", "the TTL was 900ms, not 300ms", "BREAKS HERE: overlap", "same steps and the same verdict"} {
		assert.Contains(t, stdout, text)
	}

	_, asJSON, _ := runReplay(t, "check-then-set", bothLookFirst, "--redis", url, "--json")
	var result struct {
		Broken []string
		Agrees bool
	}
	require.NoError(t, json.Unmarshal([]byte(asJSON), &result))
	assert.Equal(t, []string{"overlap"}, result.Broken)
	assert.True(t, result.Agrees)
	assert.NotContains(t, stdout+stderr+asJSON, "s3cret")
}

func TestLiveReplayIsLoudAboutAnotherVerdict(t *testing.T) {
	tier.Slow.Require(t)
	mini := miniredis.RunT(t)
	mini.Server().SetPreHook(func(peer *server.Peer, name string, _ ...string) bool {
		if name == "EXISTS" {
			peer.WriteInt(1)
		}
		return name == "EXISTS"
	})
	const loud = "THE VERDICTS DIFFER: nothing broke for real, but overlap broke in the simulation."

	code, stdout, stderr := runReplay(t, "check-then-set", bothLookFirst, "--redis", mini.Addr())
	require.Zero(t, code, stderr)
	assert.Contains(t, stdout, loud)
	assert.Contains(t, stdout, "real       A: EXISTS lock -> 1")

	_, stdout, stderr = runReplay(t, "check-then-set", bothLookFirst, "--redis", mini.Addr(), "--json")
	assert.Contains(t, stdout, `"broken": []`)
	assert.Contains(t, stderr, loud)
}

func TestLiveReplayErrorsNeverShowThePassword(t *testing.T) {
	mini := miniredis.RunT(t)
	mini.RequireAuth("right")
	url := "redis://:s3cret@" + mini.Addr()
	for want, args := range map[string][]string{
		"wrong user or password":  {"stage5", "v1-2w-A", "--redis", url},
		"must follow --redis, ":   {"stage5", "v1-2w-A", url},
		"must follow --redis and": {"stage5", "v1-2w-A", "--redis:" + url},
		"a lock and a schedule":   {"stage5", "--redis", url},
		"against":                 {"stage5", "v1-2w-A", "--redis", url, "--against", "stage4"},
	} {
		code, stdout, stderr := runReplay(t, args...)
		assert.Equal(t, 1, code)
		assert.Contains(t, stderr, want)
		assert.NotContains(t, stdout+stderr, "s3cret")
	}
}
