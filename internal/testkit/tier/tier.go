// Package tier keeps a plain go test quick. It says which further tests run.
package tier

import (
	"os"
	"strings"
	"testing"
)

// A Tier holds tests that a plain go test leaves out. Its value is what turns it on.
type Tier string

const (
	// Slow tests need only Go, and take a few seconds at most. CI also runs them
	// under the race detector and with the newest go-redis.
	Slow Tier = "LOCKLAB_INTEGRATION=1"
	// Full tests start servers, run the compiler, or search for much longer.
	Full Tier = "LOCKLAB_INTEGRATION=1 and no -short"
)

// On tells whether the tier's tests run.
func (t Tier) On() bool {
	return os.Getenv("LOCKLAB_INTEGRATION") == "1" && (t == Slow || !testing.Short())
}

// Require skips the test unless the tier is on.
func (t Tier) Require(tb testing.TB) {
	tb.Helper()
	if !t.On() {
		tb.Skip("runs only with", t)
	}
}

// Except is Require for all subtests but the named ones, which stand for the rest in a quick run.
func (t Tier) Except(tb testing.TB, quick ...string) {
	tb.Helper()
	for _, name := range quick {
		if strings.HasSuffix(tb.Name(), "/"+strings.ReplaceAll(name, " ", "_")) {
			return
		}
	}
	t.Require(tb)
}
