package store

import (
	"slices"
	"time"
)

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

	number int // see Redis.number
}

func (s *Session) empty() bool {
	return len(s.Inbox)+len(s.watched)+len(s.channels)+len(s.patterns)+len(s.blocked) == 0
}

// sessions are those of all connections. States share them until one is edited.
type sessions struct {
	byClient []*Session
	queue    []Client // the blocked ones, in the order in which they came

	number   int  // see Redis.number
	watching bool // some session may watch a key
}

func (all *sessions) find(client Client) (at int, found bool) {
	return slices.BinarySearchFunc(all.byClient, client, func(s *Session, c Client) int { return s.compare(c) })
}

func (c Client) compare(other Client) int {
	if c.Process != other.Process {
		return c.Process - other.Process
	}
	return c.Session - other.Session
}

// Session returns what Redis keeps for a client, or nil.
func (all *sessions) Session(client Client) *Session {
	if at, ok := all.find(client); ok {
		return all.byClient[at]
	}
	return nil
}

// SessionsOf returns the sessions of one process.
func (all *sessions) SessionsOf(process int) []*Session {
	first, _ := all.find(Client{Process: process})
	end := first
	for end < len(all.byClient) && all.byClient[end].Process == process {
		end++
	}
	return all.byClient[first:end]
}

// Clients lists those that have a session: blocked ones last, in the order in which they came.
func (all *sessions) Clients() (clients []Client) {
	for _, s := range all.byClient {
		if s.blocked == nil {
			clients = append(clients, s.Client)
		}
	}
	return append(clients, all.queue...)
}

// edit returns a draft's own copy of a session, which it makes if need be.
func (all *sessions) edit(client Client) *Session {
	if all.number != 0 {
		all.byClient, all.queue, all.number = slices.Clone(all.byClient), slices.Clone(all.queue), 0
	}
	at, ok := all.find(client)
	if !ok {
		all.byClient = slices.Insert(all.byClient, at, &Session{Client: client})
	} else if own := *all.byClient[at]; own.number != 0 {
		own.number, all.byClient[at] = 0, &own
	}
	return all.byClient[at]
}

// unblock ends a client's blocking command, if it has one, and returns its session to edit.
func (all *sessions) unblock(client Client) *Session {
	s := all.edit(client)
	s.blocked, s.blockedBy, s.timeout = nil, 0, 0
	all.queue = slices.DeleteFunc(all.queue, func(c Client) bool { return c == client })
	return s
}

// touch fails the transactions that watch a key.
func (all *sessions) touch(name string) {
	for i := 0; all.watching && i < len(all.byClient); i++ {
		if s := all.byClient[i]; slices.Contains(s.watched, name) {
			all.edit(s.Client).dirty = true
		}
	}
}

// tidy drops what edits have left empty.
func (all *sessions) tidy() {
	all.byClient = slices.DeleteFunc(all.byClient, (*Session).empty)
	all.watching = slices.ContainsFunc(all.byClient, func(s *Session) bool { return s.watched != nil })
}
