package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// trialLimit is how long the course's own results wait for the learner's lock.
const trialLimit = 30 * time.Second

// tryApart runs "matrix mine" in a copy of this program, and returns why that failed.
// A panic on a lock's own goroutine, or an os.Exit, would otherwise end this process too.
func (a *app) tryApart(ctx context.Context) error {
	if a.program == "" {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	trial := exec.CommandContext(limited, a.program, a.withGivenFlags("matrix", a.mine.Name)...)
	var stderr strings.Builder
	trial.Stderr, trial.Env = &stderr, append(trial.Environ(), "COLUMNS=") // its complaint must stay one line
	result, err := trial.Output()
	switch {
	case err == nil && len(result) > 0:
		return nil
	case ctx.Err() != nil, trial.ProcessState.ExitCode() == exitInterrupted: // Ctrl-C reaches both processes
		return nil
	case limited.Err() != nil:
		return fmt.Errorf("its search takes more than %v", trialLimit)
	case trial.ProcessState == nil:
		return fmt.Errorf("cannot start a process to try it in: %w", err)
	}
	return errors.New(reasonIn(stderr.String()))
}

// warnOfMine says why a result has less of the learner's lock than of the others.
func (a *app) warnOfMine(problem string) {
	a.warn(fmt.Sprintf("%s/ has a problem. %s\nTo look at it alone: go run ./cmd/locklab %s",
		a.mine.Folder(), problem, strings.Join(a.withGivenFlags("explore", a.mine.Name), " ")))
}

var (
	complaint = regexp.MustCompile(`(?s:.*)locklab: (.*)`) // the last: warnings come first
	crash     = regexp.MustCompile(`(?m)^((?:panic|fatal error): .*)(?s:.*?/(stage9_mine/\S+\.go:\d+))?`)
	// A page is passed round, so it must not name the builder's folders.
	longPath = regexp.MustCompile(` at (?:\w:)?/.*?/(stage9_mine/)`)
)

// reasonIn picks the cause of a failure from all that a trial printed.
func reasonIn(stderr string) string {
	if match := complaint.FindStringSubmatch(stderr); match != nil {
		return longPath.ReplaceAllString(match[1], " at $1")
	}
	if match := crash.FindStringSubmatch(stderr); match != nil {
		return strings.TrimSuffix("the lock crashed the program: "+match[1]+", at "+match[2], ", at ")
	}
	return "the lock ended the program"
}
