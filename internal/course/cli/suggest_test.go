package cli_test

import (
	"strings"
	"testing"

	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
)

func TestSuggestionsKeepTheFlagsThatWereGiven(t *testing.T) {
	tier.Slow.Require(t)
	for line, want := range map[string]string{
		"stress stage5 --rounds 1 --work 200ms --ttl 2s":               "explore stage5 --work 200ms --ttl 2s --faults crash",
		"stress stage5 --rounds 1 --workers 3 --faults crash, slow":    "explore stage5 --workers 3 --faults crash,slow",
		"stress stage5 --rounds 1 --workers 9 --ascii=false":           "explore stage5",
		"matrix stage1 --faults basic --ttl 1s --ascii":                "explore stage1 --faults crash --ttl 1s --ascii",
		"matrix redlock stage1 --faults crash --servers 1 --ttl 1s":    "explore stage1 --faults crash --ttl 1s",
		"explore stage4 --ttl 400ms --layout apart --show all":         "diff stage4 stage5",
		"explore stage4 --ttl 400ms --faults expire,pause --workers 2": "explore stage4 --faults pause --show foreign-unlock --ttl 400ms --workers 2",
	} {
		var suggested []string
		for _, suggestion := range suggestions(output(t, line)) {
			suggested = append(suggested, strings.Join(strings.Fields(suggestion), " "))
		}
		assert.Contains(t, suggested, want, line)
		output(t, want)
	}
}

func TestHintsInErrorsKeepTheFlagsButNoAddress(t *testing.T) {
	for line, want := range map[string]string{
		"stage4 --faults slow":                               "explore stage4 --faults slow",
		"explor stage4 --ttl 1s":                             "explore stage4 --ttl 1s",
		"stress semaphore --ttl 1s --seed 3":                 "explore semaphore --ttl 1s",
		"repley 4 v1-2w --redis redis://:s3cret@127.0.0.1:1": "replay 4 v1-2w --redis ...",
	} {
		assert.Contains(t, refusal(t, line), ": locklab "+want+"\n")
	}
}
