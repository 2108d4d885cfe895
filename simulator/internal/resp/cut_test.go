package resp_test

import (
	"testing"

	"example.com/locklab/simulator/internal/resp"
	"github.com/stretchr/testify/require"
)

func FuzzCutPartsRepliesWhateverTheyHold(f *testing.F) {
	f.Add("message", "a\r\n+OK\r\n")
	f.Add("", "*3\r\n$-1")
	f.Fuzz(func(t *testing.T, a, b string) {
		message := resp.Push(resp.Bulk(a), resp.Array(resp.Null, resp.Command(b, a)), resp.Int(1))
		first, rest := resp.Cut(message + resp.Bulk(b))
		require.Equal(t, message, first)
		require.Equal(t, resp.Bulk(b), rest)

		first, rest = resp.Cut(a)
		require.Equal(t, a, first+rest)
	})
}
