// Package ex3_schedule is exercise 3: find the schedule.
//
// Stage 4 acquires with SET NX, and releases with GET, a comparison and DEL. You are
// the scheduler. Make one worker delete the lock that the other has taken.
//
// Flawed on purpose. HINT.md helps. To have your answer judged:
//
//	go test -v ./exercises/ex3_schedule -judge
package ex3_schedule

// Schedule is played on stage 4. After "v1-2w" (version 1, two workers) come
// the steps, joined by dashes:
//
//	A       A takes its next step: a command, or the end of its work
//	B       so does B
//	expire  the TTL runs out now
//	t       time passes, if nobody has a step to take
//
// Your turn: here A does SET, work, GET and DEL, and then B takes the lock.
const Schedule = "v1-2w-A-A-A-A-B"
