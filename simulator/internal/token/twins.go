package token

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Twins finds the random values of a process by comparing two copies of it
// that have had the same inputs: where their commands differ, they are random.
type Twins struct {
	*Shapes
	known []pair
	made  map[int]int // tokens so far, by owner
}

// Shapes remembers what each token looked like when it was first made. Its length
// may differ in the next run, and its stand-in must not.
type Shapes struct {
	standIns map[Token]string
	// These are set once a token turned out to come from a counter, or to be the process id.
	Counted, PID bool
}

type pair struct {
	real    [2]string
	standIn string
}

var (
	uuidPattern = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	wordPattern = regexp.MustCompile(`[A-Za-z0-9+/=_-]+`) // covers hex and both kinds of base64
)

// Merge returns the text that the twins wrote as a and b, with stand-ins where
// they differ. A token that is new belongs to owner.
func (t *Twins) Merge(a, b string, owner int) string {
	if a == b {
		return t.hidePID(a, owner)
	}
	if standIn, ok := t.lookUp(a, b); ok {
		return standIn
	}
	if inA, inB := t.locate(a, b); inA != nil && inB != nil {
		return t.Merge(a[:inA[0]], b[:inB[0]], owner) +
			t.standIn(a[inA[0]:inA[1]], b[inB[0]:inB[1]], owner) +
			t.Merge(a[inA[1]:], b[inB[1]:], owner)
	}
	if !utf8.ValidString(a+b) || wordPattern.ReplaceAllString(a, "w") != wordPattern.ReplaceAllString(b, "w") {
		return t.standIn(a, b, owner)
	}
	wordsB := wordPattern.FindAllString(b, -1)
	return wordPattern.ReplaceAllStringFunc(a, func(wordA string) string {
		wordB := wordsB[0]
		wordsB = wordsB[1:]
		n := fixedPrefix(wordA, wordB)
		return wordA[:n] + t.standIn(wordA[n:], wordB[n:], owner)
	})
}

// locate finds a known token, or else a UUID, inside both a and b.
func (t *Twins) locate(a, b string) (inA, inB []int) {
	const tooShortToSearchFor = 7
	for _, p := range t.known {
		i, j := strings.Index(a, p.real[0]), strings.Index(b, p.real[1])
		if i >= 0 && j >= 0 && len(p.real[0]) > tooShortToSearchFor {
			return []int{i, i + len(p.real[0])}, []int{j, j + len(p.real[1])}
		}
	}
	return uuidPattern.FindStringIndex(a), uuidPattern.FindStringIndex(b)
}

// fixedPrefix measures a label such as "worker-" in front of a random word. A
// label of under three characters could be the start of base64 by chance.
func fixedPrefix(a, b string) int {
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	if end := strings.LastIndexAny(a[:common], "-_/="); end >= 3 {
		return end + 1
	}
	return 0
}

func (t *Twins) standIn(a, b string, owner int) string {
	if a == b {
		return t.hidePID(a, owner)
	}
	return t.mint(a, b, owner)
}

var (
	pid        = strconv.Itoa(os.Getpid())
	pidPattern = regexp.MustCompile(`(^|[^0-9A-Za-z])` + pid + `([^0-9A-Za-z]|$)`)
)

// hidePID makes a token of the process id in a name such as host:1234:1, since
// all simulated processes have the same. A bare or a small number could be anything.
func (t *Twins) hidePID(text string, owner int) string {
	if len(pid) < 3 || text == pid || !strings.Contains(text, pid) || strings.ContainsAny(text, " \n") || !pidPattern.MatchString(text) {
		return text
	}
	t.PID = true
	return pidPattern.ReplaceAllString(text, "${1}"+t.mint(pid, pid, owner)+"${2}")
}

// Knows tells whether two values are the twins' copies of a token.
func (t *Twins) Knows(a, b string) bool {
	_, ok := t.lookUp(a, b)
	return ok
}

func (t *Twins) lookUp(a, b string) (standIn string, ok bool) {
	for _, p := range t.known {
		if p.real == [2]string{a, b} {
			return p.standIn, true
		}
	}
	return "", false
}

func (t *Twins) mint(a, b string, owner int) string {
	if standIn, ok := t.lookUp(a, b); ok {
		return standIn
	}
	if t.made == nil {
		t.made = map[int]int{}
	}
	t.made[owner] = t.made[owner]%maxIndex + 1
	made := Token{Owner: owner, Index: t.made[owner]}
	if _, ok := t.standIns[made]; !ok {
		t.remember(made, a, b)
	}
	t.known = append(t.known, pair{real: [2]string{a, b}, standIn: t.standIns[made]})
	return t.standIns[made]
}

func (s *Shapes) remember(made Token, a, b string) {
	if s.standIns == nil {
		s.standIns = map[Token]string{}
	}
	standIn := made
	// The twins share the package's variables. Real processes would each count from the start.
	if a != b && nearby(a, b) {
		standIn, s.Counted = Token{Owner: Everyone, Index: (made.Owner-1)*100 + made.Index}, true
	}
	s.standIns[made] = paddingFor(a) + standIn.String()
}

// nearby tells whether two values differ too little to be random.
func nearby(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	for _, base := range []int{10, 16, 36} {
		x, errX := strconv.ParseInt("0"+a, base, 64)
		y, errY := strconv.ParseInt("0"+b, base, 64)
		if errX == nil && errY == nil && max(x-y, y-x) < 1000 {
			return true
		}
	}
	return max(len(a), len(b)) <= 2
}

func paddingFor(value string) string {
	const longestInt64 = 19
	switch {
	case len(value) == len(uuidPadding)+width && uuidPattern.MatchString(value):
		return uuidPadding
	case len(value) > longestInt64:
		return strings.Repeat("f", len(value)-width)
	}
	return ""
}

// Match is for a process that runs without its twin. It tells whether text is what twins
// once merged into expected, and learns the real value of a stand-in that is new there.
func (t *Twins) Match(text, expected string) bool {
	if text == expected {
		return true
	}
	expected = t.Restore(expected, 0)
	for at := range each(expected) {
		before, after := withoutPadding(expected[:at]), expected[at+width:]
		value, starts := strings.CutPrefix(text, before)
		if value, ends := strings.CutSuffix(value, after); starts && ends && value != "" {
			t.known = append(t.known, pair{real: [2]string{value, value}, standIn: expected[len(before) : at+width]})
			return true
		}
	}
	return text == expected
}

// Restore gives one twin (0 or 1) its real values back in place of stand-ins.
func (t *Twins) Restore(text string, twin int) string {
	if !strings.Contains(text, marker) {
		return text
	}
	for _, p := range t.known {
		text = strings.ReplaceAll(text, p.standIn, p.real[twin])
	}
	return text
}

// Hide puts stand-ins in place of one twin's real values, in free text.
func (t *Twins) Hide(text string, twin int) string {
	for _, p := range t.known {
		text = strings.ReplaceAll(text, p.real[twin], p.standIn)
	}
	return text
}
