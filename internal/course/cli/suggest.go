package cli

import (
	"slices"
	"strconv"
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

// retyped returns the user's own arguments, with one of them replaced.
func (a *app) retyped(old, replacement string) string {
	var line []string
	for _, arg := range a.args {
		switch {
		case strings.HasPrefix(strings.ToLower(arg), "--redis"): // an address may hold a password
			return strings.Join(append(line, "--redis ..."), " ")
		case arg == old:
			arg = replacement
		case strings.Contains(arg, " "):
			arg = strconv.Quote(arg)
		}
		line = append(line, arg)
	}
	return strings.Join(line, " ")
}

// suggest shows a command to copy, with the flags that were given. One too long for
// the screen is continued as a shell expects.
func (a *app) suggest(why string, args ...string) string {
	const indent, continued = "  ", ` \`
	command, width := "locklab "+strings.Join(a.withGivenFlags(args...), " "), a.style.LineWidth()
	text, lead, line := "", why+" ", ""
	// It starts on the next line if that keeps it whole, or if why leaves little room.
	if len(lead+command) > width && (len(indent+command) <= width || len(lead) > width/4) {
		text, lead = a.say(screen.Plain, why), indent
	}
	if len(lead+command) <= width {
		return text + lead + a.style.Paint(screen.Command, command) + "\n"
	}
	for _, piece := range breakable(command) {
		if line != "" && len(lead+line+piece+continued) > width {
			text += lead + a.style.Paint(screen.Command, strings.TrimSpace(line)+continued) + "\n"
			lead, line = indent, ""
		}
		line += piece
	}
	return text + lead + a.style.Paint(screen.Command, strings.TrimSpace(line)) + "\n"
}

// breakable cuts a command after each space, and after each dash of a schedule, which replay puts together again.
func breakable(command string) (pieces []string) {
	for _, arg := range strings.SplitAfter(command, " ") {
		if scheduleStart.MatchString(arg) {
			pieces = append(pieces, strings.SplitAfter(arg, "-")...)
		} else {
			pieces = append(pieces, arg)
		}
	}
	return pieces
}
