package site

import (
	"context"
	"html"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"example.com/locklab"
	"example.com/locklab/internal/course"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var assembled = sync.OnceValues(func() (*page, error) {
	locks := withRedlock(course.In(course.Basic, course.Beyond))
	if !tier.Slow.On() {
		locks = course.In(course.Beyond)[:1]
	}
	return assemble(context.Background(), locklab.Files, locks, nil)
})

// wholePage has every lesson. In a quick run it has one small level.
func wholePage(t *testing.T) *page {
	t.Helper()
	p, err := assembled()
	require.NoError(t, err)
	return p
}

func rendered(t *testing.T, p *page) string {
	t.Helper()
	text, err := p.render()
	require.NoError(t, err)
	return string(text)
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func TestThePageIsOneSmallFile(t *testing.T) {
	text := rendered(t, wholePage(t))
	assert.Less(t, len(text), 3_000_000)

	markup, _, _ := strings.Cut(text, `<script id="data"`)
	for _, source := range matches(`<\w[^<>]* src="([^"]*)`, markup) {
		assert.Regexp(t, `^data:image/`, source)
	}
	assert.NotContains(t, markup, "ZgotmplZ", "html/template refused a value")

	folder, err := os.Getwd()
	require.NoError(t, err)
	assert.NotContains(t, text, strings.TrimSuffix(folder, "internal/course/site")+"stage")
}

func TestEveryStageHasItsLessonAndAChallenge(t *testing.T) {
	tier.Slow.Require(t)
	p := wholePage(t)
	require.Len(t, p.Data.Numbered(), 8)
	lessons := map[string]string{}
	for _, v := range versions(p) {
		lessons[v.Page] = string(v.HTML)
	}
	for _, s := range p.Data.Numbered() {
		assert.Contains(t, lessons[s.Name], `class="flowchart"`, s.Name)
		assert.NotEmpty(t, s.Game.Challenges, s.Name)
	}
}

// smallPage has only the given docs and stages.
func smallPage(t *testing.T, docs map[string]string, stages ...course.Lock) (*page, error) {
	t.Helper()
	files := fstest.MapFS{}
	for _, name := range []string{hostileLock().File, "stage1_setnx/lock.go"} {
		text, err := fs.ReadFile(os.DirFS("../../.."), name)
		require.NoError(t, err)
		files[name] = &fstest.MapFile{Data: text}
	}
	for name, text := range docs {
		files["docs/1-lessons/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return assemble(t.Context(), files, stages, nil)
}

const hostile = `</script></template><img src=x onerror=alert(1)><!--`

type hostileMutex struct{ rdb redis.UniversalClient }

func (m hostileMutex) TryLock(ctx context.Context) (bool, error) {
	return m.rdb.SetNX(ctx, hostile, hostile, 300*time.Millisecond).Result()
}

func (m hostileMutex) Unlock(ctx context.Context) error { return m.rdb.Del(ctx, hostile).Err() }

func hostileLock() course.Lock {
	l := course.In(course.Beyond)[0] // for its narrow bounds
	l.Idea, l.File = hostile, "internal/course/site/site_test.go"
	l.New = func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return lock.New(ttl, func(string) lock.Mutex { return hostileMutex{rdb} })
	}
	return l
}

func TestKeysValuesAndSourceStayText(t *testing.T) {
	lesson := "# `" + hostile + "`\n"
	for _, language := range []string{"go", "diff", "sh", ""} {
		lesson += "```" + language + "\n+" + hostile + "\n```\n"
	}
	p, err := smallPage(t, map[string]string{"stage6.md": lesson}, hostileLock())
	require.NoError(t, err)
	require.True(t, slices.ContainsFunc(p.Data.Keys.rows, func(keys []key) bool { return len(keys) == 1 && keys[0].Value == hostile }))

	text := rendered(t, p)
	assert.NotContains(t, text, "<img")
	assert.NotContains(t, text, "<!--")
	assert.Equal(t, 2, strings.Count(text, "</script>"))
}

func TestTheSameSourceGivesTheSamePage(t *testing.T) {
	tier.Slow.Require(t)
	var texts [2]string
	for i := range texts {
		p, err := smallPage(t, nil, hostileLock())
		require.NoError(t, err)
		texts[i] = rendered(t, p)
	}
	assert.True(t, texts[0] == texts[1], "the two pages differ")
}

func TestACancelledBuildGivesNoPage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := Build(ctx, course.In(course.Basic), nil)
	assert.Error(t, err)
}

func BenchmarkBuild(b *testing.B) {
	for b.Loop() {
		text, _, err := Build(b.Context(), course.In(course.Basic, course.Beyond), nil)
		require.NoError(b, err)
		b.ReportMetric(float64(len(text))/1e6, "MB/page")
	}
}
