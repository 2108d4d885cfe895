package store

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/resp"
	"example.com/locklab/simulator/internal/token"
)

// sessionCommand runs the commands that concern the connection itself.
func (x *execution) sessionCommand(args []string) (reply string, handled bool) {
	switch name := args[0]; name {
	case "WATCH":
		s := x.session()
		s.watched, x.next.watching = slices.Concat(s.watched, args[1:]), true
		return resp.OK, true
	case "WAIT": // the world decides which writes the replica has
		return resp.Int(max(1, atoi(args[min(1, len(args)-1)]))), true
	case "UNWATCH":
		x.session().unwatch()
		return resp.OK, true
	case "SUBSCRIBE", "SSUBSCRIBE", "PSUBSCRIBE":
		x.refuseNotifications(args[1:])
		return x.session().subscribe(strings.ToLower(name), args[1:]), true
	case "UNSUBSCRIBE", "SUNSUBSCRIBE", "PUNSUBSCRIBE":
		return x.session().unsubscribe(strings.ToLower(name), args[1:]), true
	}
	return "", false
}

// refuseNotifications keeps a lock from waiting for news that would never come.
func (x *execution) refuseNotifications(channels []string) {
	for _, channel := range channels {
		if strings.HasPrefix(channel, "__key") || strings.HasPrefix(channel, "__redis__") {
			x.fail(lacks("keyspace notifications (" + token.Pattern(channel) + ")"))
		}
	}
}

func (s *Session) unwatch() { s.watched, s.dirty = nil, false }

// listOf returns the subscriptions that a command is about.
func (s *Session) listOf(kind string) *[]string {
	if kind[0] == 'p' {
		return &s.patterns
	}
	return &s.channels
}

func (s *Session) subscribe(kind string, names []string) (reply string) {
	list := s.listOf(kind)
	for _, name := range names {
		if !slices.Contains(*list, name) {
			*list = append(slices.Clip(*list), name)
		}
		reply += s.confirm(kind, resp.Bulk(name))
	}
	return reply
}

func (s *Session) unsubscribe(kind string, names []string) (reply string) {
	list := s.listOf(kind)
	if len(names) == 0 {
		names = *list
	}
	if len(names) == 0 {
		return s.confirm(kind, resp.Null)
	}
	for _, name := range names {
		*list = slices.DeleteFunc(slices.Clone(*list), func(other string) bool { return other == name })
		reply += s.confirm(kind, resp.Bulk(name))
	}
	return reply
}

func (s *Session) confirm(kind, name string) string {
	return resp.Push(resp.Bulk(kind), name, resp.Int(len(s.channels)+len(s.patterns)))
}

func (x *execution) publish(command, channel, payload string) (receivers int) {
	kind := map[string]string{"PUBLISH": "message", "SPUBLISH": "smessage"}[command]
	for _, s := range x.next.byClient {
		post := func(header ...string) {
			s := x.next.edit(s.Client)
			s.Inbox = append(slices.Clip(s.Inbox), resp.Push(append(header, resp.Bulk(channel), resp.Bulk(payload))...))
			receivers++
		}
		if slices.Contains(s.channels, channel) {
			post(resp.Bulk(kind))
		}
		for _, pattern := range s.patterns {
			if matches(pattern, channel) {
				post(resp.Bulk("pmessage"), resp.Bulk(pattern))
			}
		}
	}
	return receivers
}

// matches is Redis's glob, in which a slash is not special. A malformed pattern matches nothing.
func matches(pattern, channel string) bool {
	hideSlashes := strings.NewReplacer("/", "\x00").Replace
	ok, _ := path.Match(hideSlashes(pattern), hideSlashes(channel))
	return ok
}

func (x *execution) countSubscribers(channels []string) string {
	var items []string
	for _, channel := range channels {
		subscribers := 0
		for _, s := range x.next.byClient {
			subscribers += count(slices.Contains(s.channels, channel))
		}
		items = append(items, resp.Bulk(channel), resp.Int(subscribers))
	}
	return resp.Array(items...)
}

// blockingTimeout returns how long a blocking command waits; 0 is for ever.
func blockingTimeout(args []string) (timeout time.Duration, blocks bool) {
	at := len(args) - 1
	switch args[0] {
	case "BLMPOP", "BZMPOP":
		at = min(at, 1)
	case "BLPOP", "BRPOP", "BRPOPLPUSH", "BLMOVE", "BZPOPMIN", "BZPOPMAX":
	default:
		return 0, false
	}
	seconds, _ := strconv.ParseFloat(args[at], 64) // miniredis refuses a malformed one
	if seconds > 0 {
		timeout = max(time.Millisecond, time.Duration(seconds*float64(time.Second)).Round(time.Millisecond))
	}
	return timeout, true
}

// serveBlocked answers the blocked commands that can go on now, first come, first served.
func (x *execution) serveBlocked() {
	for i := 0; x.result.Changes != nil && i < len(x.next.queue); i++ {
		s := x.next.Session(x.next.queue[i])
		if !slices.ContainsFunc(s.blocked[1:], func(arg string) bool { return Find(x.next.Keys, arg) != nil }) {
			continue
		}
		x.load()
		if reply := x.redis.engine.runWithoutBlocking(s.blocked); reply != resp.Null {
			x.save(s.Process, s.blockedBy)
			x.next.unblock(s.Client).Inbox = []string{reply}
			i = -1 // BLMOVE may have fed an earlier one
		}
	}
}

// atoi gives 0 for what is no number.
func atoi(text string) int {
	number, _ := strconv.Atoi(text)
	return number
}
