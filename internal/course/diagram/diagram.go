// Package diagram writes the lessons' diagrams as Mermaid, which GitHub draws.
// Each names its own data in a comment, so that the offline page can read it
// back and draw the same thing without a Mermaid library.
package diagram

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"github.com/charmbracelet/x/ansi"
)

// Diagram is a flowchart or a run of one lock. Either Flow or Trace is set.
type Diagram struct {
	Lock  string // its short name
	Flow  []Step
	Trace *simulator.Trace
}

// Mermaid returns the diagram's source, for a mermaid fence.
func (d Diagram) Mermaid() string {
	if d.Trace != nil {
		return compact + source("sequenceDiagram", "trace "+d.Lock+" "+d.Trace.Schedule, sequenceLines(*d.Trace))
	}
	return source("flowchart TD", "flowchart "+d.Lock, flowLines(d.Flow))
}

func source(kind, name string, lines []string) string {
	return strings.Join(append([]string{kind, "%% " + name}, lines...), "\n    ") + "\n"
}

var nameLine = regexp.MustCompile(`(?m)^\s*%% (?:flowchart (\S+)|trace (\S+) (\S+))\s*$`)

// Read returns the diagram that Mermaid wrote.
func Read(ctx context.Context, mermaid string) (Diagram, error) {
	name := nameLine.FindStringSubmatch(mermaid)
	if name == nil {
		return Diagram{}, errors.New(`the diagram has no comment "%% flowchart LOCK" or "%% trace LOCK SCHEDULE"`)
	}
	if name[1] != "" {
		return Flowchart(name[1])
	}
	return Sequence(ctx, name[2], name[3])
}

// Sequence returns the diagram of a run.
func Sequence(ctx context.Context, lockName, schedule string) (Diagram, error) {
	lock, err := course.Find(lockName)
	if err != nil {
		return Diagram{}, err
	}
	trace, err := lock.Replay(ctx, schedule)
	if err != nil {
		return Diagram{}, err
	}
	return Diagram{Lock: lock.Name, Trace: &trace}, nil
}

var mermaidSyntax = regexp.MustCompile("[#;\"<>&%`]")

// label keeps text from being read as Mermaid, and breaks it into short lines.
func label(text string, width int) string {
	escaped := mermaidSyntax.ReplaceAllStringFunc(ansi.Wordwrap(text, width, ""), func(sign string) string {
		return fmt.Sprintf("#%d;", sign[0])
	})
	return strings.ReplaceAll(escaped, "\n", "<br>")
}
