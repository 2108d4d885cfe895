package main

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark/ast"
)

// translation is a Chinese page and its English original.
type translation struct{ english, chinese string }

var generated = regexp.MustCompile(`(?ms)^(<!--\s*generate:[^\n]*)\n.*?^<!--\s*end\s*-->`)

// ownText is a page with each block cut down to its marker.
func ownText(page string) string { return generated.ReplaceAllString(page, "$1") }

func markers(page string) (found []string) {
	for _, match := range generated.FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

// stamp is the line by which a translation names the English text that it was made from.
// Wrapping that text anew does not change it.
func stamp(english string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(ownText(english)), " ")))
	return fmt.Sprintf("<!-- translated from: %x -->", sum[:6])
}

// problems says what a translator has to do.
func (tr translation) problems() (todo []string) {
	if want := stamp(tr.english); !strings.Contains(tr.chinese, want) {
		todo = append(todo, "the English text has changed: translate the change, then make this the last line of the Chinese page: "+want)
	}
	if want := markers(tr.english); !slices.Equal(want, markers(tr.chinese)) {
		todo = append(todo, "the blocks differ: give the Chinese page these markers, and run go generate ./...\n"+strings.Join(want, "\n"))
	}
	prose := ownText(tr.chinese)
	for _, node := range nodes[*ast.Text](prose) {
		text := plainText(node.Parent(), prose)
		if node.SoftLineBreak() {
			todo = append(todo, "a line break shows as a space: write this paragraph on one line: "+text)
		}
		if strings.Contains(text, "**") {
			todo = append(todo, "the stars show as text: move the punctuation out of the bold part: "+text)
		}
	}
	return slices.Compact(todo)
}

func TestTranslationsKeepUp(t *testing.T) {
	t.Chdir(repository.root)
	lessons, _ := filepath.Glob("docs/1-lessons/*.md")
	require.NotEmpty(t, lessons)
	chineseOf := map[string]string{"README.md": "README.zh.md"}
	for _, lesson := range lessons {
		chineseOf[lesson] = filepath.Join(filepath.Dir(lesson), "zh", filepath.Base(lesson))
	}
	for englishFile, chineseFile := range chineseOf {
		t.Run(filepath.ToSlash(chineseFile), func(t *testing.T) {
			english, err := readText(englishFile)
			require.NoError(t, err)
			chinese, err := readText(chineseFile)
			require.NoError(t, err, "every lesson needs a translation")
			for _, problem := range (translation{english, chinese}).problems() {
				t.Error(problem)
			}
			assert.Contains(t, linksOf(english), linkFrom(t, englishFile, chineseFile), "link the English page to the Chinese")
			assert.Contains(t, linksOf(chinese), linkFrom(t, chineseFile, englishFile), "link the Chinese page to the English")
			assert.True(t, strings.Contains(chinese, "由模型翻译"), "say that the page is model-translated")
		})
	}
}

func linkFrom(t *testing.T, page, target string) string {
	link, err := filepath.Rel(filepath.Dir(page), target)
	require.NoError(t, err)
	return filepath.ToSlash(link)
}

func TestATranslationThatFallsBehindIsFound(t *testing.T) {
	english := "A lock is a key.\n\n" + block("flowchart stage1", "old\n")
	chinese := "**锁**就是一个 key。\n\n" + block("flowchart stage1", "old\n") + stamp(english)
	edit := func(page, from, to string) string { return strings.Replace(page, from, to, 1) }

	assert.Empty(t, translation{edit(english, "old", "regenerated"), chinese}.problems())
	assert.Empty(t, translation{edit(english, "is a", "is\na"), chinese}.problems())
	for want, tr := range map[string]translation{
		"the English text has changed": {edit(english, "key", "lease"), chinese},
		"the blocks differ":            {english, edit(chinese, "stage1", "stage2")},
		"a line break":                 {english, edit(chinese, "就是", "就\n是")},
		"the stars":                    {english, edit(chinese, "锁", "锁：")},
	} {
		problems := tr.problems()
		require.Len(t, problems, 1, want)
		assert.Contains(t, problems[0], want)
	}
}
