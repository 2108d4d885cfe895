package cli

import (
	"slices"
	"strings"

	"example.com/locklab/simulator/render/screen"
	"github.com/spf13/pflag"
)

// withGivenFlags adds to a command line each flag that the user gave, if that command
// has it too and the line does not set it. It never repeats --redis, which may hold a password.
func (a *app) withGivenFlags(args ...string) []string {
	next, _, _ := a.running.Root().Find(args[:1]) // an unknown command gives the root
	a.running.Flags().Visit(func(flag *pflag.Flag) {
		name := "--" + flag.Name
		switch {
		case !flag.Changed || next.Flag(flag.Name) == nil || slices.Contains(args, name) || flag.Name == "redis":
		case flag.NoOptDefVal == "":
			args = append(args, name, flag.Value.String())
		case flag.Value.String() == flag.NoOptDefVal: // a switch that is on
			args = append(args, name)
		}
	})
	return args
}

// forget keeps a flag out of later suggestions, for when the next command would refuse its value.
func (a *app) forget(flag string) { a.running.Flag(flag).Changed = false }

// suggest shows a command to copy, with the flags that were given. One too long for
// the screen is continued as a shell expects.
func (a *app) suggest(why string, args ...string) string {
	const indent, continued = "  ", ` \`
	command := "locklab " + strings.Join(a.withGivenFlags(args...), " ")
	if len(why)+len(" ")+len(command) <= screen.Width {
		return why + " " + a.style.Paint(screen.Command, command) + "\n"
	}
	text := why + "\n"
	for len(indent)+len(command) > screen.Width {
		fits := command[:screen.Width-len(indent)-len(continued)]
		end := len(fits)
		for end > 1 && fits[end-1] != ' ' && (fits[end-1] != '-' || fits[end-2] == '-' || fits[end-2] == ' ') {
			end-- // to a space, or to a dash inside a schedule, which replay puts together again
		}
		text += indent + a.style.Paint(screen.Command, strings.TrimSpace(command[:end])+continued) + "\n"
		command = command[end:]
	}
	return text + indent + a.style.Paint(screen.Command, command) + "\n"
}
