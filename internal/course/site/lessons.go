package site

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"html/template"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// chapter is a folder of docs/.
type chapter struct {
	Title   string
	Lessons []lesson
}

// lesson is a page of docs/.
type lesson struct {
	Name     string
	Stage    bool      // it is the lesson of a stage
	Versions []version // the English first
}

// version is a lesson in one language.
type version struct {
	Language    language
	Page, Title string // Page follows #read/ in its address
	HTML        template.HTML
}

// language has the few words that the page adds to a lesson.
type language struct {
	Folder    string // of its translations, beside the English pages
	Tag       string
	Play      string
	Elsewhere string // a format, for a file that the page does not hold
}

var (
	english = language{"", "en", "Play this stage", " (in the repository: %s)"}
	chinese = language{"zh", "zh-Hans", "动手玩这一阶段", "（见仓库中的 %s）"}
)

func (p *page) addLessons(ctx context.Context) error {
	markdown := goldmark.New(
		// The page's policy forbids the style attributes that align cells by default.
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		// The docs are our own, and fold their answers with <details>.
		goldmark.WithRendererOptions(html.WithUnsafe(), renderer.WithNodeRenderers(util.Prioritized(fences{ctx, p}, 0))),
	)
	for _, folder := range []struct{ name, title string }{{"1-lessons", "Lessons"}, {"2-beyond", "Beyond"}, {"3-reference", "Reference"}} {
		files, err := fs.Glob(p.files, "docs/"+folder.name+"/*.md")
		if err != nil {
			return err
		}
		c := chapter{Title: folder.title}
		for _, file := range files {
			l, err := p.lesson(markdown, file)
			if err != nil {
				return err
			}
			c.Lessons = append(c.Lessons, l)
		}
		slices.SortStableFunc(c.Lessons, func(a, b lesson) int { return cmp.Compare(rank(a), rank(b)) })
		p.Chapters = append(p.Chapters, c)
	}
	return nil
}

// rank puts a chapter's stages first and its recap last. Among equals, the names decide.
func rank(l lesson) int {
	switch {
	case strings.HasPrefix(l.Name, "stage"):
		return 0
	case l.Name == "questions":
		return 1
	case l.Name == "recap":
		return 3
	}
	return 2
}

// pageOf returns what follows #read/ in the address of a file, as "stage1" or "zh/stage1".
func pageOf(file string) (page string, ok bool) {
	parts := strings.SplitN(file, "/", 3)
	if len(parts) < 3 || parts[0] != "docs" {
		return "", false
	}
	return strings.CutSuffix(parts[2], ".md")
}

func (p *page) lesson(markdown goldmark.Markdown, file string) (lesson, error) {
	name, _ := pageOf(file)
	l := lesson{Name: name, Stage: slices.ContainsFunc(p.Data.Stages, func(s stage) bool { return s.Name == name })}
	for _, language := range []language{english, chinese} {
		file := path.Join(path.Dir(file), language.Folder, path.Base(file))
		v, err := p.version(markdown, file, language)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return lesson{}, named(file, err)
		}
		l.Versions = append(l.Versions, v)
	}
	return l, nil
}

func (p *page) version(markdown goldmark.Markdown, file string, language language) (version, error) {
	source, err := fs.ReadFile(p.files, file)
	if err != nil {
		return version{}, err
	}
	source = unixLines(source)
	document := markdown.Parser().Parse(text.NewReader(source))
	v := version{Language: language}
	v.Page, _ = pageOf(file)
	v.Title = cmp.Or(nameHeadings(document, source, v.Page), v.Page)
	if err := p.relink(document, file, language); err != nil {
		return version{}, err
	}
	var body bytes.Buffer
	err = markdown.Renderer().Render(&body, source, document)
	v.HTML = template.HTML(body.String())
	return v, err
}
