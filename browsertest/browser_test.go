package browsertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var browserName = cmp.Or(os.Getenv("LOCKLAB_BROWSER"), "chromium")

// What all tests share. It stays zero without LOCKLAB_INTEGRATION=1.
var (
	folder  string // outside the repository; holds the command and its page
	page    struct{ File, URL string }
	browser *session
)

func TestMain(m *testing.M) {
	if os.Getenv("LOCKLAB_INTEGRATION") != "1" {
		m.Run()
	} else if err := withBrowser(m.Run); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withBrowser(run func() int) (err error) {
	newLauncher, known := launchers[browserName]
	if !known {
		return fmt.Errorf("LOCKLAB_BROWSER is %q, but must be chromium or firefox", browserName)
	}
	if folder, err = os.MkdirTemp("", "locklab-browser"); err != nil {
		return err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is only scratch
	if output, err := exec.Command("go", "build", "-C", "..", "-o", folder, "./cmd/locklab").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	if page, err = locklab[struct{ File, URL string }]("site", "-o", "lab.html"); err != nil {
		return err
	}

	profile, err := os.MkdirTemp(folder, "profile")
	if err != nil {
		return err
	}
	launcher, err := newLauncher(profile)
	if err != nil {
		return err
	}
	return launcher.run(func(s *session) {
		browser = s
		run()
	})
}

// locklab runs the command, and returns what it prints with --json.
func locklab[T any](args ...string) (result T, err error) {
	command := exec.Command(filepath.Join(folder, "locklab"), append(args, "--json")...)
	command.Dir, command.Stderr = folder, os.Stderr
	output, err := command.Output()
	if err != nil {
		return result, fmt.Errorf("locklab %v: %w", args, err)
	}
	return result, json.Unmarshal(output, &result)
}
