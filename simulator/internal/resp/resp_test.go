package resp

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFormat(t *testing.T) {
	assert.Equal(t, "OK [1 nil [a b]]", Format(OK+Array(Int(1), Null, "%1\r\n"+Bulk("a")+Bulk("b"))))
}

func FuzzCommandsComeBackWhole(f *testing.F) {
	f.Add("SET", "a\r\n$3", "*1\r\n$-1\r\n")
	f.Fuzz(func(t *testing.T, name, arg, junk string) {
		encoded := Array(Bulk(name), Bulk(arg))
		args, rest, ok := CutCommand(encoded + junk)
		require.True(t, ok)
		require.Equal(t, []string{name, arg}, args)
		require.Equal(t, junk, rest)
		_, _, ok = CutCommand(encoded[:len(encoded)-1])
		require.False(t, ok)
		require.Equal(t, encoded, Map(encoded, func(text string) string { return text }))

		CutCommand(junk) // these must not panic
		Format(junk)
	})
}
