package site

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func versions(p *page) (all []version) {
	for _, c := range p.Chapters {
		for _, l := range c.Lessons {
			all = append(all, l.Versions...)
		}
	}
	return all
}

func TestNoLinkOfALessonIsDead(t *testing.T) {
	p := wholePage(t)
	places := map[string]bool{}
	for _, l := range versions(p) {
		places["#read/"+l.Page] = true
		for _, id := range matches(`<h\d id="([^"]*)`, string(l.HTML)) {
			places["#"+id] = true
		}
	}
	for name := range p.Sources {
		places["#source/"+name] = true
	}
	for _, l := range versions(p) {
		for _, link := range matches(`<a href="([^"]*)`, string(l.HTML)) {
			link, err := url.PathUnescape(link)
			require.NoError(t, err)
			assert.True(t, places[link] || strings.HasPrefix(link, "https://"), "%s links to %s", l.Page, link)
		}
	}
}

func TestLinksAndImages(t *testing.T) {
	want := map[string]string{
		"[x](other.md)":                      `<a href="#read/other">x</a>`,
		"[x](other.md#the-end)":              `<a href="#read/other/the-end">x</a>`,
		"[x](#top)":                          `<a href="#read/one/top">x</a>`,
		"[x](../../stage1_setnx/lock.go#L3)": `<a href="#source/stage1_setnx/lock.go">x</a>`,
		"[x](../../stage1_setnx/)":           `<a href="#source/stage1_setnx/lock.go">x</a>`,
		"[*x*](../../compare/)":              `<p><em>x</em> (in the repository: compare)</p>`,
		"[x](missing.md)":                    `<p>x (in the repository: docs/1-lessons/missing.md)</p>`,
		"[x](https://example.com/)":          `<a href="https://example.com/" target="_blank" rel="noreferrer">x</a>`,
		"![x](img/plot.svg)":                 `<img src="data:image/svg+xml;base64,PHN2Zy8+" alt="x">`,
		"![x](img/missing.png)":              `<p>x (in the repository: docs/1-lessons/img/missing.png)</p>`,
		"## `SET NX`, 看门狗?":                  `<h2 id="read/one/set-nx-看门狗">`,
		"## Twice\r\n## Twice":               `<h2 id="read/one/twice-1">`,
	}
	var lesson string
	for markdown := range want {
		lesson += markdown + "\n\n"
	}
	p, err := smallPage(t, map[string]string{"one.md": lesson, "other.md": "# Other", "img/plot.svg": "<svg/>"})
	require.NoError(t, err)
	for markdown, markup := range want {
		assert.Contains(t, versions(p)[0].HTML, markup, markdown)
	}
}

func TestATranslationLinksWithinItsLanguage(t *testing.T) {
	p, err := smallPage(t, map[string]string{
		"one.md": "[中文](zh/one.md)", "two.md": "",
		"zh/one.md": "[English](../one.md) [二](two.md#结尾) [x](missing.md)", "zh/two.md": "",
	})
	require.NoError(t, err)
	assert.Contains(t, versions(p)[0].HTML, `<a href="#read/zh/one" class="button language">`)
	for _, markup := range []string{`<a href="#read/one" class="button language">`, `<a href="#read/zh/two/`, "见仓库中的"} {
		assert.Contains(t, versions(p)[1].HTML, markup)
	}
}

func TestADiffIsColouredAsGo(t *testing.T) {
	assert.Equal(t, []fenceLine{
		{"added", "+", `<span class="keyword">return</span> <span class="literal">` + "`a</span>"},
		{"gap", " ", `<span class="literal"> </span>`},
		{"", " ", `<span class="literal">if` + "`</span>"},
		{"", " ", ""},
	}, fenceOf("diff", "+return `a\n  \n if`\n \n").Lines)
}

func TestADiagramWithoutDataIsAnError(t *testing.T) {
	_, err := smallPage(t, map[string]string{"one.md": "```mermaid\npie\n```\n"})
	assert.ErrorContains(t, err, "docs/1-lessons/one.md: the diagram has no comment")
}

func FuzzHighlightKeepsTheText(f *testing.F) {
	for _, seed := range []string{hostile, "var s = `a\r\n<b>` // <i>\n", "x := \"open\n/* open", "'<' 0x \ufeff \xff", "a /* b\n */ c\n//line x:9\nif"} {
		f.Add(seed)
	}
	spans := regexp.MustCompile(`<span class="\w+">([^<]*)</span>`)
	f.Fuzz(func(t *testing.T, code string) {
		var lines []string
		for _, line := range highlight(code) {
			text := spans.ReplaceAllString(string(line), "$1")
			require.NotContains(t, text, "<")
			lines = append(lines, html.UnescapeString(text))
		}
		want := strings.NewReplacer("\r", "", "\x00", "\ufffd").Replace(code)
		require.Equal(t, strings.TrimSuffix(want, "\n"), strings.Join(lines, "\n"))
	})
}
