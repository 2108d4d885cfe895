package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

//go:embed README.txt
var readme []byte

type platform struct{ os, arch, folder, program string }

// Windows on Arm runs the amd64 program.
var platforms = []platform{
	{"linux", "amd64", "linux-amd64", "locklab"},
	{"linux", "arm64", "linux-arm64", "locklab"},
	{"darwin", "amd64", "macos-intel", "locklab"},
	{"darwin", "arm64", "macos-arm64", "locklab"},
	{"windows", "amd64", "windows", "locklab.exe"},
}

// bundle makes the folder out. It leaves a whole bundle there, or nothing.
func bundle(ctx context.Context, out string, progress io.Writer) error {
	out, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	// Mkdir refuses whatever is there already, so all that we write or remove is ours.
	if err := os.Mkdir(out, 0o755); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already: remove it, or name a new folder with -o", out)
	} else if err != nil {
		return err
	}
	say := func(text string) { _, _ = fmt.Fprintln(progress, text) }
	if err := fill(ctx, out, say); err != nil {
		return errors.Join(err, os.RemoveAll(out))
	}
	say("The bundle is in " + out + ". Start with its README.txt.")
	return nil
}

func fill(ctx context.Context, out string, say func(string)) error {
	source := filepath.Join(out, "source")
	say("Copying the source and its modules")
	if err := copySource(ctx, source); err != nil {
		return err
	}
	if err := goTool(ctx, source, runtime.GOOS, runtime.GOARCH, "mod", "vendor"); err != nil {
		return err
	}
	// All else is built from the copy, so that it matches the source handed out.
	say("Writing lab.html")
	if err := goTool(ctx, source, runtime.GOOS, runtime.GOARCH, "run", "./cmd/locklab", "site", "-o", filepath.Join(out, "lab.html")); err != nil {
		return err
	}
	for _, p := range platforms {
		say("Building for " + p.folder)
		program := filepath.Join(out, "bin", p.folder, p.program)
		if err := goTool(ctx, source, p.os, p.arch, "build", "-ldflags=-s -w", "-o", program, "./cmd/locklab"); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(out, "README.txt"), readme, 0o644)
}

// copySource copies only the files that Git tracks: notes and secrets that lie
// in the clone must not go round the room.
func copySource(ctx context.Context, to string) error {
	root, err := output(exec.CommandContext(ctx, "go", "list", "-f", "{{.Module.Dir}}", "example.com/locklab/lock"))
	if err != nil {
		return fmt.Errorf("run this inside locklab's source: %w", err)
	}
	root = strings.TrimSpace(root)
	names, err := output(exec.CommandContext(ctx, "git", "-C", root, "ls-files", "-z", "--error-unmatch", "."))
	if err != nil {
		return fmt.Errorf("the source must be a Git clone: %w", err)
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		// A tracked file may have been deleted since the last commit.
		if err := copyFile(filepath.Join(root, name), filepath.Join(to, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.WriteFile(to, content, info.Mode().Perm())
}

func goTool(ctx context.Context, dir, goos, goarch string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-trimpath -buildvcs=false")
	_, err := output(cmd)
	return err
}

func output(cmd *exec.Cmd) (string, error) {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(complaint.Bytes()))
	}
	return string(text), nil
}
