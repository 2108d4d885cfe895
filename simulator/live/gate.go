package live

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/words"
)

// requests lists what a worker has waiting at the gate.
func (r *run) requests(i int) []process.Request {
	w := r.workers[i]
	return slices.DeleteFunc(slices.Clone(w.child.view.Requests), func(q process.Request) bool { return q.Caller != w.caller })
}

// takeTurn passes on the command that the script calls for: the one from the same line of Go.
func (r *run) takeTurn(ctx context.Context, i int, e simulator.Event) error {
	scripted := func(q process.Request) bool { return simulator.Source(q.Source) == e.Source }
	if err := r.await(ctx, i, func() bool { return slices.ContainsFunc(r.requests(i), scripted) }); err != nil {
		return err
	}
	at := slices.IndexFunc(r.requests(i), scripted)
	if at < 0 {
		// The worker has left the script. It gets its turn all the same, unless
		// it has only skipped this command, and its next has a turn of its own.
		at = slices.IndexFunc(r.requests(i), func(q process.Request) bool { return !r.isNext(e.Worker, q) })
	}
	if at < 0 || !r.workers[i].child.runs() {
		return nil
	}
	return r.relay(ctx, i, r.requests(i)[at], eventAt(r.script.Events, r.cue+1).Text == words.ReplyLost)
}

func (r *run) isNext(worker string, q process.Request) bool {
	later := r.script.Events[r.cue+1:]
	at := slices.IndexFunc(later, func(e simulator.Event) bool { return e.Kind == simulator.EventCommand && e.Worker == worker })
	return at >= 0 && later[at].Source == simulator.Source(q.Source)
}

// withdrawEarlyRetry lets a cancelled waiter return. The pause between two tries
// is not stretched, so it may wait for a reply where the script has it asleep.
// Redis never saw that command.
func (r *run) withdrawEarlyRetry(ctx context.Context, i int) error {
	w, requests := r.workers[i], r.requests(i)
	if w.phase != waiting || !w.cancelled || len(requests) == 0 {
		return nil
	}
	return r.give(ctx, w.child, process.Input{Kind: process.Drop, Index: requests[0].Session})
}

// sendScriptsAsText makes go-redis put a script's text at the gate in place of
// its hash. Once cancelled it would not, and the run would depend on the server's cache.
func (r *run) sendScriptsAsText(ctx context.Context, i int) error {
	for _, q := range r.requests(i) {
		if q.Commands[0][0] != "EVALSHA" || !r.workers[i].child.runs() {
			continue
		}
		if err := r.workers[i].child.give(ctx, process.Input{Kind: process.Reply, Index: q.Session, Data: store.NoScript}); err != nil {
			return err
		}
	}
	return nil
}

// relay lets Redis run a request, judges what it did, and gives the reply to the child.
func (r *run) relay(ctx context.Context, i int, q process.Request, loseReply bool) error {
	c := r.workers[i].child
	reply, err := r.send(ctx, c, q)
	if err != nil {
		return err
	}
	input := process.Input{Kind: process.Reply, Index: q.Session, Data: reply}
	event := simulator.Event{Kind: simulator.EventCommand, Text: words.Commands(q.Commands), Reply: words.Reply(reply), Source: simulator.Source(q.Source)}

	// go-redis follows a NOSCRIPT with the script's text. The two are one step.
	if strings.HasPrefix(reply, "-NOSCRIPT") {
		if err := c.give(ctx, input); err != nil {
			return err
		}
		for _, next := range r.requests(i) {
			if next.Source == q.Source && next.Commands[0][0] == "EVAL" {
				return r.relay(ctx, i, next, loseReply)
			}
		}
		r.add(i, event)
		r.observe(c)
		return nil
	}

	wrongs, err := r.readKeys(ctx, i, q.Commands)
	if err != nil {
		return err
	}
	if r.add(i, event); loseReply {
		r.add(i, simulator.Event{Kind: simulator.EventFault, Fault: simulator.LostReply, Text: words.ReplyLost})
		input.Kind = process.Drop
	}
	r.judgeWrongs(i, wrongs)
	return r.give(ctx, c, input)
}

func (r *run) send(ctx context.Context, c *child, q process.Request) (reply string, err error) {
	for _, command := range q.Commands {
		keys, err := ownKeys(command, r.names.prefix)
		if err != nil {
			return "", err
		}
		r.named = append(r.named, keys...)
	}
	if c.links[q.Session] == nil {
		l, err := r.server.newLink(ctx)
		if err != nil {
			return "", err
		}
		c.links[q.Session] = l
	}
	// A renewal shows as a new expiry time only if it comes in a new millisecond.
	if err := sleepUntil(ctx, r.lastRead.Add(time.Millisecond)); err != nil {
		return "", err
	}
	return c.links[q.Session].send(q.Commands)
}

// deliver gives a worker's process its next message, or breaks the connection instead.
func (r *run) deliver(ctx context.Context, i int, lose bool) error {
	c := r.workers[i].child
	for _, conn := range slices.Sorted(maps.Keys(c.links)) {
		message, err := c.links[conn].nextMessage()
		if err != nil {
			return err
		}
		if message == "" {
			continue
		}
		event := simulator.Event{Kind: simulator.EventMessage, Text: words.Message(message, lose)}
		input := process.Input{Kind: process.Push, Index: conn, Data: message}
		if lose {
			event.Kind, event.Fault, input.Kind = simulator.EventFault, simulator.LostReply, process.HangUp
		}
		r.add(i, event)
		return r.give(ctx, c, input)
	}
	return nil
}
