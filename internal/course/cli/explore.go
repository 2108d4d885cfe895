package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
	"example.com/locklab/simulator/render/screen"
	"github.com/spf13/cobra"
)

type exploration struct {
	Lock string `json:"lock"`
	simulator.Report
}

func (a *app) exploreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explore LOCK",
		Short: "Find every way that a lock breaks, and tell each as a timeline",
		Long: `Explore tries every order of the workers' steps and every place for a fault, within the bounds.
For each property that breaks, it tells a shortest run. For stages 1 to 5 it tells only the first,
unless you add --show all. "locklab list" names the locks and faults.`,
		Example: `  locklab explore stage4
  locklab explore stage3 --faults slow --show foreign-unlock
  locklab explore stage5 --workers 3 --max-faults 2 --faults crash,error`,
		Args:              needs("one lock", 1, 1),
		ValidArgsFunction: a.completeLocks(1),
	}
	flags := addBoundsFlags(cmd, "basic for stages 1 to 5, all for other locks, none for a scenario that breaks without one")
	show := cmd.Flags().String("show", "", "draw the timeline of this `property`, or of all (default: the first for stages 1 to 5, else all)")
	completeFlag(cmd, "show", cobra.FixedCompletions(showChoices(), cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		l, err := a.find(args[0])
		if err != nil {
			return err
		}
		only, err := parseShow(l, *show)
		if err != nil {
			return err
		}
		flags.suit(l)
		bounds, err := flags.bounds(l.Faults())
		if err != nil {
			return err
		}
		var states atomic.Int64
		bounds.Progress = func(n int) { states.Store(int64(n)) }
		stop := a.showProgress(func() string { return "Searching: " + screen.Count(int(states.Load()), "state") })
		report, err := l.Explore(cmd.Context(), bounds)
		stop()
		if err != nil {
			return err
		}
		var text string
		if !a.json { // telling may replay a run
			if text, err = a.tellReport(cmd.Context(), l, report, only); err != nil {
				return err
			}
		}
		return a.print(exploration{l.Name, report}, func() string { return text })
	}
	return cmd
}

// showAll is the value of --show that stands for every property.
const showAll = "all"

func showChoices() []string {
	var names []string
	for _, p := range simulator.AllProperties() {
		names = append(names, string(p))
	}
	return append(names, showAll)
}

func parseShow(l course.Lock, text string) (simulator.Property, error) {
	only := simulator.Property(strings.ReplaceAll(strings.ToLower(text), "_", "-"))
	switch {
	case only == "" || only == showAll || slices.Contains(l.Properties(), only):
		return only, nil
	case slices.Contains(simulator.AllProperties(), only):
		return "", fmt.Errorf("a search of %s does not check %s: choose from %s", l.Name, only, screen.List(l.Properties(), "or"))
	}
	return "", fmt.Errorf("unknown property %.60q: choose from %s", text, strings.Join(showChoices(), ", "))
}

func (a *app) tellReport(ctx context.Context, l course.Lock, report simulator.Report, only simulator.Property) (string, error) {
	blocks := []string{a.say(screen.Strong, titleOf(l)+" ("+l.File+")") + a.setting(l)}
	options := a.renderOptions()
	options.OmitScripts = true
	var runs []simulator.Trace
	violations := mainFirst(l, report.Violations)
	if len(violations) > 0 && violations[0].Cause() != "" {
		blocks = slices.Insert(blocks, 0, a.say(screen.Bad, a.style.Clean(violations[0].Cause())))
	}
	for i, v := range violations {
		if only != "" && only != showAll && only != v.Property {
			continue
		}
		title := fmt.Sprintf("Failure %d of %d, %s", i+1, len(violations), v.Property)
		if l.Group == course.Basic && only != showAll && report.Complete {
			return a.tellOnOneScreen(ctx, l, report, v, title)
		}
		options.Focus, runs = v.Property, append(runs, v.Trace)
		blocks = append(blocks, a.heading(title+": "+v.Property.Meaning()), render.Timeline(v.Trace, options),
			a.suggest("Replay it:", "replay", l.Name, v.Schedule)+a.suggestNext(l, v)+a.suggestLesson(l, v, report.Bounds))
	}
	result := a.heading("Result") + a.verdict(l, report)
	if l.Next != "" && len(violations) > 0 {
		result += a.suggest("Its source beside "+l.Next+":", "diff", l.Name, l.Next)
	}
	return sections(append(blocks, render.Scripts(runs, options), result)...), nil
}

