package locktest_test

import (
	"testing"

	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
)

// This runs the example of docs/3-reference/scenarios.md, because go test leaves testdata out.
func TestTheShopExample(t *testing.T) {
	tier.Slow.Require(t)
	t.Parallel()
	output := goCommand(t, false, "test", "-v", "./testdata/shop")
	for test, outcome := range map[string]string{
		"TestNeverOversells":            `Tolerated: invariant under expire, pause, failover:.*--- PASS`,
		"TestChecksThenLocks":           `invariant with no fault.*oversold by 1.*--- FAIL`,
		"TestOppositeOrders":            `deadlock with no fault.*A holds the key "a".*--- FAIL`,
		"TestTakesItsLockAgain":         `deadlock with no fault.*A holds the key "lock:stock".*--- FAIL`,
		"TestWriteLandsAfterTheRelease": `invariant under delay.*stops waiting for the reply.*oversold by 1.*--- FAIL`,
	} {
		assert.Regexp(t, `(?s)RUN +`+test+`\n.*`+outcome+`: `+test, output)
	}
}
