package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/locklab/compare/internal/measure"
	"example.com/locklab/internal/testkit/redistest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func execute(t *testing.T, args ...string) (string, error) {
	var out strings.Builder
	cmd := newCommand()
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestBadFlagsAreNamed(t *testing.T) {
	for _, arg := range []string{
		"--clients=0", "--clients=5000", "--keys=65", "--hold=-1ms", "--ttl=1ms", "--rounds=0", "--retries=0s",
	} {
		_, err := execute(t, arg)
		flag, _, _ := strings.Cut(arg, "=")
		assert.ErrorContains(t, err, flag)
	}
}

func TestEachRatioIsAgainstThePeerThatIsBestAtIt(t *testing.T) {
	did := func(name string, rate float64, wait time.Duration) outcome {
		return outcome{name, measure.Result{Rate: rate, PerClient: []int{1}, Waits: []time.Duration{wait * time.Millisecond}}, usage{commands: 2}}
	}
	r := race{lesson, []outcome{did("limit", 1000, 5), did("ours", 900, 10), did("fast", 600, 90), did("prompt", 300, 40)}}
	text := strings.Join(strings.Fields(report(r, []race{r})), " ")
	assert.Contains(t, text, "| 10.00 | prompt | 4.00 | 8.00 | 4.00 |")
	assert.Contains(t, text, "| 900 | fast | 1.00 | 1.50 | 0.90 |")
}

func TestTheDocShowsTheDefaultSettings(t *testing.T) {
	doc, err := os.ReadFile("../../docs/2-beyond/waiting.md")
	require.NoError(t, err)
	var races []race
	for _, s := range settings() {
		races = append(races, race{s, slices.Repeat([]outcome{{}}, firstPeer+1)})
	}
	row := regexp.MustCompile(`(?m)^\| \d+ / \d+ / \S+ / \S+`)
	assert.Equal(t, row.FindAllString(report(races[0], races), -1), row.FindAllString(string(doc), -1))
}

func TestCommandsAreCountedAsSent(t *testing.T) {
	track := track{addr: redistest.Start(t).Addr}
	want := map[string]float64{"sync.Mutex": 0, "stage 8": 2, "redsync default": 2, "redislock 100ms": 2}
	for _, c := range contenders(time.Minute, nil)[:len(want)] {
		got, err := track.run(t.Context(), c, setting{clients: 1, keys: 1}, 20*time.Millisecond)
		require.NoError(t, err)
		assert.Equal(t, want[c.name], got.commands, c.name)
	}
}

func TestEachGuaranteeAddsItsOwnWorkToTwoCommands(t *testing.T) {
	addr := redistest.Start(t).Addr
	rdb := redistest.Client(t, addr)
	wantKeys := [][]string{3: {"{0}:fence"}, 4: {"{0}:fence", "{0}:receipts"}}
	for i, c := range guarantees(time.Minute) {
		got, err := track{addr: addr}.run(t.Context(), c, setting{clients: 1, keys: 1}, 20*time.Millisecond)
		require.NoError(t, err)
		assert.Equal(t, 2.0, got.commands, c.name)
		assert.Positive(t, got.cpuSeconds, c.name)
		assert.ElementsMatch(t, wantKeys[min(i, len(wantKeys)-1)], rdb.Keys(t.Context(), "{0}*").Val(), c.name)
	}
}

func TestAPriceIsTheStepFromTheRowAbove(t *testing.T) {
	did := func(name string, rate float64) outcome {
		return outcome{name, measure.Result{Rate: rate, PerClient: []int{1}}, usage{cpuSeconds: 40e-6}}
	}
	text := prices([]race{{lesson, []outcome{did("peer", 10000), did("plain", 12500), did("more", 8000)}}})
	assert.Contains(t, strings.Join(strings.Fields(text), " "), "| plain | 80 | | 40 | 1.25 | 1.00 | | more | 125 | +45 | 40 | 0.80 |")
}

func TestOneSettingGivesTablesAndAPlot(t *testing.T) {
	redistest.RequireIntegration(t)
	plot := filepath.Join(t.TempDir(), "plot.svg")
	out, err := execute(t, "--clients=2", "--window=20ms", "--rounds=1", "--retries=1ms", "--plot", plot)
	require.NoError(t, err)
	for _, c := range contenders(time.Second, []time.Duration{time.Millisecond}) {
		assert.Contains(t, out, "| "+c.name)
	}
	svg, err := os.ReadFile(plot)
	require.NoError(t, err)
	assert.Contains(t, string(svg), "stage 8")
}
