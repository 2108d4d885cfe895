package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"

	"example.com/locklab/internal/site"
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
		Short:   "Write the lessons and a playground as one web page that works offline",
		Example: "  locklab site -o lab.html",
		Args:    needs("no arguments, only -o FILE", 0, 0),
	}
	output := cmd.Flags().StringP("output", "o", "lab.html", "the `FILE` to write, or to replace")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *output == "" {
			return errors.New("-o needs the name of a file, such as lab.html")
		}
		file, err := filepath.Abs(*output)
		if err != nil {
			return err
		}
		html, err := site.Build(cmd.Context())
		if err != nil {
			return err
		}
		if err := replaceFile(file, html); err != nil {
			return fmt.Errorf("cannot write %s: %w", *output, err)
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

// replaceFile leaves either the whole content or what was there before.
func replaceFile(name string, content []byte) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	// A rename would replace a device or a pipe, not write to it.
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is a folder or a device; name a file, such as lab.html")
	}
	folder := filepath.Dir(name)
	draft, err := os.OpenFile(filepath.Join(folder, ".locklab-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("folder %s: %w", folder, errors.Unwrap(err)) // the draft's name would only confuse
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // after the rename there is nothing to remove
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), name)
}
