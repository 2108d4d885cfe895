package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/world"
	"example.com/locklab/simulator/trace"
	"golang.org/x/text/width"
)

// Schedule is a run as a list of choices, written like v1-2w-A-B-slowA-t-B.
// docs/3-reference/schedules.md describes the format. People store these strings, so what
// a version's words mean must never change.
type Schedule struct {
	Setup
	RandomTTLs []int // the values that the search fixed them at
	Moves      []world.Move
}

const scheduleVersion = "v1"

// What follows the word of a move.
const (
	alone = 1 << iota
	withWorker
	withIndex
	withTime
	withServer
)

type spelling struct {
	word  string
	takes int
	fault trace.Fault
}

var spellings = [...]spelling{
	world.TakeStep:     {"", withWorker | withIndex, ""},
	world.Tick:         {"t", alone, ""},
	world.Skip:         {"wait", withTime, ""},
	world.Sleep:        {"sleep", withWorker | withTime, ""},
	world.Linger:       {"work", withWorker, ""},
	world.Sync:         {"sync", alone, ""},
	world.Crash:        {"crash", withWorker, trace.Crash},
	world.Slow:         {"slow", withWorker, trace.Slow},
	world.Expire:       {"expire", alone | withServer, trace.Expire},
	world.Pause:        {"pause", withWorker, trace.Pause},
	world.Panic:        {"panic", withWorker, trace.Panic},
	world.Cancel:       {"cancel", withWorker, trace.Cancel},
	world.Abort:        {"abort", withWorker | withIndex, trace.Cancel},
	world.Lose:         {"lose", withWorker | withIndex, trace.LostReply},
	world.Failover:     {"failover", alone | withServer, trace.Failover},
	world.Fail:         {"error", withWorker | withIndex, trace.Error},
	world.DelayRequest: {"delay", withWorker | withIndex, trace.Delay},
	world.DelayReply:   {"delayReply", withWorker | withIndex, trace.Delay},
	world.Ahead:        {"ahead", alone | withWorker, trace.Skew},
	world.Behind:       {"behind", alone | withWorker, trace.Skew},
	world.Down:         {"down", alone | withServer, trace.Down},
	PlayOn:             {"run", alone, ""},
}

// FaultOf returns the fault that a kind of move is, or "".
func FaultOf(kind world.Kind) trace.Fault { return spellings[kind].fault }

// KindsOf returns the moves by which some faults strike.
func KindsOf(faults ...trace.Fault) (set KindSet) {
	for kind, s := range spellings {
		if slices.Contains(faults, s.fault) {
			set |= 1 << kind
		}
	}
	if set.Has(world.Failover) {
		set |= 1 << world.Sync
	}
	return set
}

// WorkerName is A to Z, then W27 and so on.
func WorkerName(i int) string {
	if i >= 26 {
		return "W" + strconv.Itoa(i+1)
	}
	return string(rune('A' + i))
}

// Word spells a move.
func Word(m world.Move) string {
	word := spellings[m.Kind].word
	if m.Worker != observe.Nobody {
		word += WorkerName(int(m.Worker))
	}
	if m.Index > 0 {
		word += strconv.Itoa(int(m.Index) + 1)
	}
	if m.Milliseconds > 0 {
		word += strconv.Itoa(int(m.Milliseconds))
	}
	if m.Outcome > 0 {
		word += "-or" + strconv.Itoa(int(m.Outcome)+1)
	}
	return word
}

func (s Schedule) String() string {
	words := []string{scheduleVersion, strconv.Itoa(s.Workers) + "w"}
	addTime := func(needed bool, word string, d time.Duration) {
		if needed {
			words = append(words, word+strconv.FormatInt(d.Milliseconds(), 10))
		}
	}
	if s.Servers > 1 {
		words = append(words, strconv.Itoa(s.Servers)+"s")
	}
	if s.Shared {
		words = append(words, "shared")
	}
	if s.Warn {
		words = append(words, "warn")
	}
	if s.Turns > 1 {
		words = append(words, "turns"+strconv.Itoa(s.Turns))
	}
	addTime(s.TTL != DefaultTTL, "ttl", s.TTL)
	addTime(s.LongestFault > 0, "upto", s.LongestFault)
	addTime(s.Work > 0, "work", s.Work)
	addTime(s.Late > 0, "late"+WorkerName(s.Workers-s.Late), s.Arrival)
	for _, value := range s.RandomTTLs {
		words = append(words, "random"+strconv.Itoa(value))
	}
	for _, m := range s.Moves {
		words = append(words, Word(m))
	}
	return strings.Join(words, "-")
}

var (
	versionWord  = regexp.MustCompile(`^v\d+$`)
	workersWord  = regexp.MustCompile(`^(\d{1,9})w$`)
	numberWord   = regexp.MustCompile(`^(turns|random|ttl|upto|work|late)([a-z]?)(\d{1,9})$`)
	outcomeWord  = regexp.MustCompile(`^or([2-9]|[1-9]\d{1,3})$`)
	workerWord   = regexp.MustCompile(`^([a-z]*)([a-z])([1-9]\d{0,8})?$`)
	serversWord  = regexp.MustCompile(`^([1-9]\d{0,8})s$`)
	numberedWord = regexp.MustCompile(`^([a-z]+)([1-9]\d{0,8})$`)
)

