// Command ttl stresses stages 5 and 6 at several TTLs, and rewrites the plot and
// the table of docs/2-beyond/ttl.md. Run it with "go generate -C compare ./ttl".
package main

//go:generate go run .

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

const (
	lessonFile = "../../docs/2-beyond/ttl.md"
	plotFile   = "../../docs/img/ttl.svg"
	// The lesson has its figures between these lines.
	opening, closing = "<!-- figures: go generate -C compare ./ttl -->\n", "<!-- end of figures -->\n"
)

func main() {
	if err := publish(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "ttl:", err)
		os.Exit(1)
	}
}

func publish(ctx context.Context) error {
	lesson, svg, err := fresh(ctx)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(lessonFile, lesson, 0o644), os.WriteFile(plotFile, svg, 0o644))
}

// fresh returns the lesson and its plot as they should be.
func fresh(ctx context.Context) (lesson, svg []byte, err error) {
	old, err := os.ReadFile(lessonFile)
	if err != nil {
		return nil, nil, err
	}
	before, rest, _ := strings.Cut(string(old), opening)
	_, after, ok := strings.Cut(rest, closing)
	if !ok {
		return nil, nil, fmt.Errorf("%s needs the lines %q and %q", lessonFile, opening, closing)
	}
	rows, err := measure(ctx)
	if err != nil {
		return nil, nil, err
	}
	svg, err = draw(rows)
	return []byte(before + opening + figures(rows) + closing + after), svg, err
}
