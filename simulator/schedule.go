package simulator

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// StepLimit is the most steps that a schedule may have.
const StepLimit = 10000

// schedule is a run as a list of choices, written like v1-2w-A-B-slowA-t-B.
// docs/schedules.md describes the format. People store these strings, so what
// a version's words mean must never change.
type schedule struct {
	workers int
	shared  bool
	ttl     time.Duration
	moves   []move
}

const scheduleVersion = "v1"

var moveWords = []string{
	step: "", tick: "t", playOn: "run", crash: "crash", slow: "slow", expire: "expire", pause: "pause",
	panicWork: "panic", cancel: "cancel", loseReply: "lose", failover: "failover",
}

func (k moveKind) hasWorker() bool { return k != tick && k != playOn && k != expire && k != failover }

func (m move) String() string {
	word := moveWords[m.kind]
	if m.kind.hasWorker() {
		word += workerName(int(m.worker))
	}
	if m.index > 0 {
		word += strconv.Itoa(int(m.index) + 1)
	}
	return word
}

func (s schedule) String() string {
	words := []string{scheduleVersion, strconv.Itoa(s.workers) + "w"}
	if s.shared {
		words = append(words, "shared")
	}
	if s.ttl != DefaultTTL {
		words = append(words, fmt.Sprintf("ttl%d", s.ttl.Milliseconds()))
	}
	for _, m := range s.moves {
		words = append(words, m.String())
	}
	return strings.Join(words, "-")
}

var (
	versionWord = regexp.MustCompile(`^v\d+$`)
	workersWord = regexp.MustCompile(`^(\d{1,9})w$`)
	ttlWord     = regexp.MustCompile(`^ttl(\d{1,9})$`)
	workerWord  = regexp.MustCompile(`^(crash|slow|pause|panic|cancel|lose|)([a-z])([1-9]\d?)?$`)
)

// scheduleWords undoes what a chat or an editor does to a schedule: quotes, a
// full stop, other dashes, a wrapped line, invisible characters, letter case.
func scheduleWords(text string) []string {
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) || unicode.IsSymbol(r) })
	isDash := func(r rune) bool { return unicode.Is(unicode.Dash, r) }
	if !strings.ContainsFunc(text, isDash) {
		return strings.Fields(text)
	}
	return strings.FieldsFunc(strings.Join(strings.Fields(text), ""), isDash)
}

func parseSchedule(text string) (schedule, error) {
	const example = "a schedule looks like v1-2w-A-B-slowA-t"
	s, words := schedule{ttl: DefaultTTL}, scheduleWords(text)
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
	s.workers, _ = strconv.Atoi(strings.TrimSuffix(words[1], "w"))
	words = words[2:]
	if len(words) > 0 && words[0] == "shared" {
		s.shared, words = true, words[1:]
	}
	if len(words) > 0 && ttlWord.MatchString(words[0]) {
		milliseconds, _ := strconv.Atoi(strings.TrimPrefix(words[0], "ttl"))
		s.ttl, words = time.Duration(milliseconds)*time.Millisecond, words[1:]
	}
	fewest := 1
	if s.shared {
		fewest = 2
	}
	if err := errors.Join(inRange("workers", s.workers, fewest, WorkerLimit), checkTTL(s.ttl), inRange("steps", len(words), 0, StepLimit)); err != nil {
		return s, fmt.Errorf("in a schedule, %w", err)
	}
	for n, word := range words {
		m, err := parseMove(word, s.workers)
		if err != nil {
			return s, fmt.Errorf("step %d of the schedule, %.20q: %w", n+1, word, err)
		}
		s.moves = append(s.moves, m)
	}
	return s, nil
}

func parseMove(word string, workers int) (move, error) {
	if kind := slices.Index(moveWords, word); kind >= 0 && !moveKind(kind).hasWorker() {
		return move{kind: moveKind(kind)}, nil
	}
	parts := workerWord.FindStringSubmatch(word)
	if parts == nil {
		return move{}, errors.New("not a step; steps look like A, t, run, crashA, slowA, pauseA, panicA, cancelA, loseA, expire and failover")
	}
	m := move{kind: moveKind(slices.Index(moveWords, parts[1])), worker: int16(parts[2][0] - 'a')}
	if int(m.worker) >= workers {
		return move{}, fmt.Errorf("there is no worker %s among %s", workerName(int(m.worker)), plural(workers, "worker"))
	}
	if parts[3] != "" {
		if m.kind != step && m.kind != loseReply {
			return move{}, fmt.Errorf("%s takes no number", parts[1])
		}
		number, _ := strconv.Atoi(parts[3])
		m.index = uint8(number - 1)
	}
	return m, nil
}
