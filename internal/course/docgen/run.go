package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"example.com/locklab/internal/course/cli"
	"github.com/charmbracelet/x/ansi"
)

func (g *generator) run(ctx context.Context, args []string) (string, error) {
	if args[0] != "locklab" {
		return "", fmt.Errorf("a block can run only locklab, not %s", args[0])
	}
	printed, err := g.locklab(ctx, args[1:]...)
	return fence("text", printed), err
}

// locklab runs the command in this process. A block must come out the same
// everywhere, so it gets no real server.
func (g *generator) locklab(ctx context.Context, args ...string) (string, error) {
	if slices.ContainsFunc(args, redisFlag.MatchString) {
		return "", errors.New("a block cannot use --redis")
	}
	key := strings.Join(args, "\x00")
	if printed, ok := g.printed[key]; ok {
		return printed, nil
	}
	printed, err := runLocklab(ctx, args)
	if err == nil {
		g.printed[key] = printed
	}
	return printed, err
}

// redisFlag allows for what the command does: any dashes, spaces and letter case.
var redisFlag = regexp.MustCompile(`(?i)^\W+redis\b`)

func runLocklab(ctx context.Context, args []string) (string, error) {
	_ = os.Unsetenv("COLUMNS") // a page must not depend on its author's terminal
	var stdout, stderr strings.Builder
	if code := cli.Run(ctx, args, &stdout, &stderr); code != 0 {
		return "", fmt.Errorf("locklab %s exits with %d: %s", strings.Join(args, " "), code, strings.TrimSpace(stderr.String()))
	}
	return ansi.Strip(stdout.String()), nil // CLICOLOR_FORCE may be set
}

// ask returns what a command prints with --json.
func ask[Answer any](ctx context.Context, g *generator, args ...string) (answer Answer, err error) {
	printed, err := g.locklab(ctx, slices.Concat(args, []string{"--json"})...)
	if err == nil {
		err = json.Unmarshal([]byte(printed), &answer)
	}
	return answer, err
}
