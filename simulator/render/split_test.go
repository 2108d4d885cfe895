package render_test

import (
	"testing"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
	"example.com/locklab/stage4_uuid"
	"example.com/locklab/stage5_lua"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplitTellsSharedStepsOnceAndSaysWhoseTheOthersAre(t *testing.T) {
	c, err := simulator.Compare(t.Context(), stage4_uuid.New, stage5_lua.New, "v1-2w-A-A-A-expire-B-A")
	require.NoError(t, err)
	split := render.SplitOf(c)
	texts := map[render.Side][]string{}
	for _, e := range split.Shared {
		texts[e.Side] = append(texts[e.Side], e.Text)
	}
	assert.Len(t, texts[render.Both], 6)
	assert.Equal(t, []string{"GET lock"}, texts[render.OriginalOnly])
	assert.Empty(t, texts[render.OtherOnly])
	assert.Equal(t, "DEL lock", split.Original[0].Text)
	assert.Equal(t, "release script (A)", split.Other[0].Text)
}
