package peers_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"example.com/locklab/compare/internal/markdown"
	"example.com/locklab/compare/peers"
	"example.com/locklab/internal/course"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

//go:generate go test -run TestThePublished -update

var update = flag.Bool("update", false, "rewrite the tables in docs/2-beyond/peers.md")

// Both have their default options, but for the TTL.
func newRedsync(release peers.ReleaseContext) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return peers.Redsync(rdb, ttl, release)
	}
}

func newRedislock(release peers.ReleaseContext) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return peers.Redislock(rdb, ttl, release, nil)
	}
}

func TestThePublishedMatrixIsCurrent(t *testing.T) {
	isPublished(t, "matrix", matrix(t))
}

// isPublished compares a marked block of the page, or with -update rewrites it.
func isPublished(t *testing.T, block, current string) {
	const path = "../../docs/2-beyond/peers.md"
	begin, end := "<!-- "+block+" -->\n", "<!-- end of "+block+" -->"
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), begin)
	published, after, found := strings.Cut(rest, end)
	require.True(t, found, "%s has lost its markers", path)

	if *update {
		require.NoError(t, os.WriteFile(path, []byte(before+begin+current+end+after), 0o644))
		return
	}
	assert.Equal(t, current, published, "docs/2-beyond/peers.md is stale: run go generate -C compare ./peers")
}

func verdict(t *testing.T, name string, report simulator.Report) string {
	require.True(t, report.Complete, "%s: %s", name, report.Stopped)
	var broken []string
	for _, property := range report.Broken() {
		broken = append(broken, string(property))
	}
	return cmp.Or(strings.Join(broken, ", "), "ok")
}

func matrix(t *testing.T) string {
	locks := append([]course.Lock{
		{Name: "redsync", New: newRedsync(peers.Detached)},
		{Name: "redsync, caller's context", New: newRedsync(peers.Callers)},
		{Name: "redislock", New: newRedislock(peers.Detached)},
		{Name: "redislock, caller's context", New: newRedislock(peers.Callers)},
	}, course.In(course.Basic, course.Beyond)[4:]...)
	bounds := simulator.Bounds{Workers: 2, MaxFaults: 1, Faults: append([]simulator.Fault{simulator.None}, simulator.FaultsFor(1)...)}

	headers := []string{"lock"}
	for _, fault := range bounds.Faults {
		headers = append(headers, string(fault))
	}
	table := markdown.Table(headers...)
	for _, l := range locks {
		reports, err := simulator.Matrix(t.Context(), l.New, bounds)
		require.NoError(t, err, l.Name)
		row := []string{l.Name}
		for _, report := range reports {
			row = append(row, verdict(t, l.Name, report))
		}
		table.Row(row...)
	}

	versions, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "- `{{.Path}}` {{.Version}}",
		"github.com/go-redsync/redsync/v4", "github.com/bsm/redislock", "github.com/redis/go-redis/v9").Output()
	require.NoError(t, err)
	return fmt.Sprintf("%s\n\nEach cell is a search with %d workers, at most %d fault and a TTL of %v, of these versions:\n\n%s",
		table, bounds.Workers, bounds.MaxFaults, simulator.DefaultTTL, versions)
}