// tellOnOneScreen tells one failure of a lesson's lock, and what comes of it, in 30 lines of 80 columns.
func (a *app) tellOnOneScreen(ctx context.Context, l course.Lock, report simulator.Report, v simulator.Violation, title string) (string, error) {
	run, err := simulator.Aftermath(ctx, l.New, v)
	if err != nil {
		return "", err
	}
	options := a.renderOptions()
	options.Focus, options.Brief = v.Property, true
	bounds := report.Bounds.Brief() + ", TTL " + report.Bounds.TTL.String() + "."
	if added := run.Workers[len(v.Trace.Workers):]; len(added) > 0 {
		bounds += " " + added[0] + " came after the search."
	}
	return a.heading(titleOf(l)+". "+title) + render.Timeline(run, options) +
		a.say(screen.Plain, "Broken: "+screen.List(report.Broken(), "and")+". "+whatHeld(l, report)) +
		a.style.Paragraph("Bounds: ", screen.Plain, bounds) + a.notes(report) +
		a.suggest("Replay it:", "replay", l.Name, run.Schedule) + a.suggestNext(l, v) + a.suggestLesson(l, v, report.Bounds) +
		a.suggest("In full:", "explore", l.Name, "--show", showAll), nil
}

// setting says what the workers do, and how to read their timelines.
func (a *app) setting(l course.Lock) string {
	if l.Scenario != nil {
		return a.say(screen.Plain, l.Story+"\nTime runs downwards. Redis's column shows its keys after each step.")
	}
	return a.say(screen.Plain, "Each worker acquires the lock, sells one item from a shared stock, and releases the lock.\n"+
		"Time runs downwards. Redis's column shows who has the lock after each step, and its TTL.")
}

// mainFirst starts with the failure that the lesson is about, or else with one that an error caused.
func mainFirst(l course.Lock, violations []simulator.Violation) []simulator.Violation {
	at := slices.IndexFunc(violations, func(v simulator.Violation) bool { return v.Property == l.Property })
	if at < 0 {
		at = slices.IndexFunc(violations, func(v simulator.Violation) bool { return v.Cause() != "" })
	}
	if at < 0 {
		return violations
	}
	return slices.Concat(violations[at:at+1], violations[:at], violations[at+1:])
}

func (a *app) suggestNext(l course.Lock, v simulator.Violation) string {
	if l.Next == "" || l.Scenario != nil {
		return ""
	}
	return a.suggest("On "+l.Next+":", "replay", l.Name, v.Schedule, "--against", l.Next)
}

// suggestLesson points to the fault that the lesson tells of, if another gave a shorter run.
func (a *app) suggestLesson(l course.Lock, v simulator.Violation, bounds simulator.Bounds) string {
	struck := func(e simulator.Event) bool { return e.Fault == l.Fault }
	if v.Property != l.Property || l.Fault == simulator.None || !slices.Contains(bounds.Faults, l.Fault) || slices.ContainsFunc(v.Trace.Events, struck) {
		return ""
	}
	return a.suggest("With the fault "+string(l.Fault)+":", "explore", l.Name, "--faults", string(l.Fault), "--show", string(l.Property))
}

// verdict says what broke and what did not, and how far that can be trusted.
func (a *app) verdict(l course.Lock, report simulator.Report) (text string) {
	if broken := report.Broken(); len(broken) > 0 {
		text = a.style.Paragraph("Broken: ", screen.Bad, screen.List(broken, "and")+".")
	}
	if report.Complete {
		text += a.say(screen.Plain, whatHeld(l, report))
	} else {
		text += a.incomplete("After "+screen.Count(report.States, "state")+", the search", report.Stopped)
	}
	return text + a.style.Paragraph("Bounds: ", screen.Plain, report.Bounds.String()+".") + a.notes(report)
}

// whatHeld is for a complete search.
func whatHeld(l course.Lock, report simulator.Report) string {
	held := slices.DeleteFunc(l.Properties(), func(p simulator.Property) bool { return slices.Contains(report.Broken(), p) })
	states := screen.Count(report.States, "state")
	result := "The search was complete (" + states + ")."
	if slices.ContainsFunc(report.Sampled, func(s simulator.Sampling) bool { return s != simulator.SampledSharing }) { // which the bounds tell of
		result = "The search was sampled (" + states + "), as the note says."
	}
	if len(held) > 0 {
		result += " Within its bounds there is no " + strings.Replace(screen.List(held, "or"), string(simulator.Invariant), "broken invariant", 1) + "."
	}
	if l.Scenario != nil {
		result += " " + course.ScenarioNote
	}
	return result
}

func (a *app) notes(report simulator.Report) (text string) {
	for _, note := range report.Notes {
		text += a.note(note)
	}
	return text
}

func (a *app) incomplete(what, why string) string {
	return a.say(screen.Warning, "INCOMPLETE. "+what+" stopped because "+why+". More may break.")
}

func (a *app) note(text string) string { return a.style.Paragraph("Note: ", screen.Plain, text) }
