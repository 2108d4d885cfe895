package render_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/locklab/beyond/stage6_watchdog"
	"example.com/locklab/beyond/stage7_fencing"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAScriptIsNamedByItsJobAndShownOnce(t *testing.T) {
	got := tell(t, stage6_watchdog.New, "v1-2w-A-B-slowA-t-A-B-t-A-B-run-run", render.Options{})
	assert.Contains(t, got, "renew script (A 300) → 1")
	assert.Contains(t, got, "release script (A) → 1")
	assert.Contains(t, got, "release script (B) → 1", "Redis knows it by then, so only its hash is sent")
	assert.Equal(t, 1, strings.Count(got, `redis.call("PEXPIRE"`), got)
	assert.Equal(t, 1, strings.Count(got, `redis.call("DEL"`), got)
}

func TestFencingNumbersCountFromOne(t *testing.T) {
	got := tell(t, stage7_fencing.New, "v1-2w-A-expire-B-run", render.Options{Width: 140})
	assert.Regexp(t, `(?s)acquire script \(A 300\) → 1 .*fence = 1\n.*fence 1 .*→ 2 .*fence 2 .*release script \(A 1\)`, got)
	assert.NotRegexp(t, `\d{12}`, got)
}

func TestAChartCountsFencingNumbersAlongEachWalk(t *testing.T) {
	graph, err := simulator.Chart(t.Context(), stage7_fencing.New, simulator.Bounds{Workers: 2})
	require.NoError(t, err)
	all := fmt.Sprintf("%+v", graph.Nodes)
	assert.Contains(t, all, "reads stock 9, fence 2")
	assert.NotContains(t, all, "reads stock 9, fence 1")
	assert.NotRegexp(t, `\d{15}`, all)
}
