package cli_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMistakeInAFlagIsToldInTheUsersTerms(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"replay 4 " + stage4Story + " -against 5": "-against needs two dashes: write --against",
		"explore 4 -ttl=1s":                       "write --ttl\n",
		"site -output lab.html":                   "write --output",
		"-help":                                   "write --help",
		"explore 4 --ttl 300":                     "--ttl 300 needs a unit: write 300ms for milliseconds, or 300s for seconds",
		"stress 4 --work 2秒":                      `--work needs a time with its unit, such as 300ms or 2s, but got "2秒"`,
		"explore 4 --ttl":                         "--ttl needs a time with its unit",
		"explore 4 --workers two":                 `--workers needs a whole number in digits, such as 2, but got "two"`,
		"stress 4 --seed 99999999999999999999":    "is out of range for --seed",
		"list --ascii=please":                     "--ascii needs no value",
		"replay 4 v1-2w --against":                "--against needs a value",
		"explore 4 --worker 3":                    "explore has no flag --worker: choose from --workers, ",
		"explore 4 -w 3":                          "explore has no flag -w: ",
		"replay 4 v1-2w --against 5 --redis auto": "leave out either it or --redis",
		"list ---json":                            "a flag is two dashes and a name",
	} {
		complaint := refusal(t, line)
		assert.Contains(t, complaint, want, line)
		assert.NotRegexp(t, "strconv|time:|shorthand|invalid argument", complaint, line)
	}
	written, _ := os.ReadDir(".")
	assert.Empty(t, written)
}
