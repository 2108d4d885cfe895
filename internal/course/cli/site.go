package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/locklab/internal/course/site"
	"example.com/locklab/simulator/render/screen"
	"github.com/spf13/cobra"
)

type writtenPage struct {
	File  string `json:"file"`
	URL   string `json:"url"`
	Bytes int    `json:"bytes"`
}

func (a *app) siteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "site",
		Short:   "Write the lessons and a playground as one offline web page",
		Example: "  locklab site -o lab.html",
		Args:    needs("no arguments, only -o FILE", 0, 0),
	}
	output := cmd.Flags().StringP("output", "o", "lab.html", "the `FILE` to write or to replace; - for standard output")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := a.checkOutput(*output); err != nil {
			return err
		}
		html, problem, err := site.Build(cmd.Context(), a.stages(), a.tryApart(cmd.Context()))
		if err != nil {
			return err
		}
		a.warnIfEdited(a.stages()...)
		if problem != "" {
			a.warnOfMine(problem)
		}
		if a.isStandardOutput(*output) {
			_, err := a.stdout.Write(html)
			return err
		}
		if err := overwrite(*output, html); err != nil {
			return fmt.Errorf("cannot write the page: %w", err)
		}
		resolved, _ := filepath.EvalSymlinks(*output) // a pipe has no path
		file, err := filepath.Abs(cmp.Or(resolved, *output))
		if err != nil {
			return err
		}
		address := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(file))}
		page := writtenPage{file, address.String(), len(html)}
		return a.print(page, func() string {
			return a.say(screen.Plain, fmt.Sprintf("Wrote %s (%.1f MB). It works offline. Open it in a browser:",
				a.style.Clean(*output), float64(page.Bytes)/1e6)) + page.URL + "\n"
		})
	}
	return cmd
}

// checkOutput refuses a name that is more likely a slip than a file to write.
func (a *app) checkOutput(name string) error {
	info, err := os.Stat(name)
	switch {
	case a.isStandardOutput(name) && a.json:
		return errors.New("the page and --json cannot share standard output: give -o a file, such as lab.html")
	case a.isStandardOutput(name):
		return nil
	case name == "":
		return errors.New("-o needs the name of a file, such as lab.html")
	case strings.HasPrefix(name, "-"):
		return fmt.Errorf("-o needs the name of a file, but got the flag %s; for a file of that name, write ./%[1]s", name)
	case os.IsPathSeparator(name[len(name)-1]) || err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder; name a file, such as %s", name, filepath.Join(name, "lab.html"))
	case err == nil && info.Mode().Perm()&0o222 == 0: // the system would let root write it
		return fmt.Errorf("%s is read-only: %w", name, fs.ErrPermission)
	}
	return nil
}

// isStandardOutput also knows its other names, such as /dev/stdout.
func (a *app) isStandardOutput(name string) bool {
	if stdout, ok := a.stdout.(*os.File); ok && name != "-" {
		own, _ := stdout.Stat() // SameFile is false for nil
		named, _ := os.Stat(name)
		return os.SameFile(own, named)
	}
	return name == "-"
}

// overwrite writes in place, so a file keeps its mode, owner and links. If the
// disk fills up, it leaves what was there before.
func overwrite(name string, content []byte) error {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		_, absent := os.Lstat(name)
		if err = os.WriteFile(name, content, 0o666); err != nil && absent != nil {
			_ = os.Remove(name) // it may never have been made
		}
		return err
	}
	old, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	written, err := file.Write(content)
	if err != nil {
		_, restoreErr := file.WriteAt(old[:min(written, len(old))], 0)
		err, content = errors.Join(err, restoreErr), old
	}
	return errors.Join(err, file.Truncate(int64(len(content))), file.Close())
}
