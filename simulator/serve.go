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
	a, err := w.skipNoScript(i, a)
	if err != nil {
		return err
	}
	found, err := w.ask(i, a.request)
	if err != nil {
		return err
	}
	leader := w.leader(i)
	w.setRedis(found.State, removed)
	w.story.served(w, i, a.request, found, loseReply)
	w.judgeWrongs(found.Wrongs)
	if loseReply {
		w.redis = w.store.Disconnect(w.redis, store.Client{Worker: leader, Session: a.request.Session})
		return w.give(i, process.Input{Kind: process.Drop, Index: a.place})
	}
	w.workers[leader].known = found.known
	return w.give(i, found.reply(a))
}

func (found *answer) reply(a action) process.Input {
	input := found.input
	input.Index = a.place
	return input
}

// skipNoScript lets go-redis learn that Redis lacks a script and send its text,
// and returns that request in place of a. So a script is one step, known or not.
func (w *world) skipNoScript(i int, a action) (action, error) {
	if a.request == nil || a.request.Commands[0][0] != "EVALSHA" {
		return a, nil
	}
	found, err := w.ask(i, a.request)
	if err != nil || found.Reply != store.NoScript {
		return a, err
	}
	next, err := w.lab.Next(w.workers[w.leader(i)].process, found.reply(a))
	if err != nil {
		return a, err
	}
	for place, request := range next.Requests {
		if request.Caller == a.request.Caller && request.Source == a.request.Source && request.Commands[0][0] == "EVAL" {
			w.become(w.leader(i), next)
			return action{request: request, place: place}, nil
		}
	}
	return a, nil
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
