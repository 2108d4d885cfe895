package process

import (
	"cmp"
	"errors"
	"io"
	"math/bits"
	"slices"
)

// errUnreachable is of no type that go-redis would retry.
var errUnreachable = errors.New("redis: the server cannot be reached")

// view shows an instance, and the commands that Redis could run next. Their order
// depends neither on which goroutine was quicker nor on the values of known tokens.
func (in *instance) view(compareArguments func(a, b string) int) (view View, waiting []*sent, failure error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	view = View{Callers: slices.Clone(in.callers), Servers: len(in.clients), Sessions: in.sessions(), Unsent: in.unsent}
	if in.polling != nil {
		view.answered = in.polling.answered
	}
	in.unsent, in.polling = nil, nil
	view.openers = make([]byte, bits.Len64(view.Sessions))
	for _, c := range in.conns {
		if len(c.queue) > 0 && !c.blocked && !c.delayed {
			waiting = append(waiting, c.queue[0])
		}
		if c.session != 0 {
			view.openers[c.session] = byte(c.opener)
		}
	}
	compareCommands := func(a, b []string) int { return slices.CompareFunc(a, b, compareArguments) }
	slices.SortFunc(waiting, func(a, b *sent) int {
		if order := cmp.Or(a.caller-b.caller, a.conn.server-b.conn.server, a.conn.session-b.conn.session, a.at.Compare(b.at)); order != 0 {
			return order
		}
		return slices.CompareFunc(a.commands, b.commands, compareCommands)
	})
	for _, s := range waiting {
		view.Requests = append(view.Requests, &Request{
			Caller: s.caller, Server: s.conn.server, Session: in.sessionFor(s.conn), Commands: s.commands, Source: s.source, Cancellable: s.cancellable, Pinned: s.pinned,
		})
	}
	return view, waiting, in.failure
}

func (in *instance) sessions() (open uint64) {
	for _, c := range in.conns {
		open |= 1 << c.session
	}
	return open &^ 1
}

// sessionFor returns the session that c has, or the one that it would get.
func (in *instance) sessionFor(c *conn) int {
	return cmp.Or(c.session, bits.TrailingZeros64(^(in.sessions() | in.spent | 1)))
}

func (in *instance) connOf(session int) *conn {
	return in.conns[slices.IndexFunc(in.conns, func(c *conn) bool { return c.session == session })]
}

// apply takes an input. If that is for a connection, target finds it.
func (in *instance) apply(input Input, target func() *conn) {
	switch input.Kind {
	case Arrive:
		in.beginTurn(input.Index)
	case Finish, Panic:
		in.endWork[input.Index] <- input.Kind
	case Cancel:
		in.cancel[input.Index]()
	default:
		in.mu.Lock()
		defer in.mu.Unlock()
		if c := target(); c.broken == nil {
			in.applyToConn(input, c)
		}
	}
}

func (in *instance) applyToConn(input Input, c *conn) {
	switch input.Kind {
	case Break:
		c.hangUp(io.EOF)
	case Fail:
		c.hangUp(errUnreachable)
	case Abort:
		if call := c.queue[0].call; call.ctx.Err() != nil {
			call.sent = false
			c.hangUp(call.ctx.Err())
		}
	case Delay, Ignore:
		if call := in.pass(input, c); call != nil {
			call.leaveGate()
		}
		if input.Kind == Ignore {
			c.session = 0
		}
		in.spent |= 1 << c.session
		c.delayed = true
		signal(c.wake)
	case Reply:
		if in.pass(input, c); !input.Keep {
			c.session = 0
		}
		c.blocked, c.delayed = input.Data == "", false
		c.deliver(input.Data)
	}
}

// pass takes the request that an input is for off the gate, and opens a session for it.
func (in *instance) pass(input Input, c *conn) *call {
	if input.OnSession {
		return nil
	}
	request := c.queue[0]
	if c.queue = c.queue[1:]; c.session == 0 {
		c.session, c.opener = in.sessionFor(c), request.caller
	}
	return request.call
}
