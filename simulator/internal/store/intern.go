package store

import (
	"encoding/binary"
	"time"
)

// intern turns a draft into the one State with its contents. A part that the draft shares with
// an earlier state stands in the encoding as its number, so only what has changed is read.
func (r *Redis) intern(s *State) *State {
	for _, key := range s.Keys {
		for _, p := range key.Items.pages {
			if p.number == 0 {
				p.number = r.number(r.scratch.texts(p.items...))
			}
		}
	}
	if s.number == 0 {
		s.tidy()
		for _, session := range s.byClient {
			if session.number == 0 {
				session.number = r.number(session.encode(r.scratch))
			}
		}
		s.number = r.number(s.sessions.encode(r.scratch))
	}
	encoded := s.encode(r.scratch)
	r.scratch = encoded[:0]
	if known, ok := r.states[string(encoded)]; ok {
		return known
	}
	s.ID = uint32(len(r.states))
	r.states[string(encoded)] = s
	r.bytes += 3*len(encoded) + 64*len(s.Keys) + 256
	return s
}

// number returns the same number for equal parts of states. It is never 0, which marks a draft's own.
func (r *Redis) number(part encoding) int {
	r.scratch = part[:0]
	number, ok := r.numbers[string(part)]
	if !ok {
		r.lastNumber++
		number, r.numbers[string(part)] = r.lastNumber, r.lastNumber
		r.bytes += 3*len(part) + 256
	}
	return number
}

func (s *State) encode(e encoding) encoding {
	e = e.ints(s.number, len(s.Keys))
	for _, k := range s.Keys {
		e = e.texts(k.Name, k.Type).time(k.TTL).ints(len(k.Items.pages))
		for _, p := range k.Items.pages {
			e = e.ints(p.number)
		}
	}
	return e.texts(s.scripts...)
}

func (all *sessions) encode(e encoding) encoding {
	e = e.ints(len(all.byClient))
	for _, s := range all.byClient {
		e = e.ints(s.number)
	}
	for _, c := range all.queue {
		e = e.ints(c.Process, c.Session)
	}
	return e
}

func (s *Session) encode(e encoding) encoding {
	e = e.texts(s.Inbox...).texts(s.watched...).texts(s.channels...).texts(s.patterns...).texts(s.blocked...)
	return e.ints(s.Process, s.Session, count(s.dirty), s.blockedBy).time(s.timeout)
}

// encoding is equal only for equal values.
type encoding []byte

func (e encoding) ints(values ...int) encoding {
	for _, value := range values {
		e = binary.AppendVarint(e, int64(value))
	}
	return e
}

func (e encoding) time(d time.Duration) encoding { return binary.AppendVarint(e, d.Milliseconds()) }

func (e encoding) texts(list ...string) encoding {
	e = e.ints(len(list))
	for _, text := range list {
		e = append(e.ints(len(text)), text...)
	}
	return e
}
