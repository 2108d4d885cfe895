package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/locklab"
	"example.com/locklab/internal/course"
)

func (a *app) locks() []course.Lock { return append(course.All(), a.mine) }

func (a *app) stages() []course.Lock { return append(course.In(course.Basic, course.Beyond), a.mine) }

// find returns the lock that an argument means. The command can run only the code
// that it was built from, so it refuses a path to any other code.
func (a *app) find(name string) (course.Lock, error) {
	l, err := course.FindIn(a.locks(), name)
	file, folder := onDisk(name)
	if folder == "" || err == nil && name == l.Name { // a name stays a name beside a folder called "mine"
		if err == nil {
			a.warnIfEdited(l)
		}
		return l, err
	}
	if l, err = course.FindIn(a.locks(), file); err != nil {
		l, err = course.FindIn(a.locks(), folder)
	}
	switch {
	case err == nil && l.BuiltFrom(folder):
		return l, nil
	case err == nil && filepath.Base(folder) == l.Package():
		return l, fmt.Errorf("%s differs from the code that this program was built from.\n%s", name, a.rerun(name, l.Name))
	}
	return l, fmt.Errorf("%s is not one of locklab's locks, and the command runs only those.\n"+
		"Put your lock in %s/, or check it where it is with a test: see docs/3-reference/your-lock.md", name, a.mine.Package())
}

// onDisk returns the absolute path of a Go file or folder, and its folder. Both are empty for any other name.
func onDisk(name string) (file, folder string) {
	info, err := os.Stat(name)
	if err != nil {
		return "", ""
	}
	if file, err = filepath.Abs(name); err != nil {
		return "", ""
	}
	if folder = file; !info.IsDir() {
		folder = filepath.Dir(file)
	}
	entries, _ := os.ReadDir(folder) // a folder that cannot be read has no code to go by
	if !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" }) {
		return "", ""
	}
	return file, folder
}

// warnIfEdited only warns: a plain name may well mean the lock as the course has it.
func (a *app) warnIfEdited(locks ...course.Lock) {
	root := checkout()
	for _, l := range locks {
		if root != "" && !l.BuiltFrom(filepath.Join(root, l.Folder())) {
			a.warn(fmt.Sprintf("%s/ differs from the code that this program was built from, so this is about the old %s.\n%s",
				l.Folder(), l.Name, a.rerun("", "")))
		}
	}
}

// checkout returns the root of the locklab source that the working directory is in, or "".
func checkout() string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if text, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			if words := strings.Fields(string(text)); len(words) > 1 && words[1] == locklab.Module {
				return dir
			}
		}
	}
	return ""
}

// rerun tells how to run this command on the code on disk. It gives a lock's name
// for its path, which may mean nothing at the root.
func (a *app) rerun(path, name string) string {
	return "To use your edits, run this beside go.mod: go run ./cmd/locklab " + a.retyped(path, name)
}
