// Package resp reads and writes the little of Redis's wire protocol (RESP3)
// that the simulator has to touch.
package resp

import (
	"strconv"
	"strings"
)

// Replies that never vary.
const (
	OK   = "+OK\r\n"
	Null = "_\r\n"
)

// Bulk encodes a string.
func Bulk(s string) string { return "$" + strconv.Itoa(len(s)) + "\r\n" + s + "\r\n" }

// Int encodes a number.
func Int(n int) string { return ":" + strconv.Itoa(n) + "\r\n" }

// Status encodes a short answer such as OK.
func Status(s string) string { return "+" + oneLine.Replace(s) + "\r\n" }

// Error encodes an error, whose first word is its code.
func Error(s string) string { return "-" + oneLine.Replace(strings.TrimSpace(s)) + "\r\n" }

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

// Array encodes a list of encoded items.
func Array(items ...string) string { return "*" + join(items) }

// Push encodes a pub/sub notice of encoded items.
func Push(items ...string) string { return ">" + join(items) }

func join(items []string) string { return strconv.Itoa(len(items)) + "\r\n" + strings.Join(items, "") }

// Element is one line of the protocol. For a bulk string, Text is the string.
type Element struct {
	Kind byte
	Text string
}

// Next cuts the first element off data. It fails if that is not there whole.
func Next(data string) (e Element, rest string, ok bool) {
	line, rest, ok := strings.Cut(data, "\r\n")
	if !ok || line == "" {
		return Element{}, data, false
	}
	e = Element{line[0], line[1:]}
	if e.Kind != '$' {
		return e, rest, true
	}
	size, err := strconv.Atoi(e.Text)
	if err == nil && size < 0 {
		return Element{Kind: '_'}, rest, true
	}
	if err != nil || size > len(rest)-2 {
		return Element{}, data, false
	}
	return Element{'$', rest[:size]}, rest[size+2:], true
}

// CutCommand cuts the first command off data, if it has arrived whole.
func CutCommand(data string) (args []string, rest string, ok bool) {
	header, rest, ok := Next(data)
	count, err := strconv.Atoi(header.Text)
	if !ok || header.Kind != '*' || err != nil || count < 1 {
		return nil, data, false
	}
	for range count {
		var arg Element
		if arg, rest, ok = Next(rest); !ok {
			return nil, data, false
		}
		args = append(args, arg.Text)
	}
	return args, rest, true
}

// Command encodes a command.
func Command(args ...string) string {
	items := make([]string, len(args))
	for i, arg := range args {
		items[i] = Bulk(arg)
	}
	return Array(items...)
}

// Cut cuts the first reply or message off data, which holds only whole ones.
func Cut(data string) (first, rest string) {
	_, rest = format(data, 1)
	return data[:len(data)-len(rest)], rest
}

// Map rewrites every string and number in data.
func Map(data string, rewrite func(string) string) string {
	var out strings.Builder
	for {
		e, rest, ok := Next(data)
		if !ok {
			return out.String() + data
		}
		data = rest
		if e.Kind == '$' {
			out.WriteString(Bulk(rewrite(e.Text)))
		} else {
			out.WriteString(string([]byte{e.Kind}) + rewrite(e.Text) + "\r\n")
		}
	}
}

// Downgrade rewrites data for a client that speaks only RESP2.
func Downgrade(data string) string {
	var out strings.Builder
	for e, rest, ok := Next(data); ok; e, rest, ok = Next(rest) {
		switch size, _ := strconv.Atoi(e.Text); e.Kind {
		case '_':
			out.WriteString("$-1\r\n")
		case '$', ',':
			out.WriteString(Bulk(e.Text))
		case '%':
			out.WriteString("*" + strconv.Itoa(2*size) + "\r\n")
		case '>', '~':
			out.WriteString("*" + e.Text + "\r\n")
		default:
			out.WriteString(string([]byte{e.Kind}) + e.Text + "\r\n")
		}
	}
	return out.String()
}

// Format shows replies to a person: OK, 1, nil, [a b].
func Format(data string) string {
	items, _ := format(data, len(data))
	return strings.Join(items, " ")
}

func format(data string, count int) (items []string, rest string) {
	for range count {
		e, after, ok := Next(data)
		if !ok {
			break
		}
		data = after
		switch e.Kind {
		case '_':
			e.Text = "nil"
		case '*', '>', '~', '%':
			size, _ := strconv.Atoi(e.Text)
			if e.Kind == '%' {
				size *= 2
			}
			var nested []string
			nested, data = format(data, size)
			e.Text = "[" + strings.Join(nested, " ") + "]"
		}
		items = append(items, e.Text)
	}
	return items, data
}
