package token

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATokenIsKnownInsideOtherText(t *testing.T) {
	twins := Twins{Padding: map[Token]string{}}
	merge := func(a, b string) string {
		return Spell(twins.Merge(a, b, 1), func(t Token) string { return "<" + strconv.Itoa(t.Index) + ">" })
	}
	assert.Equal(t, "lock", merge("lock", "lock"))
	assert.Equal(t, "<1>", merge("Zm9vYmFyYmF6Zm9vYmFy-_", "cXV4cXV1eHF1eHF1dXhx9A"))
	assert.Equal(t, "wake<1>s", merge("wakeZm9vYmFyYmF6Zm9vYmFy-_s", "wakecXV4cXV1eHF1eHF1dXhx9As"))
	assert.Equal(t, "worker-<2>:7", merge("worker-9:7", "worker-10:7"))
}

func FuzzRestoreUndoesMerge(f *testing.F) {
	f.Add("id=3f2b8c1e-0000-4000-8000-000000000001;x", "id=9a2b8c1e-0000-4000-8000-000000000002;x")
	f.Add("\xff\x00", "a b")
	f.Fuzz(func(t *testing.T, a, b string) {
		if len(In(a, b)) > 0 {
			return // it holds a stand-in already
		}
		twins := Twins{Padding: map[Token]string{}}
		merged := twins.Merge(a, b, 1)
		require.Equal(t, a, twins.Restore(merged, 0))
		require.Equal(t, b, twins.Restore(merged, 1))
	})
}
