package cli

import (
	"fmt"
	"slices"
	"strings"

	"example.com/locklab/internal/course"
	"github.com/spf13/cobra"
)

// needs checks the number of arguments, and answers a wrong one with an example.
func needs(what string, fewest, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) >= fewest && len(args) <= most {
			return nil
		}
		got := ""
		if len(args) > 0 {
			got = fmt.Sprintf(", but got %.80q", strings.Join(args, " "))
		}
		example, _, _ := strings.Cut(cmd.Example, "\n")
		return fmt.Errorf("%s takes %s%s\nFor example: %s", cmd.Name(), what, got, strings.TrimSpace(example))
	}
}

// findLocks returns the named locks, each once. Commas separate names as spaces do.
func (a *app) findLocks(args []string) ([]course.Lock, error) {
	var locks []course.Lock
	for _, arg := range args {
		for name := range strings.SplitSeq(strings.Trim(arg, ","), ",") {
			l, err := a.find(name)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(locks, func(other course.Lock) bool { return other.Name == l.Name }) {
				locks = append(locks, l)
			}
		}
	}
	return locks, nil
}

// completeLocks offers locks for the first most arguments.
func (a *app) completeLocks(most int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= most {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.completeLock(cmd, args, typed)
	}
}

func (a *app) completeLock(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, l := range a.locks() {
		if strings.HasPrefix(l.Name, strings.ToLower(typed)) {
			names = append(names, cobra.CompletionWithDesc(l.Name, l.Idea))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// completeFlag panics if the command has no such flag, which any test of it would show.
func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err)
	}
}
