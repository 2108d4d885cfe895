package process

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/token"
	"example.com/locklab/simulator/trace"
)

// Nothing can seed Go's random numbers, so a random sleep differs in each run. The
// world then says how long it lasted, from the range that the runs showed, and the
// process wakes when its own clock says so. A random TTL is replaced in the request.

// samplesOfRange come within about 4% of each end of an even range.
const samplesOfRange = 24

// span is the range of a random sleep.
type span struct{ shortest, longest time.Duration }

func (s span) random() bool { return s.shortest != s.longest }

func (s span) covers(other span) bool {
	slack := (s.longest - s.shortest) / 8
	return s.shortest-slack <= other.shortest && other.longest <= s.longest+slack
}

// spanOf returns the narrowest known range that has some sleeps, so that states merge, or else theirs.
func (r *Runner) spanOf(s *sample) (_ span, known bool) {
	seen := span{slices.Min(s.slept), slices.Max(s.slept)}
	best := seen
	for _, other := range r.spans[s.first.active().String()] {
		if other.covers(seen) && (!known || other.longest-other.shortest < best.longest-best.shortest) {
			best, known = other, true
		}
	}
	if !seen.random() {
		return seen, known
	}
	return best, known
}

// runsToTime tells how often a sleep must be run to know how long it can last.
func (r *Runner) runsToTime(s *sample) int {
	if s.first == nil {
		return 1
	}
	switch span, known := r.spanOf(s); {
	case span.random() && known:
		return 1
	case span.random():
		return samplesOfRange / 2
	case r.fixedSleeps[span.longest] >= steadyAfter && !known:
		return 1
	case known: // the twins may have drawn the same
		return 3
	}
	return 2
}

// Undecided tells whether a process is in a random sleep, and nobody has yet said how
// long that lasts. Idle must have been called. Very short times are left out: they make long runs.
func (s *State) Undecided() (shortest, longest time.Duration, undecided bool) {
	return max(s.sleep.shortest, s.sleep.longest/3).Truncate(time.Millisecond), s.sleep.longest, s.sleep.random() && !s.decided
}

// Decide returns the state in which a random sleep lasts d.
func (r *Runner) Decide(s *State, d time.Duration) *State {
	key := Input{Kind: wake, Index: int(d.Milliseconds())}
	if s.edge(key) == nil {
		child := r.newState(s.Config, s, waitFor(0), s.View, s.signature)
		child.sleep, child.decided, child.idle, child.woken, child.Unsent = s.sleep, true, d, s.woken, nil
		s.edges = append(s.edges, edge{input: key, outcomes: []*State{child}})
	}
	return s.edge(key).outcomes[0]
}

// ErrNumber asks for a fresh start, now that Numbers knows more.
var ErrNumber = errors.New("the code sends a small random number")

// A scenario's random number is an amount, not a token, if it has fewer digits.
const digitsOfAToken = 8

// RandomNumberAt reports a number that can be neither fixed nor given a stand-in.
func RandomNumberAt(line trace.Source) error {
	return fmt.Errorf("the number that is sent at %v differs from run to run, and is no TTL and too short for a token. "+
		"Give each worker a fixed one, and keep no counter in a Go variable", line)
}

// Numbers tells random TTLs from small random tokens, and fixes each TTL at the shortest seen.
type Numbers struct {
	// Preferred are the values that an earlier search fixed. The nearest is taken.
	Preferred []int
	sites     map[site]*number
}

// site is an argument of the command that a line sends.
type site struct {
	source   trace.Source
	command  string
	argument int
}

type number struct {
	seen []int
	ttl  int // 0 for a token, or until enough have been seen
}

