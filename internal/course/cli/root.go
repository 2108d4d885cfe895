package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func init() {
	cobra.EnableCommandSorting = false
	cobra.EnableCaseInsensitive = true
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "locklab",
		Short: "Learn distributed locks by watching them break",
		Long: `Locklab runs the real code of Redis locks under faults, and shows what breaks. It needs no Redis.
With no arguments it shows which fault breaks which of the five stages.`,
		Example: `  locklab                      # which fault breaks which stage
  locklab explore stage4       # how stage 4 breaks, step by step
  locklab diff stage4 stage5   # what stage 5 changes`,
		Args:             a.refuseUnknownCommand,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { a.running = cmd },
		RunE: func(cmd *cobra.Command, _ []string) error {
			bounds := defaultBounds()
			bounds.Faults = withNone(simulator.BasicFaults())
			m, err := a.searchMatrix(cmd.Context(), course.In(course.Basic), bounds)
			if err != nil {
				return err
			}
			return a.print(m, func() string { return a.frontDoor(m) })
		},
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")
	root.PersistentFlags().BoolVar(&a.style.ASCII, "ascii", false, "print only ASCII characters")
	root.AddCommand(a.commands()...)
	a.fitHelp(root)
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(strings.ToLower(name), "_", "-"))
	})
	root.SetFlagErrorFunc(a.explainFlagError)
	return root
}

// fitHelp wraps each command's description and flags to the screen.
func (a *app) fitHelp(root *cobra.Command) {
	for _, cmd := range append(root.Commands(), root) {
		cmd.Long = a.say(screen.Plain, strings.ReplaceAll(cmd.Long, "\n", " "))
	}
	wrapped := fmt.Sprintf(".FlagUsagesWrapped %d", a.style.LineWidth())
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", wrapped))
}

func (a *app) refuseUnknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			names = append(names, cmd.Name())
		}
	}
	message := fmt.Sprintf("unknown command %.60q: choose from %s", args[0], strings.Join(names, ", "))
	if l, err := course.FindIn(a.locks(), args[0]); err == nil {
		message += "\nDid you mean: locklab " + a.retyped(args[0], "explore "+l.Name)
	} else if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		message += "\nDid you mean: locklab " + a.retyped(args[0], near[0])
	}
	return errors.New(message)
}

// frontDoor is the first screen of the course. It fits 80 columns and 24 lines.
func (a *app) frontDoor(m matrix) string {
	first, last, bounds := m.locks[0], m.locks[len(m.locks)-1], m.Cells[0].Bounds
	sameSearch := []string{"matrix"}
	for _, l := range m.locks {
		sameSearch = append(sameSearch, strings.TrimPrefix(l.Name, "stage"))
	}
	dot := fmt.Sprintf("A dot: nothing broke with %s, at most %s and a TTL of %v.",
		screen.Count(bounds.Workers, "worker"), screen.Count(bounds.MaxFaults, "fault"), bounds.TTL)
	return sections(
		a.say(screen.Plain, "A simulator just ran the real code of five Redis locks. What each fault broke:")+a.matrixTable(m),
		a.matrixLegend(m),
		a.say(screen.Plain, dot)+a.suggest("The full bounds:", append(sameSearch, "--faults", "basic")...)+
			a.unfinished(m)+a.say(screen.Strong, moral(last, m.row(last)))+
			a.suggest("Next, watch one break:", "explore", first.Name)+
			a.say(screen.Plain, `If locklab is not installed, type "go run ./cmd/locklab" in its place.`))
}

// moral says what the last stage achieves and what it leaves open, as far as the search showed either.
func moral(l course.Lock, row []cell) string {
	breaking := func(p simulator.Property) (faults []simulator.Fault) {
		for _, c := range row {
			if slices.Contains(c.Broken, p) {
				faults = append(faults, c.Fault)
			}
		}
		return faults
	}
	var never, sentences []string
	if breaking(simulator.Deadlock) == nil {
		never = append(never, "never deadlocks")
	}
	if breaking(simulator.ForeignUnlock) == nil {
		never = append(never, "never deletes another's lock")
	}
	if never != nil && allComplete(row) {
		sentences = append(sentences, fmt.Sprintf("Within these bounds %s %s.", l.Name, screen.List(never, "and")))
	}
	if faults := breaking(simulator.Overlap); faults != nil {
		sentences = append(sentences, fmt.Sprintf("Two workers can still overlap in %s, under %s.", l.Name, screen.List(faults, "or")))
	}
	return strings.Join(sentences, "\n")
}
