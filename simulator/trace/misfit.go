package trace

import "fmt"

// MisfitError is a step of a schedule that cannot happen where it stands.
type MisfitError struct {
	Step   int    // from 1
	Word   string // as the schedule spells it
	Reason string // such as "time cannot pass yet: B must try for the lock first"
	Before Trace  // the steps that did fit
}

func (e *MisfitError) Error() string {
	return fmt.Sprintf("step %d of the schedule, %q, does not fit this lock: %s", e.Step, e.Word, e.Reason)
}
