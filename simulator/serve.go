package simulator

import (
	"time"

	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/token"
)

// question is all that Redis's answer to a request depends on.
type question struct {
	redis   *store.State
	request *process.Request
	known   string
	now     time.Duration // anyTime, unless the request reads the clock
	leader  int32
	shared  bool
	phase   judge.Phase
}

const anyTime = -1

// answer is a result, with its reply also in the process's own names for tokens.
type answer struct {
	store.Result
	commands [][]string
	input    process.Input
	known    string
}

// serve lets Redis run a request, and gives the reply to the process.
func (w *world) serve(i int, a action, loseReply bool) error {
	leader := w.leader(i)
	found, err := w.ask(i, a.request)
	if err != nil {
		return err
	}
	// go-redis follows a NOSCRIPT with the script's text. The two are one step.
	coldScript := found.Reply == store.NoScript
	w.setRedis(found.State, removed)
	w.story.served(w, i, a.request, found, loseReply && !coldScript)
	w.judgeWrongs(found.Wrongs)
	if loseReply && !coldScript {
		w.redis = w.store.Disconnect(w.redis, store.Client{Worker: leader, Session: a.request.Session})
		return w.give(i, process.Input{Kind: process.Drop, Index: a.place})
	}
	input := found.input
	input.Index, w.workers[leader].known = a.place, found.known
	if err := w.give(i, input); err != nil || !coldScript {
		return err
	}
	var room [4]action
	for _, next := range w.actions(i, room[:0]) {
		if next.request != nil && next.request.Source == a.request.Source && next.request.Commands[0][0] == "EVAL" {
			w.story.dropColdScript()
			return w.serve(i, next, loseReply)
		}
	}
	return nil
}

// ask returns Redis's answer to a request, from memory if it can.
func (w *world) ask(i int, request *process.Request) (*answer, error) {
	leader := w.leader(i)
	q := question{w.redis, request, w.workers[leader].known, anyTime, int32(leader), w.shared, judge.Phase(min(w.workers[i].phase, releasing))}
	found := w.answers[q]
	if found != nil && !found.ReadClock {
		return found, nil
	}
	// A real failover takes seconds. One millisecond shows that the clock moves on.
	now := w.now + time.Duration(w.failovers)*time.Millisecond
	timed := q
	timed.now = now
	if found = w.answers[timed]; found != nil {
		return found, nil
	}

	names := w.namesOf(leader)
	found = &answer{commands: names.publicCommands(request)}
	client, sibling := store.Client{Worker: leader, Session: request.Session}, judge.Nobody
	if w.callers(leader) > 1 {
		sibling = 1 - i
	}
	var err error
	found.Result, err = w.store.Execute(w.redis, store.Request{
		Client: client, Worker: i, Sibling: sibling, Phase: q.phase, Commands: found.commands, Now: now,
	})
	if err != nil {
		return nil, err
	}
	found.input = process.Input{Kind: process.Reply, Data: token.Rename(found.Reply, names.private), Keep: found.State.Session(client) != nil}
	found.known = names.known
	if found.ReadClock {
		q = timed
	}
	w.answers[q] = found
	return found, nil
}

// deliver gives a process the next message on one of its connections.
func (w *world) deliver(i int, session *store.Session, lose bool) error {
	leader, message := w.leader(i), session.Inbox[0]
	w.redis = w.store.Delivered(w.redis, session.Client)
	w.story.delivered(w, i, message, lose)
	if lose {
		return w.give(i, process.Input{Kind: process.HangUp, Index: session.Session})
	}
	names := w.namesOf(leader)
	message = token.Rename(message, names.private)
	w.workers[leader].known = names.known
	return w.give(i, process.Input{Kind: process.Push, Index: session.Session, Data: message, Keep: w.redis.Session(session.Client) != nil})
}
