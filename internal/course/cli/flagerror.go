package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// explainFlagError says what to type, where pflag would say which Go function failed.
func (a *app) explainFlagError(cmd *cobra.Command, err error) error {
	if before := cmd.Flags().Args(); !cmd.HasParent() && len(before) > 0 {
		return a.refuseUnknownCommand(cmd, before)
	}
	return fmt.Errorf("%s\nSee: %s --help", flagProblem(cmd, err), cmd.CommandPath())
}

func flagProblem(cmd *cobra.Command, err error) string {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag, value := invalid.GetFlag(), invalid.GetValue()
		switch {
		case errors.Is(err, strconv.ErrRange):
			return fmt.Sprintf("%.60s is out of range for --%s", value, flag.Name)
		case flag.Value.Type() == "duration" && number.MatchString(value):
			return fmt.Sprintf("--%s %.60s needs a unit: write %.60[2]sms for milliseconds, or %.60[2]ss for seconds", flag.Name, value)
		}
		return fmt.Sprintf("--%s needs %s, but got %.60q", flag.Name, valueOf(flag), value)
	}
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fmt.Sprintf("--%s needs %s", missing.GetFlag().Name, valueOf(missing.GetFlag()))
	}
	problem := "a flag is two dashes and a name"
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		typed := "--" + unknown.GetSpecifiedName()
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			typed, _, _ = strings.Cut("-"+letters, "=")
		}
		problem = fmt.Sprintf("%s has no flag %.60s", cmd.Name(), typed)
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return problem + ": choose from " + strings.Join(names, ", ")
}

// valueOf says what must follow a flag.
func valueOf(flag *pflag.Flag) string {
	switch flag.Value.Type() {
	case "int", "int64":
		return "a whole number in digits, such as 2"
	case "duration":
		return "a time with its unit, such as 300ms or 2s"
	case "bool":
		return "no value"
	}
	return "a value"
}
