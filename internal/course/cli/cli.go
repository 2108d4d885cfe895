// Package cli is the locklab command. Each subcommand has a file, and a line in commands.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/live"
	"example.com/locklab/simulator/live/redistarget"
	"example.com/locklab/simulator/render"
	"example.com/locklab/simulator/render/screen"
	"example.com/locklab/stage5_lua"
	"github.com/muesli/termenv"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// The exit codes. What a lock breaks is a result, and not a failure of the command.
const (
	exitDone        = 0
	exitFailed      = 1
	exitInterrupted = 130
)

// app is what all commands share.
type app struct {
	stdout, stderr io.Writer
	style          screen.Style
	json           bool
	args           []string
	running        *cobra.Command
	warnings       []string

	mine    course.Lock
	program string // a command with the same mine, to try that in; empty if it needs no trial
}

// commands lists the subcommands in the order of the help.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.exploreCommand(),
		a.replayCommand(),
		a.diffCommand(),
		a.matrixCommand(),
		a.stressCommand(),
		a.cacheCommand(),
		a.siteCommand(),
		a.listCommand(),
	}
}

// Main runs this process as the command, with the learner's lock, and returns its
// exit code. If ctx ends first, a search prints what it has found, marked incomplete.
func Main(ctx context.Context, mine simulator.NewLock) int {
	a := &app{stdout: os.Stdout, stderr: os.Stderr, mine: course.Mine(mine)}
	live.Serve(live.Lock{Name: a.mine.Name, New: mine})
	a.program, _ = os.Executable() // without one, the lock goes untried
	os.Stdout = os.Stderr          // what a lock prints must not spoil JSON or a page
	return a.run(ctx, os.Args[1:])
}

// Run is Main for the docs and for tests, which must not depend on a learner's
// edits: its "mine" runs stage 5.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, stderr: stderr, mine: course.Mine(stage5_lua.New)}
	return a.run(ctx, args)
}

func (a *app) run(ctx context.Context, args []string) int {
	terminal := termenv.NewOutput(a.stdout)
	if restore, err := termenv.EnableVirtualTerminalProcessing(terminal); err == nil {
		defer restore() //nolint:errcheck // the output is already written
	}
	a.style.Color, a.style.Width = terminal.Profile != termenv.Ascii, widthOf(a.stdout)
	root := a.rootCommand()
	var err error
	if a.args, err = tidy(root, args); err == nil {
		root.SetArgs(a.args)
		err = root.ExecuteContext(ctx)
	}
	if refusal, ok := errors.AsType[course.NotALockError](err); ok {
		err = fmt.Errorf("%w\nTo search it: locklab %s", err, strings.Join(a.withGivenFlags("explore", refusal.Scenario), " "))
	}
	for _, warning := range a.warnings {
		a.complain(warning)
	}
	switch {
	case ctx.Err() != nil:
		if errors.Is(err, redistarget.ErrKeysLeft) { // any other error is just the interruption
			a.complain(err.Error())
		}
		a.complain("interrupted")
		return exitInterrupted
	case err != nil:
		a.complain(err.Error())
		return exitFailed
	}
	return exitDone
}

// widthOf returns COLUMNS, or else the terminal's width. Any other output gets 0, for the default.
func widthOf(output io.Writer) int {
	columns := screen.GivenWidth()
	if file, ok := output.(*os.File); ok && columns == 0 {
		columns, _, _ = term.GetSize(int(file.Fd()))
	}
	return min(max(columns, 0), screen.Widest)
}

// warn keeps a message until the output is over, so that it does not scroll away.
func (a *app) warn(message string) {
	if !slices.Contains(a.warnings, message) {
		a.warnings = append(a.warnings, message)
	}
}

func (a *app) complain(message string) {
	lines := strings.Split("locklab: "+strings.TrimSpace(message), "\n")
	for i, line := range lines {
		lines[i] = a.style.Clean(line)
	}
	if a.style.Width > 0 { // any further line is a command to copy
		lines = append(screen.Wrap(lines[0], a.style.LineWidth()), lines[1:]...)
	}
	_, _ = fmt.Fprintln(a.stderr, strings.Join(lines, "\n")) // there is nowhere else to report
}

// print writes a command's result: as JSON with --json, and otherwise as its text.
func (a *app) print(result any, text func() string) error {
	if a.json {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	_, err := io.WriteString(a.stdout, text())
	return err
}

// renderOptions are those for a timeline of one of the course's locks.
func (a *app) renderOptions() render.Options {
	return render.Options{ASCII: a.style.ASCII, Color: a.style.Color, Width: a.style.Width, ReadSource: course.ReadSource}
}
