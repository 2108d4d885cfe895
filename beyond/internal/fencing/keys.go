package fencing

import (
	"strconv"
	"strings"
	"sync"
)

// Keys are what a lock keeps beside its own key, which is its name.
type Keys struct{ Counter, Receipts, Line, Places string }

// keysOf puts them into the lock's Cluster slot, because a script may
// not leave its slot. The lock "stock" has the counter "{stock}:fence".
func keysOf(name string) Keys {
	tag := tagFor(name)
	prefix := "{" + tag + "}:"
	if tag != name { // other names have this tag too
		prefix += name + ":"
	}
	return Keys{prefix + "fence", prefix + "receipts", prefix + "line", prefix + "places"}
}

// ownerOf returns the lock that keeps its own data in the key, if there is one.
func ownerOf(key string) (name string, ok bool) {
	tag, rest, _ := strings.Cut(strings.TrimPrefix(key, "{"), "}:")
	if rest == "" {
		return "", false
	}
	if last := strings.LastIndexByte(rest, ':'); last >= 0 {
		name = rest[:last]
	} else {
		name = tag
	}
	k := keysOf(name)
	return name, key == k.Counter || key == k.Receipts || key == k.Line || key == k.Places
}

// tagFor returns a hash tag with the slot of name. A key's slot comes from its
// tag, the text in its first {braces}. If that is empty, it comes from all of the key.
func tagFor(name string) string {
	_, afterBrace, _ := strings.Cut(name, "{")
	if tag, _, closed := strings.Cut(afterBrace, "}"); closed && tag != "" {
		return tag
	}
	if name != "" && !strings.Contains(name, "}") {
		return name
	}
	return numberTags()[slotOf(name)] // a name such as "a{}b" cannot stand in braces
}

const slots = 16384

// numberTags has a tag for each slot.
var numberTags = sync.OnceValue(func() map[uint16]string {
	tags := map[uint16]string{}
	for n := 0; len(tags) < slots; n++ {
		tags[slotOf(strconv.Itoa(n))] = strconv.Itoa(n)
	}
	return tags
})

// slotOf is the Cluster's hash, CRC-16/XMODEM, which go-redis does not export.
func slotOf(text string) (crc uint16) {
	for _, b := range []byte(text) {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return crc % slots
}
