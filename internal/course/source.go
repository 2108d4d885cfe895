package course

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/locklab"
	"example.com/locklab/simulator"
)

// Source returns the text of the lock's file, as it was when the binary was built.
func (l Lock) Source() (string, error) {
	text, err := locklab.Files.ReadFile(l.File)
	return string(text), err
}

// Files returns the paths in locklab.Files of the lock's code, with File first. A stage has
// its folder to itself. Any other lock may share one with its variants, and has just File.
func (l Lock) Files() []string {
	files := []string{l.File}
	if l.IsStage() {
		for _, name := range slices.Sorted(maps.Keys(code(locklab.Files, l.Folder()))) {
			if file := path.Join(l.Folder(), name); file != l.File {
				files = append(files, file)
			}
		}
	}
	return files
}

// FilePair is two files to show side by side. One is empty if its lock has no such file.
type FilePair struct{ Left, Right string }

// PairFiles pairs all the files of two locks: the main ones first, and then the others by name.
func PairFiles(left, right Lock) []FilePair {
	pairs, unpaired := []FilePair{{left.File, right.File}}, right.Files()[1:]
	for _, file := range left.Files()[1:] {
		pair := FilePair{Left: file}
		if at := slices.Index(unpaired, right.Folder()+strings.TrimPrefix(file, left.Folder())); at >= 0 {
			pair.Right = unpaired[at]
			unpaired = slices.Delete(unpaired, at, at+1)
		}
		pairs = append(pairs, pair)
	}
	for _, file := range unpaired {
		pairs = append(pairs, FilePair{Right: file})
	}
	return pairs
}

// BuiltFrom tells whether a folder on disk has the code that the binary has for the lock's package.
func (l Lock) BuiltFrom(folder string) bool {
	return maps.Equal(code(locklab.Files, l.Folder()), code(os.DirFS(folder), "."))
}

// code returns the Go files in and below a folder, by their paths in it. It leaves
// out what cannot change a verdict: tests, the names that Go ignores, and line ends.
func code(files fs.FS, folder string) map[string]string {
	texts := map[string]string{}
	_ = fs.WalkDir(files, folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be read counts as missing
		case name != folder && strings.ContainsAny(entry.Name()[:1], "._"):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			if text, err := fs.ReadFile(files, name); err == nil {
				texts[strings.TrimPrefix(name, folder+"/")] = strings.ReplaceAll(string(text), "\r\n", "\n")
			}
		}
		return nil
	})
	return texts
}

// ReadSource returns the file that sent a command. The course's own files come
// from the binary, since the disk may have none or a newer one.
func ReadSource(source simulator.Source) ([]byte, error) {
	if folder, ours := strings.CutPrefix(source.Package, locklab.Module+"/"); ours {
		if text, err := locklab.Files.ReadFile(path.Join(folder, path.Base(source.File))); err == nil {
			return text, nil
		}
	}
	return os.ReadFile(source.File)
}
