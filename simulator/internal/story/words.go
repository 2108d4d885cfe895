package story

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/resp"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/token"
)

// spell names the n-th token that a worker made A, then A2, and escapes what a terminal cannot show.
func spell(text string) string {
	quoted := strconv.Quote(token.Spell(text, func(t token.Token) string {
		switch {
		case t.Owner == token.Everyone:
			return "#" + strconv.Itoa(t.Index)
		case t.Index == 1:
			return model.WorkerName(t.Owner - 1)
		}
		return model.WorkerName(t.Owner-1) + strconv.Itoa(t.Index)
	}))
	return unescapeQuotes.Replace(quoted[1 : len(quoted)-1])
}

var unescapeQuotes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

func value(key store.Key) string {
	if key.Type == "string" {
		return spell(strings.Join(key.Items.All(), " "))
	}
	return "[" + spell(strings.Join(key.Items.All(), " ")) + "]"
}

var commandOptions = []string{"nx", "xx", "px", "ex", "pxat", "exat", "get", "keepttl", "gt", "lt"}

// Commands shows a request, with each script by its name.
func Commands(p model.Profile, commands [][]string) string {
	var spelt []string
	for _, command := range commands {
		args := slices.Clone(command)
		switch {
		case store.RunsScript(args):
			args = []string{scriptCall(p, args)}
		case args[0] == "SCRIPT" && len(args) > 1:
			args = []string{"SCRIPT", strings.ToUpper(args[1])}
		case args[0] == "SET" || strings.Contains(args[0], "EXPIRE"):
			for i := 3; i < len(args); i++ {
				if slices.Contains(commandOptions, args[i]) {
					args[i] = strings.ToUpper(args[i])
				}
			}
		}
		spelt = append(spelt, strings.Join(args, " "))
	}
	return spell(strings.Join(spelt, "; "))
}

func reply(encoded string) string {
	if encoded == "" {
		return "(blocks)"
	}
	// miniredis appends a stack trace to a script's error.
	text, _, _ := strings.Cut(resp.Format(encoded), " stack traceback:")
	return spell(text)
}

func entered(sale monitor.Sale) string {
	text := fmt.Sprintf("starts work: reads stock %d", sale.Read)
	if sale.Fence.Given {
		text += fmt.Sprint(", fence ", sale.Fence.Number)
	}
	return text
}

func left(outcome monitor.Outcome, stock int) string {
	if outcome == monitor.Refused {
		return "ends work: the stock refuses its stale fence"
	}
	return fmt.Sprintf("ends work: writes stock %d", stock)
}

func errorText(e *observe.Event) string { return spell(strings.ReplaceAll(e.Text, "\n", "; ")) }

func withError(text, err string) string {
	if err == "" {
		return text
	}
	return text + ": " + err
}

func skewed(d time.Duration) string {
	if d < 0 {
		return fmt.Sprintf("clock is %v behind", -d)
	}
	return fmt.Sprintf("clock is %v ahead", d)
}

// Passing is the words for a time in which workers repeated some commands, and retried in ways that nobody counted.
func Passing(d time.Duration, repeats []string, uncounted bool) string {
	switch {
	case uncounted:
		return fmt.Sprintf("%v pass (whoever waits keeps retrying)", d)
	case repeats != nil:
		return fmt.Sprintf("%v pass (%s)", d, strings.Join(repeats, ", "))
	}
	return fmt.Sprintf("%v pass", d)
}

// WithExpiry adds to the words for passing time that the lock's TTL ran out in it.
func WithExpiry(text string, expired bool) string {
	if expired {
		return text + ": the TTL runs out"
	}
	return text
}
