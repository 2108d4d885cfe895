package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"example.com/locklab/simulator"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func defaultBounds() simulator.Bounds {
	return simulator.Bounds{Workers: 2, MaxFaults: 1, TTL: simulator.DefaultTTL, MemoryMB: simulator.DefaultMemoryMB}
}

// boundsFlags are the flags that limit a search.
type boundsFlags struct {
	simulator.Bounds
	faults *faultsFlag
	layout string
	set    *pflag.FlagSet
}

func addBoundsFlags(cmd *cobra.Command, defaultFaults string) *boundsFlags {
	f, flags := &boundsFlags{Bounds: defaultBounds(), set: cmd.Flags()}, cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&f.Workers, "workers", f.Workers, fmt.Sprintf("workers that each acquire the lock once, 1 to %d", simulator.WorkerLimit))
	flags.IntVar(&f.MaxFaults, "max-faults", f.MaxFaults, fmt.Sprintf("most faults in one run, 0 to %d", simulator.FaultLimit))
	addServersFlag(cmd, &f.Servers)
	f.faults = addFaultsFlag(cmd, defaultFaults)
	addTTLFlag(cmd, &f.TTL)
	flags.DurationVar(&f.Work, "work", 0, "the work may also take this long, at the cost of no fault")
	flags.DurationVar(&f.Arrival, "arrival", 0, "every worker but A may also arrive this late")
	flags.DurationVar(&f.LongestFault, "longest-fault", 0, "of slow work, a pause or a delay (default about three TTLs)")
	flags.StringVar(&f.layout, "layout", bothLayouts, "apart: a process for each worker; shared: A and B in one; both: apart, then only some orders of shared")
	flags.IntVar(&f.MaxReorders, "max-reorders", 0, "allow only so many changes to a fixed order of steps; --layout shared needs 1 or 2 on a lock with timers (default any)")
	flags.IntVar(&f.MemoryMB, "memory-mb", f.MemoryMB, fmt.Sprintf("stop, incomplete, at about this size, 1 to %d", simulator.MemoryLimitMB))
	completeFlag(cmd, "layout", cobra.FixedCompletions(layouts, cobra.ShellCompDirectiveNoFileComp))
	return f
}

const bothLayouts = "both"

var layouts = []string{string(simulator.Apart), string(simulator.Shared), bothLayouts}

// bounds refuses the zeros that the simulator would take for its defaults. It checks the rest itself.
func (f *boundsFlags) bounds(defaultFaults []simulator.Fault) (b simulator.Bounds, err error) {
	b = f.Bounds
	switch layout := strings.ToLower(f.layout); {
	case !slices.Contains(layouts, layout):
		return b, fmt.Errorf("unknown layout %.60q: choose from %s", f.layout, strings.Join(layouts, ", "))
	case layout != bothLayouts:
		b.Layout = simulator.Layout(layout)
	}
	if b.MaxReorders == 0 && f.set.Changed("max-reorders") {
		return b, fmt.Errorf("max reorders must be from 1 to %d, got 0; leave the flag out to try every order", simulator.StepLimit)
	}
	if b.Servers == 0 && f.set.Changed("servers") {
		return b, fmt.Errorf("servers must be from 1 to %d, got 0", simulator.ServerLimit)
	}
	if b.MemoryMB == 0 {
		return b, fmt.Errorf("memory in MB must be from 1 to %d, got 0", simulator.MemoryLimitMB)
	}
	if b.Faults, err = f.faults.or(defaultFaults); err != nil {
		return b, err
	}
	return b, refuseZeroTTL(b.TTL)
}

func addServersFlag(cmd *cobra.Command, servers *int) {
	cmd.Flags().IntVar(servers, "servers", 0, fmt.Sprintf("independent servers of redlock, up to %d (default 3)", simulator.ServerLimit))
}

func addTTLFlag(cmd *cobra.Command, ttl *time.Duration) {
	cmd.Flags().DurationVar(ttl, "ttl", simulator.DefaultTTL, fmt.Sprintf("the lock's TTL, 1ms to %v", simulator.TTLLimit))
}

func refuseZeroTTL(ttl time.Duration) error {
	if ttl == 0 {
		return fmt.Errorf("the TTL must be whole milliseconds from 1ms to %v, got 0s", simulator.TTLLimit)
	}
	return nil
}

// faultsFlag holds the names from each use of --faults.
type faultsFlag struct{ names []string }

func (f *faultsFlag) Type() string   { return "list" }
func (f *faultsFlag) String() string { return strings.Join(f.names, ",") }

func (f *faultsFlag) Set(list string) error {
	f.names = append(f.names, splitList(list)...)
	return nil
}

func addFaultsFlag(cmd *cobra.Command, byDefault string) *faultsFlag {
	f := &faultsFlag{}
	cmd.Flags().Var(f, "faults", "a `list` such as crash,slow, or basic, or all (default "+byDefault+")")
	completeFlag(cmd, "faults", completeFaults)
	return f
}

// or returns the faults that the user chose, or else the default.
func (f *faultsFlag) or(byDefault []simulator.Fault) ([]simulator.Fault, error) {
	if f.names == nil {
		return byDefault, nil
	}
	faults, err := parseFaults(f.String())
	if slices.Contains(byDefault, simulator.Down) || strings.Contains(strings.ToLower(f.String()), string(simulator.Down)) {
		return faults, err
	}
	// For a lock on one server, "all" leaves it out.
	return slices.DeleteFunc(faults, func(f simulator.Fault) bool { return f == simulator.Down }), err
}

// withNone adds the run without a fault, which a matrix shows as a column.
func withNone(faults []simulator.Fault) []simulator.Fault {
	return append([]simulator.Fault{simulator.None}, faults...)
}

// splitList gives an empty list one empty name, so that it is refused as an unknown one.
func splitList(list string) []string {
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(names) == 0 {
		return []string{""}
	}
	return names
}

func parseFaults(list string) ([]simulator.Fault, error) {
	var faults []simulator.Fault
	for _, name := range splitList(list) {
		switch name = strings.ReplaceAll(name, "_", "-"); strings.ToLower(name) {
		case "basic":
			faults = append(faults, withNone(simulator.BasicFaults())...)
		case "all":
			faults = append(faults, withNone(simulator.AllFaults())...)
		default:
			fault, err := simulator.ParseFault(name)
			if err != nil {
				return nil, fmt.Errorf("%w, or the sets basic and all", err)
			}
			faults = append(faults, fault)
		}
	}
	return faults, nil
}

// completeFaults completes the last name of a list.
func completeFaults(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	var lists []cobra.Completion
	offer := func(name, meaning string) {
		if strings.HasPrefix(earlier+name, typed) && !slices.Contains(strings.Split(earlier, ","), name) {
			lists = append(lists, cobra.CompletionWithDesc(earlier+name, meaning))
		}
	}
	for _, fault := range withNone(simulator.AllFaults()) {
		offer(string(fault), fault.Meaning())
	}
	offer("basic", "the faults of the five stages")
	offer("all", "every fault")
	return lists, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
