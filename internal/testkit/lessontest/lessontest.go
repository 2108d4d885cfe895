// Package lessontest lets a stage's test tell its lesson: what breaks, with the
// timeline, and what does not. Every search has two workers and one fault.
//
// A test passes when it finds the failure that its lesson is about. With
// LOCKLAB_STRICT=1 it demands a correct lock instead, and fails with the timeline.
package lessontest

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
	"example.com/locklab/simulator/render/screen"
	"example.com/locklab/simulator/trace"
)

const (
	strictSwitch = "LOCKLAB_STRICT"
	ifFixed      = "\nIf you have fixed the lock, test it with " + strictSwitch + "=1."
)

// Breaks demands that the fault can break the property, and logs how.
// In strict mode it demands the opposite.
func Breaks(t testing.TB, newLock simulator.NewLock, fault simulator.Fault, property simulator.Property) {
	t.Helper()
	if strict(t) {
		Prevents(t, newLock, fault, property)
		return
	}
	report := search(t, newLock, fault)[0]
	for _, v := range report.Violations {
		if v.Property == property {
			run, err := simulator.Aftermath(t.Context(), newLock, v)
			if err != nil {
				t.Fatalf("The schedule %s cannot be played on: %v", v.Schedule, err)
			}
			v.Trace, v.Schedule = run, run.Schedule
			t.Log(tell(fault, v))
			return
		}
	}
	t.Errorf("The lesson expects %s, but there is none with %s.%s", property, report.Bounds.Brief(), ifFixed)
}

// Prevents demands that the fault can break none of the properties.
// With no properties it means all of them.
func Prevents(t testing.TB, newLock simulator.NewLock, fault simulator.Fault, properties ...simulator.Property) {
	t.Helper()
	report, held := search(t, newLock, fault)[0], true
	for _, v := range report.Violations {
		if len(properties) == 0 || slices.Contains(properties, v.Property) {
			t.Error(tell(fault, v))
			held = false
		}
	}
	if held {
		t.Log(sentence("No %s with %v.", either(properties), report.Bounds))
	}
}

// Survives plays one schedule, logs it, and demands that every worker who is
// left gets its turn and that nothing breaks.
func Survives(t testing.TB, newLock simulator.NewLock, schedule string) {
	t.Helper()
	run := replay(t, newLock, schedule)
	story := "\n" + render.ForGoTest(run, render.Options{})
	unserved := slices.DeleteFunc(slices.Clone(run.Workers), func(worker string) bool {
		return slices.ContainsFunc(run.Events, func(e simulator.Event) bool {
			return e.Worker == worker && (e.Kind == simulator.EventEnter || e.Fault == simulator.Crash)
		})
	})
	switch {
	case len(run.Broken) > 0:
		t.Errorf("The schedule %s does harm:%s", run.Schedule, story)
	case len(unserved) > 0:
		t.Errorf("The schedule %s ends before %s gets the lock:%s", run.Schedule, strings.Join(unserved, " or "), story)
	default:
		t.Log(sentence("The schedule %s does no harm:", run.Schedule) + story)
	}
}

// Row is a row of the matrix: all that each fault breaks.
type Row map[simulator.Fault][]simulator.Property

// Verdicts searches with each of the faults on its own.
func Verdicts(t testing.TB, newLock simulator.NewLock, faults ...simulator.Fault) Row {
	t.Helper()
	row := Row{}
	for i, report := range search(t, newLock, faults...) {
		row[faults[i]] = report.Broken()
	}
	return row
}

// HasRow demands that each fault of the row breaks just what the row says.
// That pins a stage's flaws, so strict mode skips the test.
func HasRow(t testing.TB, newLock simulator.NewLock, want Row) {
	t.Helper()
	SkipIfStrict(t)
	faults := slices.Sorted(maps.Keys(want))
	got := Verdicts(t, newLock, faults...)
	var changes []string
	if gone := want.without(got); gone != "" {
		changes = append(changes, "no longer has "+gone)
	}
	if added := got.without(want); added != "" {
		changes = append(changes, "now has "+added)
	}
	if changes != nil {
		t.Errorf("Unlike the lesson's lock, this one %s.%s", strings.Join(changes, ", and "), ifFixed)
	}
}

