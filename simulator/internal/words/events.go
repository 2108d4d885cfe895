// Package words holds the sentences of a timeline, so that a simulated run and
// a live one read the same.
package words

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/resp"
)

// Texts that never vary.
const (
	Blocks    = "(blocks)"
	ReplyLost = "the reply is lost"
	NobodyIn  = "nobody gets in"
)

// Worker is A to Z, then W27 and so on.
func Worker(i int) string {
	if i >= 26 {
		return "W" + strconv.Itoa(i+1)
	}
	return string(rune('A' + i))
}

// Token names the n-th token that a worker made: A, then A2.
func Token(worker, n int) string {
	if n == 1 {
		return Worker(worker)
	}
	return Worker(worker) + strconv.Itoa(n)
}

// Escape escapes what a terminal cannot show.
func Escape(text string) string {
	quoted := strconv.Quote(text)
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1 : len(quoted)-1])
}

// Value shows the contents of a key of a Redis type.
func Value(redisType string, items []string) string {
	if redisType == "string" {
		return strings.Join(items, " ")
	}
	return "[" + strings.Join(items, " ") + "]"
}

var commandOptions = []string{"nx", "xx", "px", "ex", "pxat", "exat", "get", "keepttl", "gt", "lt"}

// Commands shows a request, without the text of its scripts.
func Commands(commands [][]string) string {
	var spelt []string
	for _, command := range commands {
		args := slices.Clone(command)
		switch {
		case strings.HasPrefix(args[0], "EVAL") && len(args) > 2:
			args = append([]string{"EVAL", "script"}, args[3:]...)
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
	return strings.Join(spelt, "; ")
}

// Reply shows an encoded reply.
func Reply(encoded string) string {
	if encoded == "" {
		return Blocks
	}
	// miniredis appends a stack trace to a script's error.
	reply, _, _ := strings.Cut(resp.Format(encoded), " stack traceback:")
	return reply
}

// Message tells of an encoded message that a worker got, or lost.
func Message(encoded string, lost bool) string {
	if lost {
		return "misses " + resp.Format(encoded)
	}
	return "receives " + resp.Format(encoded)
}

// Entered tells of the start of the work.
func Entered(sale judge.Sale) string {
	text := fmt.Sprintf("starts work: reads stock %d", sale.Read)
	if sale.Fenced {
		fence := strconv.FormatInt(sale.Fence, 10)
		if len(fence) > 12 { // made from a clock: only the end differs
			fence = "..." + fence[len(fence)-7:]
		}
		text += ", fence " + fence
	}
	return text
}

// Left tells of the end of the work.
func Left(outcome judge.Outcome, stock int) string {
	if outcome == judge.Refused {
		return "ends work: the stock refuses its stale fence"
	}
	return fmt.Sprintf("ends work: writes stock %d", stock)
}

// Returned tells of a call that returned, with the text of its error if it had one.
func Returned(err string) string { return withError("returns", err) }

// GaveUp tells of a call that returned without the work, and will be made again.
func GaveUp(err string) string { return withError("gives up for now", err) }

func withError(text, err string) string {
	if err == "" {
		return text
	}
	return text + ": " + strings.ReplaceAll(err, "\n", "; ")
}

// Passed tells of time passing.
func Passed(d time.Duration, lockExpired bool) string {
	if lockExpired {
		return d.String() + " pass: the TTL runs out"
	}
	return d.String() + " pass"
}

// PassedInVain stands for the rest of a wait that never ended.
func PassedInVain(d time.Duration) string { return fmt.Sprintf("%v more pass: %s", d, NobodyIn) }
