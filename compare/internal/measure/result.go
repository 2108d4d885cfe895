package measure

import (
	"math"
	"slices"
	"time"
)

// Result is what the clients of one Run saw.
type Result struct {
	// Rate is the number of turns a second that were completed within the window.
	Rate float64
	// PerClient counts those turns for each client.
	PerClient []int
	// Waits holds every wait, shortest first. One that never ended counts with
	// the time that it had lasted.
	Waits []time.Duration
	// Completed counts the turns without an error, those of the grace time too.
	Completed int
	// Unfinished counts waits that never ended: the lock gave up, or the grace time ran out.
	Unfinished int
	// Failed counts turns whose work began and that returned an error.
	Failed int
	// Runs counts how often the work began.
	Runs int
	// Overlaps counts how often it began while another client was in the work of that key.
	Overlaps int
	// Err is one of the errors behind Unfinished and Failed.
	Err error
}

func summarize(clients []client, window time.Duration) Result {
	var r Result
	inWindow := 0
	for _, c := range clients {
		inWindow += c.inWindow
		r.PerClient = append(r.PerClient, c.inWindow)
		r.Waits = append(r.Waits, c.waits...)
		r.Completed += c.completed
		r.Unfinished += c.unfinished
		r.Failed += c.failed
		r.Runs += c.runs
		r.Overlaps += c.overlaps
		if r.Err == nil {
			r.Err = c.err
		}
	}
	slices.Sort(r.Waits)
	r.Rate = float64(inWindow) / window.Seconds()
	return r
}

// Wait returns a percentile of the waits by nearest rank: Wait(50) is the
// median, and Wait(100) the longest.
func (r Result) Wait(percentile float64) time.Duration {
	if len(r.Waits) == 0 {
		return 0
	}
	rank := int(math.Ceil(percentile * float64(len(r.Waits)) / 100))
	return r.Waits[min(max(rank, 1), len(r.Waits))-1]
}

// Fairness returns Jain's index of PerClient: 1 if all clients got equally many
// turns, 1/n if one of n got them all, and 0 if nobody got any.
func (r Result) Fairness() float64 {
	var sum, squares float64
	for _, turns := range r.PerClient {
		sum += float64(turns)
		squares += float64(turns) * float64(turns)
	}
	if sum == 0 {
		return 0
	}
	return sum * sum / (float64(len(r.PerClient)) * squares)
}
