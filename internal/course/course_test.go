package course_test

import (
	"io/fs"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"example.com/locklab"
	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFindReadsNamesAsPeopleTypeThem(t *testing.T) {
	for want, spellings := range map[string][]string{
		"stage4": {
			"stage4", " Stage4\n", "STAGE 4", "stage-4", "4", "stage4_uuid", "./stage4_uuid/", `.\stage4_uuid\`,
			"stage4_uuid/lock.go", "example.com/locklab/stage4_uuid", "`stage4`", "“stage4”",
		},
		"stage7":   {"beyond/stage7_fencing", "./beyond/stage7_fencing/"},
		"no-defer": {"no_defer", "NoDefer", "no–defer", "beyond/pitfalls/no_defer.go"},
	} {
		for _, typed := range spellings {
			l, err := course.Find(typed)
			require.NoError(t, err, typed)
			assert.Equal(t, want, l.Name, typed)
		}
	}
	for _, typed := range []string{"", ".", "stage", "stage9", "stage44", "3/4", "stage4_lua", "pitfalls", "lock.go"} {
		_, err := course.Find(typed)
		assert.ErrorContains(t, err, "choose from stage1, stage2", typed)
	}
}

// The tests of cli check that each entry's fault breaks its property.
func TestEachEntryNamesItsFileAndItsNext(t *testing.T) {
	for _, l := range course.Locks() {
		t.Run(l.Name, func(t *testing.T) {
			constructor := runtime.FuncForPC(reflect.ValueOf(l.New).Pointer())
			file, _ := constructor.FileLine(constructor.Entry())
			assert.True(t, strings.HasSuffix(file, "/"+l.File) || l.Servers > 1, "its New is in %s", file)
			if l.Next != "" {
				_, err := course.Find(l.Next)
				assert.NoError(t, err)
			}
		})
	}
}

func TestEveryLockInTheSourceIsListed(t *testing.T) {
	var written, listed []string
	require.NoError(t, fs.WalkDir(locklab.Files, ".", func(name string, _ fs.DirEntry, err error) error {
		text, _ := locklab.Files.ReadFile(name)
		isLock := strings.Contains(string(text), "ttl time.Duration) lock.Func {")
		isLock = isLock && !strings.HasPrefix(name, course.Mine(nil).Folder())
		if isLock && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !strings.Contains(name, "/internal/") {
			written = append(written, name)
		}
		return err
	}))
	for _, l := range course.Locks() {
		listed = append(listed, l.File)
	}
	assert.Subset(t, written, listed)
	for _, l := range course.All() {
		listed = append(listed, l.File)
	}
	assert.Subset(t, listed, written)
}

func TestReadSourceNeedsNoDiskForTheCourse(t *testing.T) {
	t.Chdir(t.TempDir())
	trimmed := simulator.Source{Package: "example.com/locklab/stage4_uuid", File: "example.com/locklab@v1.0.0/stage4_uuid/lock.go"}
	text, err := course.ReadSource(trimmed)
	require.NoError(t, err)
	assert.Contains(t, string(text), "package stage4_uuid")

	_, err = course.ReadSource(simulator.Source{Package: "example.org/theirs/stage4_uuid", File: "theirs/stage4_uuid/lock.go"})
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestEveryFileOfALockIsPaired(t *testing.T) {
	pairs := func(left, right string) []course.FilePair {
		l, err := course.Find(left)
		require.NoError(t, err)
		r, err := course.Find(right)
		require.NoError(t, err)
		return course.PairFiles(l, r)
	}
	const queue = "beyond/stage8_queue/"
	assert.Equal(t, []course.FilePair{
		{Left: "beyond/pitfalls/zero_ttl.go", Right: queue + "lock.go"}, {Right: queue + "inbox.go"}, {Right: queue + "scripts.go"},
	}, pairs("zero-ttl", "stage8"))
	assert.Equal(t, course.FilePair{Left: queue + "inbox.go"}, pairs("stage8", "stage7")[1])
	assert.Equal(t, course.FilePair{Left: queue + "scripts.go", Right: queue + "scripts.go"}, pairs("stage8", "stage8")[2])
}
