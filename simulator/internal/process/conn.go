package process

import (
	"cmp"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/resp"
)

// conn is the gate. go-redis takes it for a connection to Redis; what it writes
// waits here until the simulator chooses to serve it. Gating at the connection,
// not in a hook, lets go-redis's own resends show.
type conn struct {
	instance *instance
	server   int
	wake     chan struct{}

	// Guarded by instance.mu.
	partial  string     // the start of a command
	multi    [][]string // a transaction being queued
	queue    []*sent
	unread   string
	resp3    bool
	polled   *polling // that gave the unread reply
	blocked  bool     // Redis has the last command but has not answered
	delayed  bool     // what it waits for is held up in the network
	session  int      // 0 while the world needs no name for it
	opener   int      // the caller that began the session
	broken   error
	deadline time.Time
}

// sent is a request as one instance wrote it, with real tokens.
type sent struct {
	conn        *conn
	call        *call
	caller      int
	cancellable bool
	guessedTTL  int
	pinned      bool
	at          time.Time
	commands    [][]string
	origin
}

var helloReply = "%2\r\n" + resp.Bulk("proto") + resp.Int(3) + resp.Bulk("version") + resp.Bulk("7.0.0")

// Write never blocks: go-redis holds a mutex over some writes.
func (c *conn) Write(data []byte) (int, error) {
	c.instance.mu.Lock()
	defer c.instance.mu.Unlock()
	if c.broken != nil {
		return 0, c.broken
	}
	c.partial += string(data)
	for {
		args, rest, ok := resp.CutCommand(c.partial)
		if !ok {
			return len(data), nil
		}
		c.partial = rest
		c.accept(args)
	}
}

// accept answers by itself what no other process can notice: the handshake,
// and the queueing of a transaction, which becomes one request at its EXEC.
func (c *conn) accept(args []string) {
	args[0] = strings.ToUpper(args[0])
	switch name := args[0]; {
	case name == "HELLO":
		c.resp3 = slices.Contains(args, "3")
		c.deliver(helloReply)
	case name == "CLIENT" && len(args) > 1 && strings.HasPrefix(strings.ToUpper(args[1]), "SET"): // its name or version
		c.deliver(resp.OK)
	case name == "MULTI":
		c.multi = [][]string{args}
		c.deliver(resp.OK)
	case c.multi == nil:
		c.send([][]string{args})
	case name == "EXEC" || name == "DISCARD":
		c.send(append(c.multi, args))
		c.multi = nil
	default:
		c.multi = append(c.multi, args)
		c.deliver("+QUEUED\r\n")
	}
}

func (c *conn) send(commands [][]string) {
	if p := c.instance.polling; p != nil && len(c.queue) == 0 {
		if reply, ok := p.answer(c.server, commands); ok {
			c.polled = p
			c.deliver(reply)
			return
		}
	}
	s := &sent{conn: c, call: c.instance.currentCall(), caller: c.instance.currentCaller(), at: time.Now(), commands: commands}
	if s.call != nil {
		s.call.sent = true
		s.origin, s.cancellable = s.call.origin, s.call.ctx.Done() != nil && len(c.queue) == 0 // a pipeline leaves as one
	} else {
		s.origin = currentOrigin()
	}
	// Between two calls, any other goroutine could have taken the connection from the pool.
	s.pinned = commands[0][0] == "WAIT" && (len(c.queue) > 0 || s.call == nil || !s.call.usedPool())
	c.queue = append(c.queue, s)
	signal(c.instance.changed)
}

func (c *conn) deliver(data string) {
	if !c.resp3 {
		data = resp.Downgrade(data)
	}
	c.unread += data
	signal(c.wake)
}

func (c *conn) Read(buf []byte) (int, error) {
	for {
		c.instance.mu.Lock()
		if p := c.polled; p != nil {
			lateness := p.lateness(c.deadline)
			c.polled = nil
			c.instance.mu.Unlock()
			time.Sleep(lateness)
			continue
		}
		n := copy(buf, c.unread)
		c.unread = c.unread[n:]
		broken, deadline := c.broken, c.deadline
		// Time passes at the gate only in a pause, and then the reply is there when the process wakes.
		timed := !deadline.IsZero() && (c.delayed || len(c.queue) == 0 && !c.blocked)
		c.instance.mu.Unlock()

		var timeout <-chan time.Time
		switch {
		case n > 0:
			return n, nil
		case broken != nil:
			return 0, broken
		case timed && !time.Now().Before(deadline):
			return 0, os.ErrDeadlineExceeded
		case timed:
			timeout = time.After(time.Until(deadline))
		}
		select {
		case <-c.wake:
		case <-timeout:
		}
	}
}

func (c *conn) Close() error {
	c.instance.mu.Lock()
	defer c.instance.mu.Unlock()
	if c.session != 0 || len(c.queue) > 0 {
		signal(c.instance.changed)
	}
	c.hangUp(io.EOF)
	return nil
}

func (c *conn) hangUp(why error) {
	c.broken, c.queue, c.session = cmp.Or(c.broken, why), nil, 0
	signal(c.wake)
}

func (c *conn) SetReadDeadline(deadline time.Time) error {
	c.instance.mu.Lock()
	defer c.instance.mu.Unlock()
	c.deadline = deadline
	return nil
}

func (c *conn) SetDeadline(deadline time.Time) error { return c.SetReadDeadline(deadline) }
func (c *conn) SetWriteDeadline(time.Time) error     { return nil }
func (c *conn) LocalAddr() net.Addr                  { return address }
func (c *conn) RemoteAddr() net.Addr                 { return address }

var address = &net.UnixAddr{Net: "unix", Name: "simulated"}

func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
