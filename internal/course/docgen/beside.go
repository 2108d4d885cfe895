package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/course/align"
	"example.com/locklab/simulator/render/screen"
)

// column is some declarations of a lock, wrapped to half a page.
type column struct {
	lock    course.Lock
	code    string
	missing error // if it lacks one of them
}

func columnOf(lockName string, names ...string) (c column, err error) {
	if c.lock, err = course.Find(lockName); err != nil {
		return c, err
	}
	source, err := c.lock.Source()
	if err != nil {
		return c, err
	}
	code, missing, err := excerpt(source, names)
	for line := range strings.Lines(code) {
		c.code += wrap(strings.TrimSuffix(line, "\n"))
	}
	c.missing = missing
	return c, err
}

// change returns the same declarations of two locks, row by row and marked.
func change(before, after string, names ...string) (left, right column, err error) {
	left, leftErr := columnOf(before, names...)
	right, rightErr := columnOf(after, names...)
	rows := align.Lines(left.code, right.code)
	left.code, right.code = "", ""
	for _, row := range rows {
		left.code += marked(row.Left, row.Changed, "-")
		right.code += marked(row.Right, row.Changed, "+")
	}
	return left, right, cmp.Or(leftErr, rightErr)
}

func (*generator) beside(_ context.Context, args []string) (string, error) {
	left, right, err := change(args[0], args[1], args[2:]...)
	if err := cmp.Or(err, right.missing); err != nil {
		return "", err
	}
	return codeTable(codeRow(left.lock.File, right.lock.File, left.code, right.code)), nil
}

func (*generator) lineup(_ context.Context, locks []string) (string, error) {
	var rows string
	for i, name := range locks {
		before := locks[max(0, i-1)]
		_, acquire, acquireErr := change(before, name, "TryLock")
		_, release, releaseErr := change(before, name, "release", "Unlock") // the script, if it has one
		if err := cmp.Or(acquireErr, releaseErr, acquire.missing); err != nil {
			return "", err
		}
		rows += codeRow(name+": acquire", name+": release", withoutGaps(acquire.code), withoutGaps(release.code))
	}
	return codeTable(rows), nil
}

const gap = align.Gap + "\n"

func withoutGaps(code string) string { return strings.ReplaceAll(code, gap, "") }

func marked(line align.Line, changed bool, mark string) string {
	if line.Number == 0 {
		return gap
	}
	if !changed || line.Text == "" {
		mark = " "
	}
	return mark + line.Text + "\n"
}

func codeTable(rows string) string { return "<table>\n" + rows + "</table>\n\n" }

// codeRow uses diff fences because GitHub colours them, and allows no styles.
// Each title is in its listing's cell, so that a phone can stack the cells.
func codeRow(leftTitle, rightTitle, left, right string) string {
	const cell = "<td valign=\"top\"><b>%s</b>\n\n%s\n</td>"
	return fmt.Sprintf("<tr>"+cell+cell+"</tr>\n", leftTitle, fence("diff", left), rightTitle, fence("diff", right))
}

// wrap breaks a line of Go, so that two columns fit a page on GitHub.
func wrap(line string) (wrapped string) {
	const width = 51
	code := strings.TrimLeft(line, "\t")
	indent := strings.Repeat("  ", len(line)-len(code))
	if len(indent+code) <= width {
		return indent + code + "\n"
	}
	hanging := indent + "    "
	if strings.HasPrefix(code, "// ") {
		hanging = indent + "// "
	}
	for _, part := range screen.Wrap(code, width-len(hanging)) {
		wrapped += indent + part + "\n"
		indent = hanging
	}
	return wrapped
}
