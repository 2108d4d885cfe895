package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/live"
	"example.com/locklab/simulator/render"
	"example.com/locklab/simulator/render/screen"
)

// A live replay starts copies of the running program as its workers. Serving
// them here, not in main, makes that work in every program that calls Run.
func init() {
	var locks []live.Lock
	for _, l := range course.Locks() {
		locks = append(locks, live.Lock{Name: l.Name, New: l.New})
	}
	live.Serve(locks...)
}

type liveRun struct {
	Lock string `json:"lock"`
	live.Result
}

func (a *app) replayLive(ctx context.Context, l course.Lock, schedule, address string) error {
	if err := course.NeedLocks("--redis", l); err != nil {
		return err
	}
	if _, err := l.Replay(ctx, schedule); err != nil { // to tell a step that does not fit with the lock's plain keys
		return err
	}
	result, err := live.Replay(ctx, live.Lock{Name: l.Name, New: l.New}, schedule, address)
	if err != nil {
		return err
	}
	if !result.Agrees && a.json {
		a.complain(disagreement(result)) // a script may read nothing but "broken"
	}
	return a.print(liveRun{l.Name, result}, func() string {
		options := a.renderOptions()
		if result.Departure != nil {
			options.PartsAt = result.Departure.Step
		}
		return sections(
			a.heading(titleOf(l))+a.say(screen.Plain, liveSetting(result)),
			render.Timeline(result.Trace, options),
			a.tellAgreement(result))
	})
}

// liveSetting says what was real.
func liveSetting(r live.Result) string {
	server := "the Redis at " + r.Server
	if r.Private {
		server = "a private Redis server"
	}
	if r.Servers > 1 {
		server = strconv.Itoa(r.Servers) + " private Redis servers"
	}
	var processes []string
	for i, pid := range r.Processes {
		processes = append(processes, r.Workers[i]+" was process "+strconv.Itoa(pid))
	}
	text := fmt.Sprintf("Played for real, on %s. %s.", server, strings.Join(processes, ", "))
	if r.TTL != r.SimulatedTTL {
		text += fmt.Sprintf("\nReal commands take time, so the TTL was %v, not %v, and each wait grew with it.", r.TTL, r.SimulatedTTL)
	}
	if r.Attempts > 1 {
		text += fmt.Sprintf("\nThis is attempt %d: with a shorter TTL, the run fell behind the schedule.", r.Attempts)
	}
	return text
}

func (a *app) tellAgreement(r live.Result) string {
	var text string
	switch {
	case !r.Agrees:
		text = a.style.Paragraph(a.style.Paint(screen.Bad, "!!! "), screen.Bad, disagreement(r))
	case r.Departure == nil:
		return a.say(screen.Good, "The simulation has the same steps and the same verdict.")
	default:
		text = a.say(screen.Warning, "The simulation has the same verdict, but not the same steps.")
	}
	if d := r.Departure; d != nil {
		text += fmt.Sprintf("They diverge at step %d:\n", d.Step) +
			a.style.Paragraph("  simulated  ", screen.Plain, a.style.Clean(d.Simulated)) +
			a.style.Paragraph("  real       ", screen.Plain, a.style.Clean(d.Real))
	}
	return text
}

func disagreement(r live.Result) string {
	list := func(broken []simulator.Property) string {
		if len(broken) == 0 {
			return "nothing"
		}
		return screen.List(broken, "and")
	}
	return fmt.Sprintf("THE VERDICTS DIFFER: %s broke for real, but %s broke in the simulation.", list(r.Broken), list(r.Simulated))
}
