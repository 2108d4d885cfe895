package simulator

import (
	"strings"
	"testing"

	"example.com/locklab/simulator/internal/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const stage4Story = "v1-2w-A-B-A-A-pauseA-t-B-t-B-t-B-A"

func TestAScheduleSurvivesPasting(t *testing.T) {
	for _, pasted := range []string{
		stage4Story,
		"  " + stage4Story + "\r\n",
		"`" + stage4Story + "`.",
		"“" + stage4Story + "”",
		"\ufeff" + stage4Story + "\u200b",
		strings.ToUpper(stage4Story),
		strings.ReplaceAll(stage4Story, "-", "–"),
		strings.ReplaceAll(stage4Story, "-", "－"),
		strings.ReplaceAll(stage4Story, "-", " - "),
		strings.ReplaceAll(stage4Story, "-", " "),
		strings.Replace(stage4Story, "pause", "pau\n  se", 1),
	} {
		s, err := model.ParseSchedule(pasted)
		require.NoError(t, err, pasted)
		assert.Equal(t, stage4Story, s.String())
	}
}

func TestABadScheduleSaysWhere(t *testing.T) {
	for text, want := range map[string]string{
		"":                    "empty",
		"A-B":                 "not with its version",
		"v2-2w-A":             "version v2",
		"v1-A":                "number of workers",
		"v1-0w":               "workers must be from 1 to 8",
		"v1-1w-shared":        "workers must be from 2 to 8",
		"v1-2w-ttl0":          "TTL must be",
		"v1-2w-A-jump":        `step 2 .*"jump".*not a step`,
		"v1-2w-A-B-C":         "step 3 .*no worker C",
		"v1-2w-lateC5":        "step 1 .*not a step",
		"v1-2w-work999999999": "time of the work must be",
		"v1-2w-A-workA":       "step 2 .*does not fit",
		"v1-2w-A-aheadB":      "step 2 .*does not fit",
		"v1-2w-A-or2":         "step 1 .*no race there",
		"v1-2w-crashA2":       "step 1 .*takes no number",
		"v1-2w-A-t":           `step 2 .*"t", does not fit.* A or B`,
		"v1-2w-slowA":         "step 1 .*does not fit",
		"v1-1w-A-A-A-A-A":     "step 5 .*the run is over",
		"v1-2w-A-crashA-B-A":  "step 4 .*does not fit",
		"v1-2w" + manySteps(): "steps must be from 0 to 10000",
	} {
		_, err := Replay(t.Context(), stages["stage4"], text)
		require.Error(t, err)
		assert.Regexp(t, want, err.Error())
	}
}

func manySteps() string { return strings.Repeat("-t", StepLimit+1) }

// People have stored these. Add to the list; never change an entry.
func TestStoredSchedulesKeepTheirMeaning(t *testing.T) {
	for _, stored := range []struct {
		lock, schedule string
		broken         []Property
	}{
		{"stage1", "v1-2w-A-B-crashA-run", []Property{Deadlock}},
		{"stage3", "v1-2w-A-B-slowA-t-B-t-B-t-A-B-A", []Property{ForeignUnlock}},
		{"stage3", "v1-2w-shared-A-pauseA-t-B", []Property{Overlap}},
		{"stage4", stage4Story, []Property{ForeignUnlock}},
		{"stage5", "v1-2w-A-expire-B-A-B", []Property{Overlap, LostUpdate}},
		{"stage5", "v1-2w-ttl100-A-B-slowA-t-B", []Property{Overlap}},
		{"stage5", "v1-2w-A-A-A-loseB-B-t-B-t-B-t", []Property{Stall}},
		{"stage5", "v1-3w-A-panicA-A-B-cancelC-failover-B-B", []Property{}},
	} {
		trace, err := Replay(t.Context(), stages[stored.lock], stored.schedule)
		require.NoError(t, err)
		assert.Equal(t, stored.broken, trace.Broken, stored.schedule)
		assert.Equal(t, stored.schedule, trace.Schedule)
	}
}

func FuzzParseSchedule(f *testing.F) {
	f.Add(stage4Story)
	f.Add("ｖ１－２ｗ－Ａ、Ｂ，ｓｌｏｗＡ。")
	f.Add("V1 3w shared ttl50 loseA2 failover run expire C12")
	f.Add("v1-3w-upto2000-work240-lateB300-aheadB-A-or2-workA-sync-failover-behind-delayReplyA-delayB2-errorC-abortA")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := model.ParseSchedule(text)
		if err != nil {
			return
		}
		again, err := model.ParseSchedule(s.String())
		require.NoError(t, err)
		require.Equal(t, s, again)
	})
}

func TestAScheduleFromAChineseKeyboard(t *testing.T) {
	for _, text := range []string{"ｖ１－２ｗ－Ａ－ｓｌｏｗＡ。", "「v1、2w、A， slowA」", "v1　２w　A　slowA"} {
		schedule, err := model.ParseSchedule(text)
		require.NoError(t, err, text)
		assert.Equal(t, "v1-2w-A-slowA", schedule.String())
	}
}

func TestTheWordsForServersAndTimes(t *testing.T) {
	const text = "v1-2w-3s-shared-warn-turns2-ttl500-random301-sleepB52-wait9999-down-down2-expire3-failover2-errorA2"
	schedule, err := model.ParseSchedule(strings.ToUpper(text))
	require.NoError(t, err)
	assert.Equal(t, text, schedule.String())

	for text, want := range map[string]string{
		"v1-2w-9s": "servers must be from 1 to 7", "v1-2w-down8": "its server must be", "v1-2w-sleepB": "its milliseconds must be",
		"v1-2w-turns9": "turns must be", "v1-2w-3s": "uses one server, not 3", "v1-2w-A-B-slowA-wait999": "cannot wait so long",
		"v1-2w-A-B-slowA-sleepB5": "cannot wait so long", "v1-2w-A-down": "does not fit", "v1-2w-A-expire2": "does not fit",
	} {
		_, err := Replay(t.Context(), stages["stage5"], text)
		assert.ErrorContains(t, err, want, text)
	}
}