// Fixed lists the values that random TTLs are fixed at.
func (n *Numbers) Fixed() (values []int) {
	for _, number := range n.sites {
		if number.ttl > 0 {
			values = append(values, number.ttl)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func (n *Numbers) sampling() bool {
	for _, number := range n.sites {
		if len(number.seen) < samplesOfRange {
			return true
		}
	}
	return false
}

// settle returns the twins' copies of a command with one value for each random TTL.
func (n *Numbers) settle(request *sent, a, b []string, tokens *token.Twins) (_, _ []string, err error) {
	const digitsOfTwoHours = 7 // in milliseconds
	isScript := strings.HasPrefix(a[0], "EVAL")
	for i := 2; i < len(a); i++ {
		isTTL := holdsTTL(a, i)
		if !isNumber(a[i]) || !isNumber(b[i]) || !isTTL && (!isScript || len(a[i]) > digitsOfTwoHours || tokens.Knows(a[i], b[i])) {
			continue
		}
		if len(n.sites) == 0 && a[i] == b[i] {
			continue
		}
		at := site{request.source, strings.TrimSuffix(a[0], "SHA"), i}
		if n.sites[at] == nil && a[i] == b[i] {
			continue
		}
		a, b = slices.Clone(a), slices.Clone(b)
		if ttl, err := n.fix(at, isTTL, numberAt(a, i), numberAt(b, i)); err != nil {
			return nil, nil, err
		} else if ttl > 0 {
			if a[i], b[i] = strconv.Itoa(ttl), strconv.Itoa(ttl); isScript {
				request.guessedTTL = ttl
			}
		}
	}
	return a, b, nil
}

// explain tells whether two runs differ in a number that twins have always drawn alike, as they may if it has few values.
func (n *Numbers) explain(a, b *View) bool {
	if !a.sameShape(b) {
		return false
	}
	for i, request := range a.Requests {
		for j, command := range request.Commands {
			if _, _, err := n.settle(&sent{origin: origin{source: request.Source}}, command, b.Requests[i].Commands[j], &token.Twins{}); err != nil {
				return true
			}
		}
	}
	return false
}

func (n *Numbers) fix(at site, isTTL bool, values ...int) (ttl int, err error) {
	if n.sites == nil {
		n.sites = map[site]*number{}
	}
	if n.sites[at] == nil {
		n.sites[at] = &number{}
	}
	known := n.sites[at]
	if len(known.seen) >= samplesOfRange {
		return known.ttl, nil
	}
	known.seen = append(known.seen, values...)
	// In a script it may be a token: a counter only rises, and a random one spreads widely.
	least := max(1, slices.Min(known.seen))
	if len(known.seen) >= samplesOfRange && (isTTL || !slices.IsSorted(known.seen) && slices.Max(known.seen) < 4*least) {
		if known.ttl = least; n.Preferred != nil {
			known.ttl = slices.MinFunc(n.Preferred, func(a, b int) int { return max(a-least, least-a) - max(b-least, least-b) })
		}
	}
	return 0, ErrNumber
}

// holdsTTL tells whether argument i of a command is a time to live.
func holdsTTL(args []string, i int) bool {
	if args[0] == "SET" || args[0] == "GETEX" {
		return i > 2 && isTTLOption(args[i-1])
	}
	return i == 2 && (strings.HasSuffix(args[0], "EXPIRE") || strings.HasSuffix(args[0], "SETEX"))
}

func isTTLOption(arg string) bool {
	return strings.EqualFold(arg, "ex") || strings.EqualFold(arg, "px")
}

// numberAt first turns EX into PX: go-redis chooses between them by the value.
func numberAt(args []string, i int) int {
	value, _ := strconv.Atoi(args[i])
	if strings.EqualFold(args[i-1], "ex") {
		value *= 1000
	}
	if isTTLOption(args[i-1]) {
		args[i-1] = "px"
	}
	return value
}

func isNumber(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// isDeadline tells whether an argument is a time near now. Nanoseconds that are past serve as a token.
func isDeadline(arg string, now time.Time) bool {
	value, err := strconv.ParseInt(arg, 10, 64)
	near := func(t time.Time) bool { return t.Sub(now).Abs() < 24*time.Hour }
	inNanoseconds := time.Unix(0, value)
	return err == nil && (near(time.Unix(value, 0)) || near(time.UnixMilli(value)) || near(time.UnixMicro(value)) || near(inNanoseconds) && inNanoseconds.After(now))
}
