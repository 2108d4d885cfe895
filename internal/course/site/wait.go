package site

import (
	"slices"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
)

// foldWaits tells each fast-forward in a line or two. It keeps steps apart, since a reader goes through them one by one.
func foldWaits(began time.Duration, events []simulator.Event) (folded []simulator.Event) {
	for _, step := range stepsOf(events) {
		folded = append(folded, foldWait(began, step)...)
		began = step[len(step)-1].At
	}
	return folded
}

// foldWait folds one step. An edge of a graph knows nothing of the steps before it, but time
// passes only while workers sleep: what they send before the wait is over, they have sent before.
func foldWait(began time.Duration, step []simulator.Event) []simulator.Event {
	// Fold measures a wait from the event before it.
	events := slices.Concat([]simulator.Event{{Step: step[0].Step, At: began}}, step)
	waiting := false
	for i, e := range slices.Backward(events) {
		waiting = waiting || e.Kind == simulator.EventTime
		events[i].Repeat = waiting && e.Kind == simulator.EventCommand && e.Findings == nil
	}
	return render.Fold(events, 0)[1:]
}
