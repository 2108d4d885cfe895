package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tidied(args ...string) ([]string, error) { return tidy((&app{}).rootCommand(), args) }

func TestPathsAndAddressesKeepTheirFullWidthCharacters(t *testing.T) {
	const folder, page, address = "作业（１）", "第１课　锁、Ｒ。html", "redis://:ｐａｓｓ　１@127.0.0.1:1"
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir(folder, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "lock.go"), nil, 0o600))
	for _, c := range []struct{ typed, want []string }{
		{[]string{"explore", folder}, []string{"explore", folder}},
		{[]string{"site　－ｏ", page}, []string{"site", "-o", page}},
		{[]string{"site", "-o" + page}, []string{"site", "-o" + page}},
		{[]string{"site　-o　第１课.html　--json"}, []string{"site", "-o", "第１课.html", "--json"}},
		{[]string{"cache", "－－ｒｅｄｉｓ＝" + address}, []string{"cache", "--redis=" + address}},
		{[]string{"cache", "--redis", address}, []string{"cache", "--redis", address}},
		{[]string{"cache", "--redis", "ａｕｔｏ"}, []string{"cache", "--redis", "auto"}},
	} {
		got, err := tidied(c.typed...)
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}

	_, err := tidied("explore", "ann：s3cret＠host")
	assert.ErrorContains(t, err, "must follow --redis")
}

func FuzzTidyNeverAltersAnAddressOrAFile(f *testing.F) {
	f.Add("redis://:ｐ　、@[::1]")
	f.Add("-against")
	f.Add("v1-\xff,")
	f.Fuzz(func(t *testing.T, text string) {
		if text = strings.TrimSpace(text); text == "" || plain(text) == "auto" {
			return
		}
		for _, args := range [][]string{{"--redis", text, "crash"}, {"-o", text, "4"}, {"--redis=" + text, "-A"}} {
			if got, err := tidied(args...); err == nil {
				require.Equal(t, args, got)
			}
		}
	})
}

func FuzzFullWidthIsReadAsPlain(f *testing.F) {
	f.Add("explore stage 4 --faults crash, slow --max-faults=2")
	f.Add("replay 4 v1-2w-A -B -against 5")
	f.Fuzz(func(t *testing.T, line string) {
		line = strings.ToLower(line)
		if strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '~' }) ||
			strings.Contains(line, "-o") || strings.Contains(line, "--redis") || strings.TrimSpace(line) == "" {
			return
		}
		wide := strings.Map(func(r rune) rune {
			if r == ' ' {
				return '\u3000'
			}
			return r + 'Ａ' - 'A'
		}, line)
		want, wantErr := tidied(strings.Fields(line)...)
		got, err := tidied(wide)
		require.Equal(t, wantErr, err)
		require.Equal(t, want, got)
	})
}
