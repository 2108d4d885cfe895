package site

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
)

// Anchor returns the name by which GitHub links to a heading.
func Anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// nodesOf lists the nodes of one type first, so that the caller may change the tree.
func nodesOf[T ast.Node](root ast.Node) (nodes []T) {
	for child := root.FirstChild(); child != nil; child = child.NextSibling() {
		if node, ok := child.(T); ok {
			nodes = append(nodes, node)
		}
		nodes = append(nodes, nodesOf[T](child)...)
	}
	return nodes
}

// nameHeadings gives each heading its address in the page as its id, and returns the first one's text.
func nameHeadings(document ast.Node, source []byte, lesson string) (title string) {
	uses := map[string]int{}
	for i, heading := range nodesOf[*ast.Heading](document) {
		var words string
		for _, text := range nodesOf[*ast.Text](heading) {
			words += string(text.Value(source))
		}
		if i == 0 {
			title = words
		}
		anchor := Anchor(words)
		if uses[anchor]++; uses[anchor] > 1 {
			anchor = fmt.Sprintf("%s-%d", anchor, uses[anchor]-1)
		}
		heading.SetAttributeString("id", "read/"+lesson+"/"+anchor)
	}
	return title
}

// relink points a lesson's links at the page itself, and takes its images in.
// A link to the same lesson in another language becomes the switch between the two.
// What the page cannot hold is named in words, so that no link is dead.
func (p *page) relink(document ast.Node, file string, language language) error {
	for _, link := range nodesOf[*ast.Link](document) {
		target, err := url.Parse(string(link.Destination))
		if err != nil {
			return err
		}
		if target.Scheme == "https" || target.Scheme == "http" {
			link.SetAttributeString("target", "_blank")
			link.SetAttributeString("rel", "noreferrer")
		} else if address := p.addressOf(resolve(file, target), target.Fragment); address != "" {
			link.Destination = []byte(address)
			if other := resolve(file, target); other != file && path.Base(other) == path.Base(file) {
				link.SetAttributeString("class", "button language")
			}
		} else {
			unlink(link, fmt.Sprintf(language.Elsewhere, resolve(file, target)))
		}
	}
	for _, image := range nodesOf[*ast.Image](document) {
		name := path.Join(path.Dir(file), string(image.Destination))
		kind := map[string]string{".png": "image/png", ".svg": "image/svg+xml"}[path.Ext(name)]
		if content, err := fs.ReadFile(p.files, name); err == nil && kind != "" {
			image.Destination = []byte("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(content))
		} else {
			unlink(image, fmt.Sprintf(language.Elsewhere, name))
		}
	}
	return nil
}

// resolve returns the path in the module that a link in file stands for.
func resolve(file string, target *url.URL) string {
	if target.Path == "" {
		return file
	}
	return path.Join(path.Dir(file), target.Path)
}

// addressOf returns where the page shows a file or a stage's folder, or "" if it cannot.
func (p *page) addressOf(name, anchor string) string {
	page, isPage := pageOf(name)
	if _, err := fs.Stat(p.files, name); err == nil && isPage {
		return path.Join("#read", page, anchor)
	}
	if path.Ext(name) != ".go" {
		name += "/lock.go"
	}
	if _, err := p.source(name); err != nil {
		return ""
	}
	return "#source/" + name
}

// unlink leaves a link's text, and adds where to find its target.
func unlink(link ast.Node, where string) {
	parent := link.Parent()
	for link.HasChildren() {
		parent.InsertBefore(parent, link, link.FirstChild())
	}
	note := ast.NewString([]byte(where))
	note.SetRaw(true)
	parent.ReplaceChild(parent, link, note)
}