// scheduleWords undoes what a chat, an editor or a keyboard does to a schedule: quotes, a full
// stop, other dashes or commas, a wrapped line, invisible or full-width characters, letter case.
func scheduleWords(text string) []string {
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, width.Fold.String(text))
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) || unicode.IsSymbol(r) })
	separates := func(r rune) bool { return unicode.Is(unicode.Dash, r) || r == ',' || r == '、' }
	if !strings.ContainsFunc(text, separates) {
		return strings.Fields(text)
	}
	return strings.FieldsFunc(strings.Join(strings.Fields(text), ""), separates)
}

// ParseSchedule reads a schedule as people paste it.
func ParseSchedule(text string) (Schedule, error) {
	const example = "a schedule looks like v1-2w-A-B-slowA-t"
	s, words := Schedule{Setup: Setup{TTL: DefaultTTL}}, scheduleWords(text)
	switch {
	case len(words) == 0:
		return s, errors.New("the schedule is empty; " + example)
	case !versionWord.MatchString(words[0]):
		return s, fmt.Errorf("the schedule starts with %.20q, not with its version; %s", words[0], example)
	case words[0] != scheduleVersion:
		return s, fmt.Errorf("the schedule has version %.20s, but this locklab reads only %s", words[0], scheduleVersion)
	case len(words) < 2 || !workersWord.MatchString(words[1]):
		return s, errors.New("the schedule lacks its number of workers after the version; " + example)
	}
	s.Workers, _ = strconv.Atoi(strings.TrimSuffix(words[1], "w"))
	words = s.readHeader(words[2:])
	if err := errors.Join(s.Check(), InRange("steps", len(words), 0, StepLimit)); err != nil {
		return s, fmt.Errorf("in a schedule, %w", err)
	}
	for _, word := range words {
		if match := outcomeWord.FindStringSubmatch(word); match != nil && len(s.Moves) > 0 {
			number, _ := strconv.Atoi(match[1])
			s.Moves[len(s.Moves)-1].Outcome = uint16(number - 1)
			continue
		}
		m, err := parseMove(word, s.Workers)
		if err != nil {
			return s, fmt.Errorf("step %d of the schedule, %.20q: %w", len(s.Moves)+1, word, err)
		}
		s.Moves = append(s.Moves, m)
	}
	return s, nil
}

// readHeader returns the words after those of the setup.
func (s *Schedule) readHeader(words []string) []string {
	for ; len(words) > 0; words = words[1:] {
		if parts := serversWord.FindStringSubmatch(words[0]); parts != nil {
			s.Servers, _ = strconv.Atoi(parts[1])
			continue
		}
		if flag := map[string]*bool{"shared": &s.Shared, "warn": &s.Warn}[words[0]]; flag != nil {
			*flag = true
			continue
		}
		parts := numberWord.FindStringSubmatch(words[0])
		if parts == nil || (parts[1] == "late") != (parts[2] != "") || parts[2] != "" && int(parts[2][0]-'a') >= s.Workers {
			break
		}
		number, _ := strconv.Atoi(parts[3])
		switch d := time.Duration(number) * time.Millisecond; parts[1] {
		case "turns":
			s.Turns = number
		case "random":
			s.RandomTTLs = append(s.RandomTTLs, number)
		case "ttl":
			s.TTL = d
		case "upto":
			s.LongestFault = d
		case "work":
			s.Work = d
		case "late":
			s.Late, s.Arrival = s.Workers-int(parts[2][0]-'a'), d
		}
	}
	return words
}

func parseMove(word string, workers int) (world.Move, error) {
	kindOf := func(word string, takes int) int {
		return slices.IndexFunc(spellings[:], func(s spelling) bool { return strings.EqualFold(s.word, word) && s.takes&takes != 0 })
	}
	if kind := kindOf(word, alone); kind >= 0 {
		return world.Move{Kind: world.Kind(kind), Worker: observe.Nobody}, nil
	}
	if parts := numberedWord.FindStringSubmatch(word); parts != nil {
		number, _ := strconv.Atoi(parts[2])
		if kind := kindOf(parts[1], withServer); kind >= 0 {
			return world.Move{Kind: world.Kind(kind), Worker: observe.Nobody, Index: uint8(number - 1)}, InRange("its server", number, 1, store.ServerLimit)
		}
		if kindOf(parts[1], withTime) == int(world.Skip) {
			return world.Move{Kind: world.Skip, Worker: observe.Nobody, Milliseconds: int32(number)}, nil
		}
	}
	parts := workerWord.FindStringSubmatch(word)
	if parts == nil || kindOf(parts[1], withWorker) < 0 {
		return world.Move{}, errors.New("not a step; steps look like A, t, run, crashA, slowA, pauseA and expire, and docs/3-reference/schedules.md has them all")
	}
	m := world.Move{Kind: world.Kind(kindOf(parts[1], withWorker)), Worker: int16(parts[2][0] - 'a')}
	switch number, _ := strconv.Atoi(parts[3]); {
	case int(m.Worker) >= workers:
		return m, fmt.Errorf("there is no worker %s; the last is %s", WorkerName(int(m.Worker)), WorkerName(workers-1))
	case spellings[m.Kind].takes&withTime != 0:
		m.Milliseconds = int32(number)
		return m, InRange("its milliseconds", number, 1, int(timeLimit.Milliseconds()))
	case number == 0:
	case spellings[m.Kind].takes&withIndex == 0:
		return m, fmt.Errorf("%s takes no number", parts[1])
	default:
		m.Index = uint8(number - 1)
		return m, InRange("its number", number, 1, 99)
	}
	return m, nil
}
