package diagram

import (
	"strings"
	"testing"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"example.com/locklab/stage4_uuid"
	"example.com/locklab/stage5_lua"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryStageHasAFlowchartThatReadsBack(t *testing.T) {
	for _, stage := range course.In(course.Basic, course.Beyond) {
		chart, err := Flowchart(stage.Name)
		require.NoError(t, err)
		assert.Contains(t, chart.Mermaid(), "FLAW", "every stage leaves something open")

		read, err := Read(t.Context(), chart.Mermaid())
		require.NoError(t, err)
		assert.Equal(t, chart, read)
	}
}

func TestSequenceTellsTheRunAndReadsBack(t *testing.T) {
	run, err := Read(t.Context(), "%% trace stage3 v1-2w-A-A-expire-B-A")
	require.NoError(t, err)
	assert.Regexp(t, `(?s)A->>Redis: SET .* → OK.*A's lock, with a TTL.*FAULT: the TTL runs out.*B's lock.*A->>Redis: DEL lock → 1.*FOREIGN-UNLOCK: A removed`, run.Mermaid())

	read, err := Read(t.Context(), run.Mermaid())
	require.NoError(t, err)
	assert.Equal(t, run, read)
}

func TestSequenceFoldsRetries(t *testing.T) {
	run, err := Sequence(t.Context(), "stage5", "v1-2w-A-B-slowA-t-B-t-B-t-B")
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(run.Mermaid(), "→ nil"))
	assert.Contains(t, run.Mermaid(), "B repeats SET 2 times")
}

func TestAgainstHasSharedStepsOnceAndEndingsSideBySide(t *testing.T) {
	c, err := simulator.Compare(t.Context(), stage4_uuid.New, stage5_lua.New, "v1-2w-A-A-A-B-pauseA-t-B-t-B-t-B-A")
	require.NoError(t, err)
	table := Against([2]string{"four", "five"}, c)
	for _, once := range []string{"FAULT", "SET lock A", "GET lock", "the TTL runs out", "nothing broke"} {
		assert.Equal(t, 1, strings.Count(table, once), once)
	}
	endings := strings.Split(table[strings.LastIndex(table, "<tr"):], "</td><td>")
	assert.Regexp(t, `(?s)DEL lock → 1.*✗ foreign-unlock`, endings[0])
	assert.Regexp(t, `(?s)release script.* → 0.*nothing broke`, endings[1])
}

func TestCommandsStayText(t *testing.T) {
	trace := simulator.Trace{Workers: []string{"A"}, Events: []simulator.Event{
		{Kind: simulator.EventCommand, Worker: "A", Text: `MULTI; SET #1 "<b>"`, Reply: "%%"},
	}}
	assert.Contains(t, Diagram{Trace: &trace}.Mermaid(), "A->>Redis: MULTI#59; SET #35;1 #34;#60;b#62;#34; → #37;#37;\n")
	assert.Contains(t, Against([2]string{}, simulator.Comparison{Original: trace, Other: trace}), "&#34;&lt;b&gt;&#34;")
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	for source, want := range map[string]string{
		"flowchart TD\n a --> b":    "has no comment",
		"%% flowchart stage9":       `no flowchart for "stage9"`,
		"%% trace stage9 v1-2w":     "stage9",
		"%% trace stage1 v1-2w-A-Z": "step 2",
	} {
		_, err := Read(t.Context(), source)
		assert.ErrorContains(t, err, want)
	}
}
