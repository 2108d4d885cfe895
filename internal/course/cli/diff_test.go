package cli_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"example.com/locklab"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sourceOf(t *testing.T, file string) string {
	t.Helper()
	source, err := fs.ReadFile(locklab.Files, file)
	require.NoError(t, err)
	return string(source)
}

func TestDiffShowsAllTheCodeFromAnyFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	var sides [2]string
	for _, line := range strings.Split(output(t, "diff stage4 stage5"), "\n")[2:] {
		left, right, _ := strings.Cut(line, "│")
		for i, side := range []string{left, right} {
			sides[i] += side[min(len(side), len("123+ ")):]
		}
	}
	for i, file := range []string{"stage4_uuid/lock.go", "stage5_lua/lock.go"} {
		_, code, _ := strings.Cut(sourceOf(t, file), "\npackage")
		assert.Equal(t, squeeze("package"+code), squeeze(sides[i]))
	}
	assert.NotRegexp(t, `type mutex struct|"errors"`, output(t, "diff stage4 stage5 --changes"))
	assert.Contains(t, output(t, "diff stage8 stage8"), "The two are the same.")
}

func TestDiffKeepsTheLineNumbersOfTheFile(t *testing.T) {
	before, _, _ := strings.Cut(sourceOf(t, "stage4_uuid/lock.go"), "holder, err :=")
	want := fmt.Sprintf(`│ +%d\+ +holder, err :=`, strings.Count(before, "\n")+1)
	assert.Regexp(t, want, output(t, "diff stage3 stage4"))
	assert.Regexp(t, want, output(t, "diff stage3 stage4 --changes"))
}

func TestDiffDoesNotSayHowAStageBreaks(t *testing.T) {
	require.Contains(t, sourceOf(t, "stage4_uuid/lock.go"), "Flawed on purpose")
	for stage := 1; stage < 8; stage++ {
		for _, flag := range []string{"--changes", "--changes=false"} {
			text := output(t, fmt.Sprintf("diff %d %d", stage, stage+1), flag)
			assert.NotRegexp(t, "Flawed|Still open|Fixes:|a moment ago", text, "stage %d %s", stage, flag)
		}
	}
}

func TestDiffShowsEveryFileOfALock(t *testing.T) {
	for _, line := range []string{"diff stage7 stage8", "diff stage8 zero-ttl --changes"} {
		assert.Regexp(t, `(?s)stage8_queue/inbox.go\n.*stage8_queue/scripts.go\n.*redis\.call`, output(t, line), line)
	}

	type rows []struct{ Right struct{ Text string } }
	d := decode[struct {
		Rows      rows
		MoreFiles []struct{ Right string } `json:"more_files"`
	}](t, output(t, "diff stage7 stage8 --json"))
	assert.Contains(t, d.Rows[0].Right.Text, "// Package stage8_queue", "JSON has the files whole")
	require.Len(t, d.MoreFiles, 2)
	assert.Equal(t, "beyond/stage8_queue/scripts.go", d.MoreFiles[1].Right)
}
