// Package store is the simulated Redis, as a value: a command leads from one
// State to another, so a search can branch anywhere and remember every answer.
//
// miniredis runs the commands and scripts. What belongs to a connection (WATCH,
// subscriptions, blocked commands) is kept here, because miniredis holds that in
// goroutines, which can be neither copied nor ordered.
package store

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/token"
)

// State is all that Redis holds. It never changes, and equal states are one pointer.
// Worker number n made the tokens whose owner is n+1.
type State struct {
	ID       uint32
	Keys     []Key     // by name
	Sessions []Session // blocked ones last, in the order in which they came
	scripts  []string  // hashes, sorted

	mentions []int // workers, in the order of first mention
	after    map[transition]*State
}

// Key is a key with its contents.
type Key struct {
	Name, Type string
	Items      []string // a string, a list's or set's items, or pairs for a hash or a sorted set
	TTL        time.Duration
	Lock       bool
	Claim      judge.Claim
}

// Client names a connection. Worker is the first worker of its process.
type Client struct{ Worker, Session int }

// Session is what Redis keeps for one connection.
type Session struct {
	Client
	Inbox []string // messages and replies on their way to the process

	watched            []string
	dirty              bool // a watched key has changed
	channels, patterns []string
	blocked            []string      // the blocking command
	blockedBy          int           // the worker that sent it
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

// OwnedBy tells whether a lock key is a worker's.
func (s *State) OwnedBy(worker int) bool {
	return slices.ContainsFunc(s.Keys, func(k Key) bool { return k.Lock && k.Claim.Owner == worker })
}

// Mentions lists the workers that the state knows of, in the order of first mention.
func (s *State) Mentions() []int {
	if s.mentions == nil {
		s.mentions = s.findMentions()
	}
	return s.mentions
}

// CanExpire tells whether a lock key has a TTL.
func (s *State) CanExpire() bool { return slices.ContainsFunc(s.Keys, Key.expirable) }

func (k Key) expirable() bool { return k.Lock && k.TTL > 0 }

// NextEvent returns the time until a lock expires or a blocked command times
// out, or limit if that is sooner.
func (s *State) NextEvent(limit time.Duration) time.Duration {
	for i := range s.Keys {
		if key := &s.Keys[i]; key.expirable() {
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

// named lists the workers whose tokens the key holds.
func (k *Key) named() []int {
	var workers []int
	for _, t := range token.In(k.Items...) {
		if !slices.Contains(workers, t.Owner-1) {
			workers = append(workers, t.Owner-1)
		}
	}
	return workers
}

// draft returns a copy to change. Slices inside keys and sessions stay shared:
// replace them, do not write into them.
func (s *State) draft() *State {
	return &State{Keys: slices.Clone(s.Keys), Sessions: slices.Clone(s.Sessions), scripts: s.scripts}
}

// Key returns the key with a name, or nil.
func (s *State) Key(name string) *Key {
	if i, ok := findKey(s.Keys, name); ok {
		return &s.Keys[i]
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
		return cmp.Or(a.Worker-b.Worker, a.Session-b.Session)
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
		numbers(int(k.TTL.Milliseconds()), k.Claim.Owner, k.Claim.Writer, count(k.Claim.Taken))
	}
	texts(s.scripts)
	for _, c := range s.Sessions {
		texts(c.Inbox, c.watched, c.channels, c.patterns, c.blocked)
		numbers(c.Worker, c.Session, count(c.dirty), c.blockedBy, int(c.timeout.Milliseconds()))
	}
	return b
}

func (s *State) findMentions() []int {
	workers := []int{}
	for _, k := range s.Keys {
		workers = append(workers, k.Claim.Owner, k.Claim.Writer)
		for _, t := range token.In(append([]string{k.Name}, k.Items...)...) {
			workers = append(workers, t.Owner-1)
		}
	}
	for _, c := range s.Sessions {
		workers = append(workers, c.Worker)
	}
	return slices.DeleteFunc(workers, func(worker int) bool { return worker == judge.Nobody })
}
