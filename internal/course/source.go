package course

import (
	"os"
	"path"
	"strings"

	"example.com/locklab"
	"example.com/locklab/simulator"
)

// Source returns the text of the lock's file, as it was when the binary was built.
func (l Lock) Source() (string, error) {
	text, err := locklab.Files.ReadFile(l.File)
	return string(text), err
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
