// Package token replaces the random values that a lock makes, such as UUIDs,
// with stand-ins that are the same in every run.
package token

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Token is the Index-th random value that Owner made. Both count from 1.
type Token struct{ Owner, Index int }

// A stand-in is all digits, so that it serves where a lock expects a number,
// hex or base64. Padding in front keeps the length and shape of the real value.
const (
	marker      = "797"
	width       = len(marker) + 8
	uuidPadding = "00000000-0000-4000-8000-0"
	maxIndex    = 9999
)

func (t Token) String() string { return fmt.Sprintf("%s%04d%04d", marker, t.Owner, t.Index) }

// Parse reads the stand-in at the start of text.
func Parse(text string) (Token, bool) {
	if len(text) < width || !strings.HasPrefix(text, marker) {
		return Token{}, false
	}
	digits, err := strconv.ParseUint(text[len(marker):width], 10, 32)
	t := Token{Owner: int(digits / 10000), Index: int(digits % 10000)}
	return t, err == nil && t.Owner > 0 && t.Index > 0
}

// Rename replaces each stand-in in text with another. The length stays, so it
// is safe on encoded replies.
func Rename(text string, rename func(Token) Token) string {
	var renamed []byte
	for at := 0; ; {
		skip := strings.Index(text[at:], marker)
		if skip < 0 {
			break
		}
		at += skip
		old, ok := Parse(text[at:])
		if !ok {
			at++
			continue
		}
		if t := rename(old); t != old {
			if renamed == nil {
				renamed = []byte(text)
			}
			copy(renamed[at:], t.String())
		}
		at += width
	}
	if renamed == nil {
		return text
	}
	return string(renamed)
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
		Rename(text, func(t Token) Token {
			found = append(found, t)
			return t
		})
	}
	return found
}

var padded = regexp.MustCompile(`(?:` + uuidPadding + `|f{9,})?` + marker + `\d{8}`)

// Spell replaces each stand-in in text, padding included, with a name.
func Spell(text string, name func(Token) string) string {
	if !strings.Contains(text, marker) {
		return text
	}
	return padded.ReplaceAllStringFunc(text, func(match string) string {
		if t, ok := Parse(match[len(match)-width:]); ok {
			return name(t)
		}
		return match
	})
}
