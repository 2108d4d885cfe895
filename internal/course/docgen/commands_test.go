package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDocumentedCommandsWork(t *testing.T) {
	tried := map[string]bool{}
	eachPage(t, func(t *testing.T, _, page string) {
		commands, mentions, err := commandsOf(page)
		require.NoError(t, err)
		for _, mention := range mentions {
			assert.NoError(t, checkMention(t.Context(), mention), mention)
		}
		tier.Slow.Except(t, "1-lessons/stage4.md")
		for _, c := range commands {
			key := fmt.Sprint(c.dir, c, c.fails)
			// A go command that names no package is about the reader's own module, or about a flag.
			if tried[key] || c.args[0] == "go" && !slices.ContainsFunc(c.args, isPackage) {
				continue
			}
			tried[key] = true
			t.Run(c.String(), func(t *testing.T) {
				if c.args[0] == "locklab" {
					tryLocklab(t, c)
				} else {
					tryGo(t, c)
				}
			})
		}
	})
}

func TestFaultyCommandsAreFound(t *testing.T) {
	assert.Error(t, checkMention(t.Context(), "locklab explode LOCK"))
	assert.Error(t, checkMention(t.Context(), "locklab explore LOCK --crowd N"))
	for _, text := range []string{"go run ./cmd/missing", "go test -C missing .", "go test ./lock/... -run TestMissing", "go test -bench=Missing ./lock"} {
		_, err := goTargets(command{args: strings.Fields(text)})
		assert.Error(t, err, text)
	}
}

func TestNoDocumentedAddressIsUsed(t *testing.T) {
	for _, text := range []string{"cache --redis theirs --json", "cache --REDIS=theirs --json", "cache —redis theirs --json"} {
		assert.Equal(t, []string{"cache", "--redis=ours", "--json"}, redirect(strings.Fields(text), "ours"))
	}
}

var flagName = regexp.MustCompile(`--[a-z][a-z-]*`)

// checkMention wants the help to know a locklab command and its flags.
func checkMention(ctx context.Context, mention string) error {
	words := strings.Fields(strings.Replace(mention, "go run ./cmd/", "", 1))
	if words[0] != "locklab" {
		return nil
	}
	var name []string
	if len(words) > 1 && regexp.MustCompile(`^[a-z]+$`).MatchString(words[1]) {
		name = []string{words[1]}
	}
	help, err := repository.locklab(ctx, append(name, "--help")...)
	if err != nil {
		return err
	}
	if !strings.Contains(help, "Usage:\n  locklab "+strings.Join(name, "")) {
		return errors.New("no such command")
	}
	for _, flag := range flagName.FindAllString(mention, -1) {
		if !slices.Contains(flagName.FindAllString(help, -1), flag) {
			return fmt.Errorf("no such flag: %s", flag)
		}
	}
	return nil
}

func tryLocklab(t *testing.T, c command) {
	args, ctx := c.args[1:], t.Context()
	for _, arg := range args {
		require.NotRegexp(t, `(^|=)(/|~|\.\.)`, arg, "a documented path must stay in the current folder")
	}
	t.Chdir(t.TempDir())
	if !tier.Full.On() {
		// Bad arguments are refused before a search starts, so this still finds them.
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, 150*time.Millisecond)
		defer stop()
	}
	var err error
	if slices.ContainsFunc(args, redisFlag.MatchString) {
		_, err = runLocklab(ctx, redirect(args, "redis://"+redistest.Start(t).Addr))
	} else {
		_, err = repository.locklab(ctx, args...)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		t.Skip("it started, but runs to its end only with", tier.Full)
	case c.fails:
		assert.Error(t, err)
	default:
		assert.NoError(t, err)
	}
}

// redirect replaces whatever server the arguments name, unless the command starts its own.
func redirect(args []string, address string) (redirected []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		private := arg == "--redis" && i+1 < len(args) && args[i+1] == "auto"
		if redisFlag.MatchString(arg) && !private {
			if !strings.Contains(arg, "=") {
				i++
			}
			arg = "--redis=" + address
		}
		redirected = append(redirected, arg)
	}
	return redirected
}

// notRun matches what would run these tests again, take minutes, or may use a server.
var notRun = regexp.MustCompile(`\s\./\.\.\.|internal/(docgen|\.\.\.)|cmd/(bundle|\.\.\.)|-(bench|fuzz|race|update)|LOCKLAB_(INTEGRATION|REDIS)`)

// tryGo checks that a go command's targets exist, and runs those that are plain tests.
func tryGo(t *testing.T, c command) {
	dir, err := goTargets(c)
	require.NoError(t, err)
	if c.args[1] != "test" || dir != repository.root || notRun.MatchString(c.String()) {
		return // its targets exist, which is all that is checked
	}
	tier.Full.Require(t)
	cmd := exec.CommandContext(t.Context(), "go", c.args[1:]...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(cmd.Environ(), []string{"LOCKLAB_INTEGRATION="}, c.env)
	output, err := cmd.CombinedOutput()
	// A sentence has no place for "# fails", so there a red test counts as working.
	if c.fails || c.inProse && err != nil {
		assert.Contains(t, string(output), "--- FAIL")
	} else {
		assert.NoError(t, err, "%s", output)
	}
}

var testName = regexp.MustCompile(`(?m)^func ((?:Test|Example|Benchmark|Fuzz)\w*)\(`)

// goTargets wants each package to have Go files, and each test pattern to match
// a test. It returns the folder in which the command runs.
func goTargets(c command) (dir string, err error) {
	dir = filepath.Join(repository.root, c.dir, flagValue(c.args, "-C"))
	var tests []string
	for i, arg := range c.args {
		if !isPackage(arg) || takesValue(c.args[i-1]) {
			continue
		}
		sources, err := goFiles(filepath.Join(dir, strings.TrimSuffix(arg, "...")), strings.HasSuffix(arg, "..."))
		if err != nil {
			return "", err
		}
		for _, match := range testName.FindAllStringSubmatch(sources, -1) {
			tests = append(tests, match[1])
		}
	}
	for _, flag := range []string{"-run", "-bench", "-fuzz"} {
		name, _, _ := strings.Cut(flagValue(c.args, flag), "/")
		pattern, err := regexp.Compile(name)
		if err != nil {
			return "", err
		}
		// A benchmark's command often says -run to match no test at all.
		excused := flag == "-run" && (flagValue(c.args, "-bench") != "" || flagValue(c.args, "-fuzz") != "")
		if name != "" && tests != nil && !excused && !slices.ContainsFunc(tests, pattern.MatchString) {
			return "", fmt.Errorf("%s %s matches nothing", flag, name)
		}
	}
	return dir, nil
}

func isPackage(arg string) bool { return arg == "." || strings.HasPrefix(arg, "./") }

func takesValue(flag string) bool {
	return slices.Contains([]string{"-C", "-o", "-run", "-bench"}, flag)
}

func flagValue(args []string, flag string) string {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, flag+"="); ok {
			return value
		}
		if arg == flag && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

// goFiles returns the text of a package, or of all below it.
func goFiles(dir string, below bool) (string, error) {
	var sources strings.Builder
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case entry.IsDir() && name != "." && (!below || entry.Name() == "vendor" || entry.Name() == ".git"):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		source, err := readText(filepath.Join(dir, name))
		sources.WriteString(source)
		return err
	})
	if err == nil && sources.Len() == 0 {
		err = fmt.Errorf("%s has no Go files", dir)
	}
	return sources.String(), err
}
