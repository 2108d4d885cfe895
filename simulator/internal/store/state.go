// Package store is the simulated Redis, as a value: a command leads from one
// State to another, so a search can branch anywhere and remember every answer.
//
// miniredis runs the commands, and gopher-lua the scripts. What belongs to a connection (WATCH,
// subscriptions, blocked commands) is kept here, because miniredis holds that in
// goroutines, which can be neither copied nor ordered.
package store

import (
	"cmp"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/token"
)

// State is all that Redis holds. It never changes, and equal states are one pointer.
type State struct {
	ID      uint32
	Keys    []Key    // by name
	scripts []string // hashes, sorted
	sessions

	mentions  []int // see Mentions
	reachable []int // see CanReach
	after     map[transition]*State
}

// Key is a key with its contents.
type Key struct {
	Name, Type string
	Items      Items
	TTL        time.Duration
}

// KeySet is a set of keys, by their names with * in place of tokens.
type KeySet []string

// Has tells whether a key is in the set.
func (set KeySet) Has(name string) bool {
	_, name = Split(name)
	return slices.Contains(set, name) || slices.Contains(set, token.Pattern(name))
}

// Empty tells whether Redis has nothing to lose.
func (s *State) Empty() bool { return len(s.Keys)+len(s.byClient)+len(s.scripts) == 0 }

// Mentions lists the processes that the state knows of, in the order of first
// mention. It takes process n to be the maker of the tokens whose owner is n+1.
func (s *State) Mentions() []int {
	if s.mentions == nil {
		s.mentions = []int{}
		for _, k := range s.Keys {
			s.mentions = append(s.mentions, token.Makers(append([]string{k.Name}, k.Items.All()...)...)...)
		}
		for _, client := range s.Clients() {
			c := s.Session(client)
			s.mentions = append(append(s.mentions, c.Process), token.Makers(slices.Concat(c.Inbox, c.watched, c.channels, c.patterns, c.blocked)...)...)
		}
	}
	return s.mentions
}

// CanReach tells whether a process has a message or a reply to come, a channel whose name
// can be guessed, or a token that others can read. It numbers processes as Mentions does.
func (s *State) CanReach(process int) bool {
	if s.reachable == nil {
		s.reachable = []int{}
		for _, k := range s.Keys {
			s.reachable = slices.Concat(s.reachable, token.Makers(k.Name), k.Items.Makers())
		}
		for _, c := range s.byClient {
			guessable := func(channel string) bool { return !slices.Contains(token.Makers(channel), c.Process) }
			if len(c.Inbox)+len(c.blocked)+len(c.patterns) > 0 || slices.ContainsFunc(c.channels, guessable) {
				s.reachable = append(append(s.reachable, c.Process), token.Makers(c.Inbox...)...)
			}
		}
	}
	return slices.Contains(s.reachable, process)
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
	for _, client := range s.queue {
		if timeout := s.Session(client).timeout; timeout > 0 {
			limit = min(limit, timeout)
		}
	}
	return limit
}

// draft returns a copy to change. All that it points to stays shared: replace that, do not write into it.
func (s *State) draft() *State { return &State{Keys: s.Keys, scripts: s.scripts, sessions: s.sessions} }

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
