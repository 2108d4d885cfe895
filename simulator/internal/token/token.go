// Package token replaces the random values that a lock makes, such as UUIDs,
// with stand-ins that are the same in every run.
package token

import (
	"iter"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Token is the Index-th random value that Owner made. Both count from 1.
type Token struct{ Owner, Index int }

// Everyone owns the values that each process makes alike, such as those of a counter.
const Everyone = 9999

// A stand-in is 15 digits, so that it serves where a lock expects a number, hex
// or base64, and is exact in Lua. Padding in front keeps the length of the real value.
const (
	width       = 15
	uuidPadding = "00000000-0000-4000-80"
	maxIndex    = 9999
)

// marker starts every stand-in. It is drawn anew for each program, so that no
// text of a lock can be one. Its first digits keep it apart from timestamps.
var marker = strconv.Itoa(7_900_000 + rand.IntN(100_000))

func (t Token) String() string { return string(t.appendTo(make([]byte, 0, width))) }

func (t Token) appendTo(b []byte) []byte {
	const leadingOne = 1e8 // keeps the zeros in front
	var digits [9]byte
	return append(append(b, marker...), strconv.AppendInt(digits[:0], int64(leadingOne+t.Owner*1e4+t.Index), 10)[1:]...)
}

// Parse reads the stand-in at the start of text.
func Parse(text string) (Token, bool) {
	if len(text) < width || !strings.HasPrefix(text, marker) {
		return Token{}, false
	}
	digits, err := strconv.ParseUint(text[len(marker):width], 10, 32)
	t := Token{Owner: int(digits / 10000), Index: int(digits % 10000)}
	return t, err == nil && t.Owner > 0 && t.Index > 0
}

// each yields the stand-ins in text, with the place where each begins.
func each(text string) iter.Seq2[int, Token] {
	return func(yield func(int, Token) bool) {
		for at := 0; len(text)-at >= width; at++ {
			skip := strings.Index(text[at:], marker)
			if at += skip; skip < 0 {
				return
			}
			if t, ok := Parse(text[at:]); ok {
				if !yield(at, t) {
					return
				}
				at += width - 1
			}
		}
	}
}

// Rename replaces each stand-in in text with another. The length stays, so it
// is safe on encoded replies.
func Rename(text string, rename func(Token) Token) string {
	renamed := make([]byte, 0, 128)
	for at, old := range each(text) {
		if t := rename(old); t != old {
			renamed = t.appendTo(append(renamed, text[len(renamed):at]...))
		}
	}
	if len(renamed) == 0 {
		return text
	}
	return string(append(renamed, text[len(renamed):]...))
}

// Renumber returns the renaming that gives maker n, counted from 0, the number number[n].
func Renumber(number []int) func(Token) Token {
	return func(t Token) Token {
		if t.Owner <= len(number) {
			t.Owner = number[t.Owner-1] + 1
		}
		return t
	}
}

// RenameAll is Rename on a copy of texts.
func RenameAll(texts []string, rename func(Token) Token) []string {
	renamed := make([]string, len(texts))
	for i, text := range texts {
		renamed[i] = Rename(text, rename)
	}
	return renamed
}

// In lists the tokens that texts mention.
func In(texts ...string) []Token {
	var found []Token
	for _, text := range texts {
		for _, t := range each(text) {
			found = append(found, t)
		}
	}
	return found
}

// Makers lists the owners of the tokens in texts, counting from 0, each once.
func Makers(texts ...string) (makers []int) {
	var listed big.Int // a set, since a queue can name a thousand
	for _, t := range In(texts...) {
		if t.Owner != Everyone && listed.Bit(t.Owner) == 0 {
			listed.SetBit(&listed, t.Owner, 1)
			makers = append(makers, t.Owner-1)
		}
	}
	return makers
}

// Pattern returns text with * in place of tokens.
func Pattern(text string) string { return Spell(text, func(Token) string { return "*" }) }

// Spell replaces each stand-in in text, padding included, with a name.
func Spell(text string, name func(Token) string) string {
	spelt, done := "", 0
	for at, t := range each(text) {
		spelt, done = spelt+withoutPadding(text[done:at])+name(t), at+width
	}
	return spelt + text[done:]
}

func withoutPadding(text string) string {
	const shortestPadding = "fffff" // fewer could be the end of a word
	if strings.HasSuffix(text, shortestPadding) {
		return strings.TrimRight(text, "f")
	}
	return strings.TrimSuffix(text, uuidPadding)
}
