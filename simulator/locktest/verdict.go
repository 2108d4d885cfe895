package locktest

import (
	"fmt"
	"slices"
	"strings"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
	"example.com/locklab/simulator/render/screen"
	"example.com/locklab/simulator/trace"
)

// Verdict is what Judge found.
type Verdict struct {
	Bounds simulator.Bounds
	// Further has the bounds of what was searched beside Bounds, because the lock seemed to need it.
	Further []simulator.Bounds
	// Failures has one entry for each property that broke where it must not.
	Failures []Failure
	// Tolerated has, for each property that broke where it may, the faults that broke it.
	Tolerated map[simulator.Property][]simulator.Fault
	Sampled   []simulator.Sampling // what was tried only in part
	Unstruck  []simulator.Fault    // the faults that found no place to strike
	Notes     []string             // those two and further limits, in words
}

// Failure is a run that breaks a property.
type Failure struct{ simulator.Violation }

// String gives the bounds, what failed and what was tolerated.
func (v Verdict) String() string {
	lines := []string{"Searched with " + v.Bounds.String() + "."}
	for _, b := range v.Further {
		lines = append(lines, "Also with "+b.Brief()+".")
	}
	searched := len(lines)
	for _, failure := range v.Failures {
		lines = append(lines, "Failed: "+failure.title()+".")
	}
	for _, property := range simulator.AllProperties() {
		if faults := v.Tolerated[property]; len(faults) > 0 {
			lines = append(lines, fmt.Sprintf("Tolerated: %s under %s: %s.", property, trace.Join(faults), property.Meaning()))
		}
	}
	switch {
	case len(lines) == searched:
		lines = append(lines, "Nothing broke within these bounds.")
	case len(v.Failures) == 0:
		lines = append(lines, "Nothing else broke within these bounds.")
	}
	return strings.Join(append(lines, v.Notes...), "\n")
}

// String tells the failure as a timeline, after its cause if it has one.
func (f Failure) String() (text string) {
	if cause := f.Cause(); cause != "" {
		text = screen.ForGoTest().Clean(cause) + "\nThat leads to "
	}
	return text + fmt.Sprintf("%s, by the schedule %s\n%s", f.title(), f.Schedule, render.ForGoTest(f.Trace, render.Options{Focus: f.Property}))
}

func (f Failure) title() string {
	if faults := faultsOf(f.Trace); len(faults) > 0 {
		return fmt.Sprintf("%s under %s", f.Property, trace.Join(faults))
	}
	return fmt.Sprintf("%s with no fault", f.Property)
}

func faultsOf(run simulator.Trace) (faults []simulator.Fault) {
	for _, event := range run.Events {
		if event.Fault != "" {
			faults = union(faults, []simulator.Fault{event.Fault})
		}
	}
	return faults
}

func union[T comparable](all, more []T) []T {
	for _, item := range more {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
