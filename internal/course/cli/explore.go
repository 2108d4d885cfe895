package cli

import (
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
For each property that breaks, it tells a shortest run. "locklab list" names the locks and faults.`,
		Example: `  locklab explore stage4
  locklab explore stage3 --faults slow --show foreign-unlock
  locklab explore stage5 --workers 3 --max-faults 2 --faults crash,error`,
		Args:              needs("one lock", 1, 1),
		ValidArgsFunction: a.completeLocks(1),
	}
	flags := addBoundsFlags(cmd, "basic for stages 1 to 5, all for other locks, none for a scenario that breaks without one")
	show := cmd.Flags().String("show", "", "draw only the timeline of this `property`, to fit one screen")
	completeFlag(cmd, "show", cobra.FixedCompletions(propertyNames(), cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		l, err := a.find(args[0])
		if err != nil {
			return err
		}
		only := strings.ReplaceAll(strings.ToLower(*show), "_", "-")
		if only != "" && !slices.Contains(propertyNames(), only) {
			return fmt.Errorf("unknown property %.60q: choose from %s", *show, strings.Join(propertyNames(), ", "))
		}
		if only != "" && !slices.Contains(l.Properties(), simulator.Property(only)) {
			return fmt.Errorf("a search of %s does not check %s: choose from %s", l.Name, only, screen.List(l.Properties(), "or"))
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
		return a.print(exploration{l.Name, report}, func() string { return a.tellReport(l, report, simulator.Property(only)) })
	}
	return cmd
}

func propertyNames() []string {
	var names []string
	for _, p := range simulator.AllProperties() {
		names = append(names, string(p))
	}
	return names
}

func (a *app) tellReport(l course.Lock, report simulator.Report, only simulator.Property) string {
	blocks := []string{a.say(screen.Strong, titleOf(l)+" ("+l.File+")") + a.setting(l)}
	violations := lessonFirst(l, report.Violations)
	for i, v := range violations {
		if only == "" || only == v.Property {
			title := fmt.Sprintf("Failure %d of %d, %s: %s", i+1, len(violations), v.Property, v.Property.Meaning())
			blocks = append(blocks, a.heading(title), a.tellViolation(l, v)+a.suggestLesson(l, v, report.Bounds))
		}
	}
	return sections(append(blocks, a.heading("Result")+a.verdict(l, report))...)
}

// setting says what the workers do, and how to read their timelines.
func (a *app) setting(l course.Lock) string {
	if l.Scenario != nil {
		return a.say(screen.Plain, l.Story) + "Time runs downwards. Redis's column shows its keys after each step.\n"
	}
	return "Each worker takes the lock, sells one item from a shared stock, and releases the lock.\n" +
		"Time runs downwards. Redis's column shows who has the lock after each step, and its TTL.\n"
}

func lessonFirst(l course.Lock, violations []simulator.Violation) []simulator.Violation {
	at := slices.IndexFunc(violations, func(v simulator.Violation) bool { return v.Property == l.Property })
	if at < 0 {
		return violations
	}
	return slices.Concat(violations[at:at+1], violations[:at], violations[at+1:])
}

func (a *app) tellViolation(l course.Lock, v simulator.Violation) string {
	options := a.renderOptions()
	options.Focus = v.Property
	commands := a.suggest("Replay it:", "replay", l.Name, v.Schedule)
	if l.Next != "" && l.Scenario == nil {
		commands += a.suggest("On "+l.Next+":", "replay", l.Name, v.Schedule, "--against", l.Next)
	}
	return sections(render.Timeline(v.Trace, options), commands)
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
func (a *app) verdict(l course.Lock, report simulator.Report) string {
	var text string
	broken := report.Broken()
	if len(broken) > 0 {
		text += a.style.Paragraph("Broken: ", screen.Bad, screen.List(broken, "and")+".")
	}
	held := slices.DeleteFunc(l.Properties(), func(p simulator.Property) bool { return slices.Contains(broken, p) })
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
	if report.Complete {
		text += a.say(screen.Plain, result)
	} else {
		text += a.incomplete("After "+states+", the search", report.Stopped)
	}
	text += a.style.Paragraph("Bounds: ", screen.Plain, report.Bounds.String()+".")
	for _, note := range report.Notes {
		text += a.note(note)
	}
	if l.Next != "" && len(broken) > 0 {
		text += a.suggest("Its source beside "+l.Next+":", "diff", l.Name, l.Next)
	}
	return text
}

func (a *app) incomplete(what, why string) string {
	return a.say(screen.Warning, "INCOMPLETE. "+what+" stopped because "+why+". More may break.")
}

func (a *app) note(text string) string { return a.style.Paragraph("Note: ", screen.Plain, text) }
