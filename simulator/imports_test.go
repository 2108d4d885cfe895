package simulator

import (
	"os/exec"
	"strings"
	"testing"

	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestImportsGoOneWay(t *testing.T) {
	tier.Slow.Require(t)
	const project = `example\.com/locklab/`
	for packages, forbidden := range map[string]string{
		"./...":              project + `(internal|beyond|stage|catalog|exercises)`,
		"./locktest":         `charmbracelet|termenv|runewidth|x/term|cobra|simulator/live`,
		"./internal/search":  `redis|` + project + `(lock|simulator/(trace|internal/[^s]|internal/st))`,
		"./internal/world":   `internal/(monitor|model|story)`,
		"./internal/monitor": `internal/(world|process|model|story)`,
		"./internal/store":   `internal/(world|process|monitor|observe)`,
	} {
		dependencies, err := exec.CommandContext(t.Context(), "go", "list", "-deps", packages).Output()
		require.NoError(t, err)
		for name := range strings.Lines(string(dependencies)) {
			assert.NotRegexp(t, forbidden, name, "a dependency of %s", packages)
		}
	}
}
