package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/locklab/simulator/live/redistarget"
	"github.com/spf13/cobra"
	"golang.org/x/text/width"
)

// A word is one argument of the command line.
type word struct {
	text     string
	verbatim bool // it holds a file's name or a Redis address, in which any character may matter
}

// tidy returns the arguments as the user meant them.
func tidy(root *cobra.Command, args []string) ([]string, error) {
	words := plainWords(args)
	if err := refuseOneDash(root, words); err != nil {
		return nil, err
	}
	words = rejoin(words)
	tidied := make([]string, len(words)) // given nil, cobra would read os.Args
	for i, w := range words {
		tidied[i] = w.text
	}
	return tidied, refuseStrayPassword(words)
}

// wideSpace is what a Chinese keyboard types for a space. A shell does not split at it.
const wideSpace = "\u3000"

// These marks are not full-width forms, so width.Fold leaves them.
var chineseMarks = strings.NewReplacer("、", ",", "。", ".", "——", "--")

func plain(text string) string { return chineseMarks.Replace(width.Fold.String(text)) }

func takesAnyText(flag string) bool {
	return slices.Contains([]string{"--redis", "--output", "-o"}, strings.ToLower(flag))
}

// flagWithValue matches the flag of --name=value or -ovalue, in either width.
var flagWithValue = regexp.MustCompile(`^([-－—]{2}\pL+[=＝]|[-－][oｏ])[^\x{3000}]`)

// plainWords drops stray spaces, and reads what a Chinese keyboard types as plain input.
func plainWords(args []string) (words []word) {
	for len(args) > 0 {
		arg := strings.TrimSpace(args[0])
		args = args[1:]
		flag := flagWithValue.FindStringSubmatch(arg)
		_, folder := onDisk(arg)
		var before word
		if len(words) > 0 {
			before = words[len(words)-1]
		}
		switch {
		case strings.EqualFold(before.text, "--redis") && plain(arg) == redistarget.Auto:
			words = append(words, word{text: redistarget.Auto})
		case !before.verbatim && takesAnyText(before.text), folder != "" && arg != plain(arg):
			words = append(words, word{arg, true})
		case flag != nil && takesAnyText(strings.TrimSuffix(plain(flag[1]), "=")):
			words = append(words, word{plain(flag[1]) + arg[len(flag[1]):], true})
		case strings.Contains(arg, wideSpace):
			args = slices.Concat(strings.FieldsFunc(arg, func(r rune) bool { return string(r) == wideSpace }), args)
		default:
			words = append(words, word{text: plain(arg)})
		}
	}
	return words
}

// refuseOneDash keeps -against from passing for a piece of a schedule, and -output for -o utput.
func refuseOneDash(root *cobra.Command, words []word) error {
	for _, w := range words {
		flag, _, _ := strings.Cut(w.text, "=")
		name, dashed := strings.CutPrefix(flag, "-")
		has := func(cmd *cobra.Command) bool { return cmd.Flag(name) != nil }
		if dashed && (name == "help" || slices.ContainsFunc(root.Commands(), has)) {
			return fmt.Errorf("%s needs two dashes: write -%[1]s", flag)
		}
	}
	return nil
}

var (
	number        = regexp.MustCompile(`^\d+$`)
	scheduleStart = regexp.MustCompile(`(?i)^v\d+-`)
	schedulePiece = regexp.MustCompile(`^-[[:alnum:]]`)
)

// rejoin puts together what the shell split at a space: "stage 4", "crash, slow",
// and a piece of a schedule that would pass for a flag.
func rejoin(words []word) (joined []word) {
	for _, w := range words {
		if last := len(joined) - 1; last >= 0 && !joined[last].verbatim && continues(joined[last].text, w.text) {
			joined[last].text += w.text
		} else {
			joined = append(joined, w)
		}
	}
	return joined
}

func continues(before, arg string) bool {
	_, notFaults := parseFaults(arg)
	return strings.EqualFold(before, "stage") && number.MatchString(arg) ||
		strings.HasSuffix(before, ",") && notFaults == nil ||
		scheduleStart.MatchString(before) && schedulePiece.MatchString(arg) && arg != "-h"
}

// refuseStrayPassword keeps a Redis address in the wrong place from the many errors that quote an argument.
func refuseStrayPassword(words []word) error {
	for i, w := range words {
		switch {
		case w.verbatim || !strings.Contains(w.text, "@") && !strings.Contains(w.text, "://"):
		case strings.HasPrefix(w.text, "-"):
			return fmt.Errorf("argument %d: a Redis address must follow --redis and a space", i+1)
		default:
			return fmt.Errorf("argument %d: a Redis address must follow --redis, and be in quotes if it has a space", i+1)
		}
	}
	return nil
}
