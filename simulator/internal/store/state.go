// Package store is the simulated Redis, as a value: a command leads from one
// State to another, so a search can branch anywhere and remember every answer.
//
// miniredis runs the commands, and gopher-lua the scripts. What belongs to a connection (WATCH,
// subscriptions, blocked commands) is kept here, because miniredis holds that in
// goroutines, which can be neither copied nor ordered.
package store

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/token"
)

// State is all that Redis holds. It never changes, and equal states are one pointer.
type State struct {
	ID       uint32
	Keys     []Key     // by name
	Sessions []Session // blocked ones last, in the order in which they came
	scripts  []string  // hashes, sorted

	mentions []int // see Mentions
	after    map[transition]*State
}

// Key is a key with its contents.
type Key struct {
	Name, Type string
	Items      []string // a string, a list's or set's items, or pairs for a hash or a sorted set
	TTL        time.Duration
}

// KeySet is a set of keys, by their names with * in place of tokens.
type KeySet []string

// Has tells whether a key is in the set.
func (set KeySet) Has(name string) bool {
	_, name = Split(name)
	return slices.Contains(set, name) || slices.Contains(set, token.Pattern(name))
}

// Client names a connection.
type Client struct{ Process, Session int }

// Session is what Redis keeps for one connection.
type Session struct {
	Client
	Inbox []string // messages and replies on their way to the process

	watched            []string
	dirty              bool // a watched key has changed
	channels, patterns []string
	blocked            []string      // the blocking command
	blockedBy          int           // its Request.Caller
	timeout            time.Duration // 0 for none
}

func (s *Session) empty() bool {
	return len(s.Inbox)+len(s.watched)+len(s.channels)+len(s.patterns)+len(s.blocked) == 0
}

// Session returns what Redis keeps for a client, or nil.
func (s *State) Session(client Client) *Session {
	for i := range s.Sessions {
		if s.Sessions[i].Client == client {
			return &s.Sessions[i]
		}
	}
	return nil
}

// Empty tells whether Redis has nothing to lose.
func (s *State) Empty() bool { return len(s.Keys)+len(s.Sessions)+len(s.scripts) == 0 }

// Mentions lists the processes that the state knows of, in the order of first
// mention. It takes process n to be the maker of the tokens whose owner is n+1.
func (s *State) Mentions() []int {
	if s.mentions == nil {
		s.mentions = []int{}
		for _, k := range s.Keys {
			s.mentions = append(s.mentions, token.Makers(append([]string{k.Name}, k.Items...)...)...)
		}
		for _, c := range s.Sessions {
			s.mentions = append(s.mentions, c.Process)
		}
	}
	return s.mentions
}

// CanExpire tells whether one of some keys has a TTL.
func (s *State) CanExpire(keys KeySet) bool { return slices.ContainsFunc(s.Keys, keys.expirable) }

func (set KeySet) expirable(k Key) bool { return k.TTL > 0 && set.Has(k.Name) }

// NextEvent returns the time until one of some keys expires or a blocked command
// times out, or limit if that is sooner.
func (s *State) NextEvent(keys KeySet, limit time.Duration) time.Duration {
	for i := range s.Keys {
		if key := &s.Keys[i]; key.TTL < limit && keys.expirable(*key) {
			limit = min(limit, key.TTL)
		}
	}
	for i := range s.Sessions {
		if timeout := s.Sessions[i].timeout; timeout > 0 {
			limit = min(limit, timeout)
		}
	}
	return limit
}

// draft returns a copy to change. Slices inside keys and sessions stay shared:
// replace them, do not write into them.
func (s *State) draft() *State {
	return &State{Keys: slices.Clone(s.Keys), Sessions: slices.Clone(s.Sessions), scripts: s.scripts}
}

// Find returns the key with a name among keys that are sorted by name, or nil.
func Find(keys []Key, name string) *Key {
	if i, ok := findKey(keys, name); ok {
		return &keys[i]
	}
	return nil
}

func findKey(keys []Key, name string) (at int, found bool) {
	return slices.BinarySearchFunc(keys, name, func(k Key, name string) int { return cmp.Compare(k.Name, name) })
}

// intern turns a draft into the one State with its contents.
func (r *Redis) intern(s *State) *State {
	s.Sessions = slices.DeleteFunc(s.Sessions, func(s Session) bool { return s.empty() })
	slices.SortStableFunc(s.Sessions, func(a, b Session) int {
		if a.blocked != nil || b.blocked != nil {
			return min(len(a.blocked), 1) - min(len(b.blocked), 1)
		}
		return cmp.Or(a.Process-b.Process, a.Session-b.Session)
	})
	encoded := s.encode(r.scratch[:0])
	r.scratch = encoded
	if known, ok := r.states[string(encoded)]; ok {
		return known
	}
	s.ID = uint32(len(r.states))
	r.states[string(encoded)] = s
	r.bytes += 2*len(encoded) + 128*len(s.Keys) + 256*len(s.Sessions) + 256
	return s
}

func (s *State) encode(b []byte) []byte {
	numbers := func(values ...int) {
		for _, value := range values {
			b = binary.AppendVarint(b, int64(value))
		}
	}
	texts := func(lists ...[]string) {
		for _, list := range lists {
			numbers(len(list))
			for _, text := range list {
				numbers(len(text))
				b = append(b, text...)
			}
		}
	}
	numbers(len(s.Keys))
	for _, k := range s.Keys {
		texts([]string{k.Name, k.Type}, k.Items)
		numbers(int(k.TTL.Milliseconds()))
	}
	texts(s.scripts)
	for _, c := range s.Sessions {
		texts(c.Inbox, c.watched, c.channels, c.patterns, c.blocked)
		numbers(c.Process, c.Session, count(c.dirty), c.blockedBy, int(c.timeout.Milliseconds()))
	}
	return b
}
