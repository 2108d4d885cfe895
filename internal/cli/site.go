package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/locklab/internal/site"
	"github.com/spf13/cobra"
)

type writtenPage struct {
	File  string `json:"file"`
	URL   string `json:"url"`
	Bytes int    `json:"bytes"`
}

const standardOutput = "-"

func (a *app) siteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "site",
		Short:   "Write the lessons and a playground as one web page that works offline",
		Example: "  locklab site -o lab.html",
		Args:    needs("no arguments, only -o FILE", 0, 0),
	}
	output := cmd.Flags().StringP("output", "o", "lab.html", "the `FILE` to write or to replace; - for standard output")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := a.checkOutput(*output); err != nil {
			return err
		}
		html, err := site.Build(cmd.Context())
		if err != nil {
			return err
		}
		if *output == standardOutput {
			_, err := cmd.OutOrStdout().Write(html)
			return err
		}
		file, err := filepath.Abs(*output)
		if err != nil {
			return err
		}
		if err := overwrite(*output, html); err != nil {
			return fmt.Errorf("cannot write the page: %w", err)
		}
		address := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(file))}
		page := writtenPage{file, address.String(), len(html)}
		return a.print(page, func() string {
			return fmt.Sprintf("Wrote %s (%.1f MB). It works offline. Open it in a browser:\n%s\n",
				a.style.Clean(*output), float64(page.Bytes)/1e6, page.URL)
		})
	}
	return cmd
}

// checkOutput refuses a name that is more likely a slip than a file to write.
func (a *app) checkOutput(name string) error {
	info, err := os.Stat(name)
	switch {
	case name == standardOutput && a.json:
		return errors.New("the page and --json cannot share standard output: give -o a file, such as lab.html")
	case name == standardOutput:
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

// overwrite writes in place, so a file keeps its mode, owner and links. If the
// disk fills up, it puts back what was there.
func overwrite(name string, content []byte) error {
	var old []byte
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		old, _ = os.ReadFile(name) // a file may be writable and not readable
	}
	err := os.WriteFile(name, content, 0o666)
	if err != nil && old != nil {
		_ = os.WriteFile(name, old, 0o666) // err has the cause
	}
	return err
}