// without names the failures of a row that the other lacks.
func (r Row) without(other Row) string {
	var failures []string
	for _, property := range simulator.AllProperties() {
		faults := slices.DeleteFunc(slices.Sorted(maps.Keys(r)), func(f simulator.Fault) bool {
			return !slices.Contains(r[f], property) || slices.Contains(other[f], property)
		})
		if len(faults) > 0 {
			failures = append(failures, fmt.Sprintf("%s (under %s)", property, trace.Join(faults)))
		}
	}
	return strings.Join(failures, " and ")
}

// Sends demands that a lone worker sends just these commands, written as in a
// timeline. That pins a stage's flaws, so strict mode skips the test.
func Sends(t testing.TB, newLock simulator.NewLock, commands ...string) {
	t.Helper()
	SkipIfStrict(t)
	var sent []string
	// The first "run" plays up to the work, the second to the end.
	for _, event := range replay(t, newLock, "v1-1w-run-run").Events {
		if event.Kind == simulator.EventCommand {
			sent = append(sent, event.Text)
		}
	}
	if !slices.Equal(commands, sent) {
		t.Errorf("This lock sends %q, where the lesson's sends %q.%s", strings.Join(sent, "; "), strings.Join(commands, "; "), ifFixed)
		return
	}
	t.Log(strings.Join(sent, "; "))
}

func search(t testing.TB, newLock simulator.NewLock, faults ...simulator.Fault) []simulator.Report {
	t.Helper()
	reports, err := simulator.Matrix(t.Context(), newLock, simulator.Bounds{Workers: 2, MaxFaults: 1, Faults: faults})
	if err != nil {
		t.Fatalf("The lock cannot be judged: %v", err)
	}
	for _, report := range reports {
		if !report.Complete {
			t.Fatalf("The search with %v is incomplete: %s", report.Bounds, report.Stopped)
		}
	}
	return reports
}

func replay(t testing.TB, newLock simulator.NewLock, schedule string) simulator.Trace {
	t.Helper()
	run, err := simulator.Replay(t.Context(), newLock, schedule)
	if err != nil {
		t.Fatalf("The schedule %s cannot be played: %v", schedule, err)
	}
	return run
}

func tell(fault simulator.Fault, v simulator.Violation) string {
	return sentence("%s under the fault %q (%s), by the schedule %s", v.Property, fault, fault.Meaning(), v.Schedule) +
		"\n" + render.ForGoTest(v.Trace, render.Options{Focus: v.Property})
}

// sentence wraps text so that it fits behind the file and line that go test puts first.
func sentence(format string, args ...any) string {
	width := screen.ForGoTest().Width - len("lock_test.go:10: ")
	return strings.Join(screen.Wrap(fmt.Sprintf(format, args...), width), "\n")
}

func either(properties []simulator.Property) string {
	names := make([]string, len(properties))
	for i, property := range properties {
		names[i] = string(property)
	}
	return cmp.Or(strings.Join(names, " or "), "failure")
}

func strict(t testing.TB) bool {
	t.Helper()
	value := cmp.Or(strings.TrimSpace(os.Getenv(strictSwitch)), "0")
	on, err := strconv.ParseBool(value)
	if err != nil {
		t.Fatalf("%s must be 1 or 0, got %q", strictSwitch, value)
	}
	return on
}

// SkipIfStrict skips a test that pins a flaw, if the switch asks for a correct lock.
func SkipIfStrict(t testing.TB) {
	t.Helper()
	if strict(t) {
		t.Skipf("This describes the stage as it is taught; %s=1 asks only whether it is correct.", strictSwitch)
	}
}
