package store

import (
	"fmt"
	"slices"
	"strings"

	"example.com/locklab/simulator/internal/resp"
	"example.com/locklab/simulator/internal/token"
	"github.com/alicebob/miniredis/v2/server"
)

// execution is one request on its way through Redis.
type execution struct {
	redis   *Redis
	request Request
	next    *State
	writes  []write // since the last save
	result  Result
	err     error
}

func (x *execution) run() {
	// A reply cannot overtake the messages ahead of it on the connection.
	var ahead string
	if s := x.next.Session(x.request.Client); s != nil && len(s.Inbox) > 0 {
		ahead = strings.Join(s.Inbox, "")
		x.session().Inbox = nil
	}

	x.load()
	if commands := x.request.Commands; len(commands) > 1 {
		x.result.Reply = ahead + x.transaction(commands)
	} else {
		x.result.Reply = ahead + x.command(commands[0], true)
	}
	x.save(x.request.Process, x.request.Caller)
	x.serveBlocked()
	x.result.CrossSlot = slices.ContainsFunc(x.request.Commands, RunsScript) && crossesSlots(x.request.Commands, x.result.Changes)
}

// session returns the session of the request, to edit.
func (x *execution) session() *Session { return x.next.edit(x.request.Client) }

func (x *execution) fail(err error) {
	if x.err == nil {
		x.err = err
	}
}

func (x *execution) load() { x.fail(x.redis.engine.load(x.next.Keys, x.request.Now)) }

func (x *execution) transaction(commands [][]string) string {
	var dirty bool
	if s := x.next.Session(x.request.Client); s != nil {
		dirty = s.dirty
		x.session().unwatch()
	}
	switch {
	case commands[len(commands)-1][0] == "DISCARD":
		return resp.OK
	case dirty:
		return resp.Null
	}
	var replies []string
	for _, args := range commands[1 : len(commands)-1] {
		replies = append(replies, x.command(args, false))
	}
	return resp.Array(replies...)
}

func (x *execution) command(args []string, mayBlock bool) string {
	if reply, ok := x.sessionCommand(args); ok {
		return reply
	}
	if reply, ok := x.scriptCommand(args); ok {
		return reply
	}
	return x.dataCommand(args, mayBlock)
}

func (x *execution) dataCommand(args []string, mayBlock bool) string {
	if timeout, ok := blockingTimeout(args); ok {
		reply := x.redis.engine.runWithoutBlocking(args)
		if reply == resp.Null && mayBlock {
			session := x.next.unblock(x.request.Client)
			session.blocked, session.blockedBy, session.timeout = args, x.request.Caller, timeout
			x.next.queue = append(x.next.queue, session.Client)
			return ""
		}
		return reply
	}
	if args[0] == "DELIFEQ" && len(args) == 3 { // Valkey's name for it
		args = []string{"DELEX", args[1], "IFEQ", args[2]}
	}
	reply := x.redis.engine.run(args...)
	if args[0] == "SET" && reply == resp.OK {
		x.next.touch(args[1]) // even with the value that it had
	}
	if strings.HasPrefix(reply, "-ERR unknown subcommand") {
		x.fail(lacks(strings.Join(args[:2], " ")))
	}
	return reply
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func lacks(feature string) error {
	return fmt.Errorf("the lock uses %s, which the simulated Redis (miniredis) lacks, so there is no verdict", feature)
}

// intercept sees every command that reaches miniredis, those of scripts too.
func (x *execution) intercept(peer *server.Peer, name string, args []string) (answered bool) {
	switch name {
	case "PUBLISH", "SPUBLISH":
		if len(args) == 2 {
			peer.WriteInt(x.publish(name, args[0], args[1]))
			return true
		}
	case "PUBSUB":
		if len(args) > 0 && strings.HasSuffix(strings.ToUpper(args[0]), "NUMSUB") {
			peer.WriteRaw(x.countSubscribers(args[1:]))
			return true
		}
		x.fail(lacks("PUBSUB " + strings.Join(args, " ")))
	case "CONFIG":
		x.fail(lacks("CONFIG " + strings.Join(args, " "))) // such as to turn keyspace notifications on
	case "FLUSHALL", "FLUSHDB":
		for _, key := range x.next.Keys {
			x.writes = append(x.writes, write{"DEL", []string{key.Name}})
		}
	case "TIME", "EXPIREAT", "PEXPIREAT", "EXPIRETIME", "PEXPIRETIME":
		x.result.ReadClock = true
	case "SELECT", "SWAPDB", "MOVE", "HEXPIRE", "HPEXPIRE", "HSETEX":
		x.fail(lacks(name)) // a State has one database, and no TTLs on fields
	}
	if commands := x.redis.engine.mini.Server(); !commands.IsReadOnlyCommand(name) {
		if x.writes = append(x.writes, write{name, args}); !commands.IsRegisteredCommand(name) {
			x.fail(lacks(name))
		}
	}
	x.checkOptions(name, args)
	return false
}

func (x *execution) checkOptions(name string, args []string) {
	for i := 1; i < len(args); i++ {
		isTTL := i == 1 && (strings.Contains(name, "EXPIRE") || strings.HasSuffix(name, "SETEX"))
		if (name == "SET" || name == "GETEX") && i > 1 {
			option := strings.ToUpper(args[i-1])
			isTTL = slices.Contains([]string{"EX", "PX", "EXAT", "PXAT"}, option)
			x.result.ReadClock = x.result.ReadClock || isTTL && strings.HasSuffix(option, "AT")
			if i > 2 && slices.Contains([]string{"IFEQ", "IFNE", "IFDEQ", "IFDNE"}, option) {
				x.fail(lacks(name + " " + option))
			}
		}
		if _, random := token.Parse(args[i]); random && isTTL {
			x.fail(fmt.Errorf("a token, or a number that is too random to fix, is the time in its %s; turn that jitter off in the test", name))
		}
	}
}
