package live

import (
	"regexp"
	"slices"
	"strings"

	"example.com/locklab/simulator/internal/words"
)

// names translates between what Redis holds and what a timeline shows: no
// prefix, and for each random token the name of the worker that first sent it.
type names struct {
	prefix string
	tokens []token
}

type token struct {
	value, name string
	maker       int
}

var (
	randomWord = regexp.MustCompile(`[A-Za-z0-9+/=_-]{16,}`) // covers hex and both kinds of base64
	uuid       = regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	tokenName  = regexp.MustCompile(`\b[A-Z]\d*\b`)
)

// learn finds the new tokens in a request. What the script spells out is not random.
func (n *names) learn(commands [][]string, maker int, s script) {
	text := strings.ReplaceAll(words.Commands(commands), n.prefix, " ")
	found := slices.Concat(uuid.FindAllString(text, -1), randomWord.FindAllString(uuid.ReplaceAllString(text, " "), -1))
	for _, value := range found {
		isFence := strings.Trim(value, "0123456789") == ""
		if isFence || s.mentions(value) || slices.ContainsFunc(n.tokens, func(t token) bool { return t.value == value }) {
			continue
		}
		made := 1
		for _, t := range n.tokens {
			if t.maker == maker {
				made++
			}
		}
		n.tokens = append(n.tokens, token{value, words.Token(maker, made), maker})
	}
}

// makers lists the workers whose tokens the texts hold.
func (n *names) makers(texts []string) (workers []int) {
	for _, t := range n.tokens {
		holds := func(text string) bool { return strings.Contains(text, t.value) }
		if slices.ContainsFunc(texts, holds) && !slices.Contains(workers, t.maker) {
			workers = append(workers, t.maker)
		}
	}
	return workers
}

func (n *names) show(text string) string {
	text = strings.ReplaceAll(text, n.prefix, "")
	for _, t := range n.tokens {
		text = strings.ReplaceAll(text, t.value, t.name)
	}
	return words.Escape(text)
}

// real returns the real name of one of the script's keys.
func (n *names) real(key string) string {
	key = tokenName.ReplaceAllStringFunc(key, func(name string) string {
		if at := slices.IndexFunc(n.tokens, func(t token) bool { return t.name == name }); at >= 0 {
			return n.tokens[at].value
		}
		return name
	})
	return strings.ReplaceAll(key, prefixMark, n.prefix)
}
