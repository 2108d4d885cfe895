// Docgen fills the marked blocks of the module's Markdown files from the source
// and the simulator. A block is a marker line, its content, and an end line:
//
//	<!-- generate: code stage5_lua/lock.go Unlock -->
//	<!-- end -->
//
// The kinds of blocks:
//
//	code PATH [DECL…]            a file, or some of its declarations
//	run locklab ARG…             what the command prints
//	matrix ARG…                  what "locklab matrix ARG…" finds, as a table
//	beside LOCK LOCK DECL…       declarations of two locks, with the change marked
//	lineup LOCK…                 each lock's acquire and release, with each change marked
//	commands LOCK…               what each lock sends to acquire and to release
//	flowchart LOCK               a stage's flowchart
//	sequence LOCK SCHEDULE       a run, as a sequence diagram
//	against LOCK SCHEDULE OTHER  one story on two locks, with the endings side by side
//	stock                        which fault makes each way to sell oversell, or count twice
//
// For a timeline, use "run locklab replay LOCK SCHEDULE". Paths start at the
// module's root. "go generate ./..." fills every file, and
// "go run ./internal/course/docgen FILE…" only those named.
//
// Its tests fail on a stale block, a broken link or a documented command that fails.
package main

//go:generate go run .

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

func main() {
	if err := generate(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "docgen:", err)
		os.Exit(1)
	}
}

func generate(ctx context.Context, files []string) error {
	root, err := moduleRoot()
	if err != nil {
		return err
	}
	if len(files) == 0 {
		if files, err = pages(root); err != nil {
			return err
		}
	}
	g := newGenerator(root)
	var errs []error
	for _, file := range files {
		errs = append(errs, g.rewrite(ctx, file))
	}
	return errors.Join(errs...)
}

func (g *generator) rewrite(ctx context.Context, file string) error {
	old, err := readText(file)
	if err != nil {
		return err
	}
	fresh, err := g.fill(ctx, old)
	if err != nil {
		return fmt.Errorf("%s:%w", file, err)
	}
	if sameButForTimes(fresh, old) {
		return nil
	}
	return os.WriteFile(file, []byte(fresh), 0o644)
}

// measuredTime is a table's cell such as "over 1,052 ms", which differs in every run.
var measuredTime = regexp.MustCompile(`  +(over )?[\d,]+ ms  `)

func sameButForTimes(a, b string) bool {
	return measuredTime.ReplaceAllString(a, " TIME ") == measuredTime.ReplaceAllString(b, " TIME ")
}

// readText undoes the line ends that an editor on Windows may have saved.
func readText(file string) (string, error) {
	content, err := os.ReadFile(file)
	return strings.ReplaceAll(string(content), "\r\n", "\n"), err
}

func moduleRoot() (string, error) {
	dir, err := os.Getwd()
	for err == nil && !isModule(dir) {
		if dir == filepath.Dir(dir) {
			return "", errors.New("no go.mod here or above: run this inside the module")
		}
		dir = filepath.Dir(dir)
	}
	return dir, err
}

func isModule(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil
}

// pages lists the module's own Markdown files.
func pages(root string) (files []string, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		name := entry.Name()
		if entry.IsDir() && (isModule(path) || name == "vendor" || name == "testdata" || strings.HasPrefix(name, ".")) {
			return filepath.SkipDir
		}
		if !entry.IsDir() && filepath.Ext(name) == ".md" {
			files = append(files, path)
		}
		return nil
	})
	return files, err
}
