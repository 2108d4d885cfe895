package store

import (
	"cmp"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/resp"
	"example.com/locklab/simulator/internal/token"
)

// transition is a change of state that needs no command.
type transition struct {
	kind, a, b int // no padding, which would slow down hashing
}

// remember applies change to a draft of s, once for each transition.
func (r *Redis) remember(s *State, t transition, change func(draft *State)) *State {
	next, ok := s.after[t]
	if !ok {
		draft := s.draft()
		change(draft)
		next = r.intern(draft)
		if s.after == nil {
			s.after = map[transition]*State{}
		}
		s.after[t] = next
		r.bytes += 64
	}
	return next
}

// Pass moves the clock, forwards or back: keys expire, and blocked commands time out.
func (r *Redis) Pass(s *State, d time.Duration) *State {
	return r.remember(s, transition{kind: 't', a: int(d.Milliseconds())}, func(next *State) {
		next.remove(func(k Key) bool { return k.TTL > 0 && k.TTL <= d })
		for i := range next.Keys {
			if key := &next.Keys[i]; key.TTL > 0 {
				key.TTL -= d
			}
		}
		for _, client := range s.queue {
			if timeout := s.Session(client).timeout; timeout > max(d, 0) {
				next.edit(client).timeout -= d
			} else if timeout > 0 {
				next.unblock(client).Inbox = []string{resp.Null}
			}
		}
	})
}

// Expire removes those of some keys that have a TTL. The set must always be the same.
func (r *Redis) Expire(s *State, keys KeySet) *State {
	return r.remember(s, transition{kind: 'x'}, func(next *State) { next.remove(keys.expirable) })
}

// Replica returns what a replica of s holds: the keys, but no script and no session.
func (r *Redis) Replica(s *State) *State {
	return r.remember(s, transition{kind: 'k'}, func(next *State) { next.sessions, next.scripts = sessions{}, nil })
}

// Without removes one key.
func (r *Redis) Without(s *State, name string) *State {
	next := s.draft()
	next.remove(func(k Key) bool { return k.Name == name })
	return r.intern(next)
}

func (s *State) remove(expired func(Key) bool) {
	for _, key := range s.Keys {
		if expired(key) {
			s.touch(key.Name)
		}
	}
	s.Keys = slices.DeleteFunc(slices.Clone(s.Keys), expired)
}

// Disconnect forgets a client's session.
func (r *Redis) Disconnect(s *State, client Client) *State {
	return r.remember(s, transition{'d', client.Process, client.Session}, func(next *State) {
		*next.unblock(client) = Session{Client: client}
	})
}

// Delivered takes the first item out of a client's inbox.
func (r *Redis) Delivered(s *State, client Client) *State {
	return r.remember(s, transition{'i', client.Process, client.Session}, func(next *State) {
		session := next.edit(client)
		session.Inbox = session.Inbox[1:]
	})
}

// Renumbered returns the state in which each process p is called number[p], in
// its tokens too. It serves to compare states, for at most eight processes.
func (r *Redis) Renumbered(s *State, number []int) *State {
	if len(s.Mentions()) == 0 {
		return s
	}
	code := 0
	for _, n := range number {
		code = code*8 + n
	}
	return r.remember(s, transition{'r', code, len(number)}, func(next *State) {
		rename := token.Renumber(number)
		next.Keys, next.sessions = slices.Clone(s.Keys), sessions{}
		for i := range next.Keys {
			k := &next.Keys[i]
			k.Name, k.Items = token.Rename(k.Name, rename), sorted(k.Type, token.RenameAll(k.Items.All(), rename))
		}
		slices.SortFunc(next.Keys, func(a, b Key) int { return cmp.Compare(a.Name, b.Name) })
		for _, client := range s.Clients() {
			c := *s.Session(client)
			c.Process, c.number = number[c.Process], 0
			for _, texts := range []*[]string{&c.Inbox, &c.watched, &c.channels, &c.patterns, &c.blocked} {
				if *texts != nil {
					*texts = token.RenameAll(*texts, rename)
				}
			}
			if *next.edit(c.Client) = c; c.blocked != nil {
				next.queue = append(next.queue, c.Client)
			}
		}
	})
}
