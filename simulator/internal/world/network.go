package world

import (
	"fmt"
	"slices"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/resp"
	"example.com/locklab/simulator/internal/store"
)

// send lets a request leave its process. Usually it runs and is answered in the same move.
func (w *World) send(i int, step Step, how Kind) error {
	p := w.ProcessOf[i]
	fail := func(kind observe.Kind, input process.Kind) error {
		w.emit(observe.Event{Kind: kind, Worker: i, Call: w.CallOf(i, step.Request)})
		return w.give(p, process.Input{Kind: input, Index: step.index})
	}
	failedOver := w.workers[i].failedOver
	switch w.workers[i].failedOver = false; {
	case how == Fail:
		return fail(observe.Failed, process.Fail)
	case w.Down(step.Request.Server):
		return fail(observe.Unanswered, process.Ignore)
	case failedOver && step.Request.Pinned: // only a WAIT can tell that a connection is not the same
		return fail(observe.Disconnected, process.Break)
	case w.replica.cutOff && step.Request.Pinned && waitsForEver(step.Request.Commands[0]): // only the end of its connection ends it
		return fail(observe.Disconnected, process.Break)
	}
	step, err := w.skipNoScript(i, step, how)
	if err != nil {
		return err
	}
	delayed := packet{worker: i, server: step.Request.Server, session: step.Request.Session, request: step.Request}
	if how == DelayRequest {
		w.emit(observe.Event{Kind: observe.RequestDelayed, Worker: i, Call: w.CallOf(i, step.Request)})
		return w.delay(delayed, process.Input{Index: step.index})
	}
	a, err := w.run(i, step.Request, false)
	if err != nil {
		return err
	}
	if how == Lose {
		w.emit(observe.Event{Kind: observe.ReplyLost, Worker: i})
		w.disconnect(delayed.server, w.clientOf(&delayed))
		return w.give(p, process.Input{Kind: process.Break, Index: step.index})
	}
	if w.processes[p].known = a.known; how == DelayReply {
		w.emit(observe.Event{Kind: observe.ReplyDelayed, Worker: i})
		delayed.request, delayed.reply = nil, a.reply
		return w.delay(delayed, process.Input{Index: step.index})
	}
	return w.give(p, a.input(step.index))
}

func (w *World) run(i int, request *process.Request, delayed bool) (*answer, error) {
	a, err := w.ask(i, request)
	if err != nil {
		return nil, err
	}
	if request.Commands[0][0] == "WAIT" {
		if a, err = w.awaitReplica(request, a); err != nil {
			return nil, err
		}
	}
	w.servers[request.Server].data = a.data
	w.emit(observe.Event{Kind: observe.Ran, Worker: i, Call: &a.call, Delayed: delayed})
	return a, nil
}

// awaitReplica is WAIT. It speaks only of its own connection's writes, so it
// succeeds at once on one that has made none. A replica that is cut off confirms nothing.
func (w *World) awaitReplica(request *process.Request, a *answer) (*answer, error) {
	switch w.SawWait = true; {
	case len(w.servers) > 1:
		return nil, fmt.Errorf("the lock sends WAIT at %v, but only a lone simulated server has a replica", request.Source)
	case !request.Pinned:
	case w.replica.cutOff:
		none := *a
		none.reply, none.call.Reply = resp.Int(0), resp.Int(0)
		return &none, nil
	default:
		w.replica.data = w.Redis.Replica(a.data)
		w.emit(observe.Event{Kind: observe.Confirmed, Worker: observe.Nobody})
	}
	return a, nil
}

// waitsForEver tells whether a WAIT needs a replica and has no time-out.
func waitsForEver(wait []string) bool { return len(wait) == 3 && wait[1] != "0" && wait[2] == "0" }

func (w *World) disconnect(server int, client store.Client) {
	w.servers[server].data = w.Redis.Disconnect(w.Data(server), client)
}

// skipNoScript lets go-redis learn that Redis lacks a script and send its text,
// and returns that request in place of step. So a script is one step, known or not.
func (w *World) skipNoScript(i int, step Step, how Kind) (Step, error) {
	if step.Kind != Command || step.Request.Commands[0][0] != "EVALSHA" || w.Down(step.Request.Server) {
		return step, nil
	}
	a, err := w.ask(i, step.Request)
	if err != nil || a.reply != store.NoScript {
		return step, err
	}
	// If nothing comes between the two requests, the reply to the text can answer the hash.
	// Then a process has the same history whether or not Redis knew the script.
	unnoticed := how == TakeStep && w.StateOf(i).FallsBack(step.index)
	if inFull := w.inFull[step.Request]; unnoticed && inFull != nil {
		return Step{Request: inFull, index: step.index}, nil
	}
	next, err := w.next(w.StateOf(i), a.input(step.index))
	if err != nil {
		return step, err
	}
	for index, request := range next.Requests {
		if request.Caller != step.Request.Caller || request.Server != step.Request.Server || request.Source != step.Request.Source || request.Commands[0][0] != "EVAL" {
			continue
		}
		if unnoticed && request.Session == step.Request.Session && slices.Equal(request.Commands[0][2:], step.Request.Commands[0][2:]) {
			w.inFull[step.Request] = request
			return Step{Request: request, index: step.index}, nil
		}
		w.become(w.ProcessOf[i], next)
		return Step{Request: request, index: index}, nil
	}
	return step, nil
}

// deliver takes the next message off one of a process's connections.
func (w *World) deliver(i int, step Step, how Kind) error {
	p, session, message := w.ProcessOf[i], step.inbox, step.inbox.Inbox[0]
	w.servers[step.server].data = w.Redis.Delivered(w.Data(step.server), session.Client)
	if how == Lose {
		w.emit(observe.Event{Kind: observe.MessageLost, Worker: i, Text: message})
		return w.give(p, process.Input{Kind: process.Break, OnSession: true, Index: session.Session})
	}
	names := w.namesOf(p)
	arriving := packet{worker: i, server: step.server, session: session.Session, reply: names.private(message)}
	if w.processes[p].known = names.known; how == DelayReply {
		w.emit(observe.Event{Kind: observe.MessageDelayed, Worker: i, Text: message})
		return w.delay(arriving, process.Input{OnSession: true, Index: session.Session})
	}
	w.emit(observe.Event{Kind: observe.Received, Worker: i, Text: message})
	return w.receive(&arriving)
}

func (w *World) receive(k *packet) error {
	keep := w.Data(k.server).Session(w.clientOf(k)) != nil
	return w.give(w.ProcessOf[k.worker], process.Input{Kind: process.Reply, OnSession: true, Index: k.session, Data: k.reply, Keep: keep})
}

// delay puts a packet in the network. Its process runs on, and may give it up.
func (w *World) delay(k packet, conn process.Input) error {
	k.deferred.Cause, conn.Kind = network, process.Delay
	w.network = append(w.network, k)
	err := w.give(w.ProcessOf[k.worker], conn)
	w.dropClosed(w.ProcessOf[k.worker]) // its time may have been up already
	return err
}

// land ends a delay. A request runs even if nobody is left to hear its reply.
func (w *World) land(index int) error {
	k := w.takePacket(index)
	p := w.ProcessOf[k.worker]
	if k.request != nil && w.Down(k.server) {
		w.emit(observe.Event{Kind: observe.Unanswered, Worker: k.worker, Call: w.CallOf(k.worker, k.request)})
		return nil
	}
	if k.request != nil {
		a, err := w.run(k.worker, k.request, true)
		if err != nil || !w.isOpen(w.clientOf(&k)) {
			w.dropClosed(p)
			return err
		}
		k.reply, w.processes[p].known = a.reply, a.known
	} else {
		w.emit(observe.Event{Kind: observe.Received, Worker: k.worker, Text: w.namesOf(p).public(k.reply), Delayed: true})
	}
	return w.receive(&k)
}

func (w *World) takePacket(index int) packet {
	k := w.network[index]
	w.network = slices.Delete(w.network, index, index+1)
	w.emit(observe.Event{Kind: observe.Landed, Worker: k.worker})
	return k
}

// dropClosed forgets the connections that a process has closed, and the replies on them.
// Redis hears of the close only after the requests that were ahead of it.
func (w *World) dropClosed(p int) {
	for index, k := range slices.Backward(w.network) {
		if k.request == nil && !w.isOpen(w.clientOf(&k)) {
			w.takePacket(index)
		}
	}
	for server := range w.servers {
		for _, s := range w.Data(server).SessionsOf(p) {
			if !w.isOpen(s.Client) && !w.inFlight(s.Client) {
				w.disconnect(server, s.Client)
			}
		}
	}
}

func (w *World) clientOf(k *packet) store.Client {
	return store.Client{Process: w.ProcessOf[k.worker], Session: k.session}
}

func (w *World) isOpen(c store.Client) bool {
	state := w.processes[c.Process].state
	return state != nil && state.Sessions&(1<<c.Session) != 0
}

// inFlight tells whether something on a connection is delayed. Nothing can overtake it.
func (w *World) inFlight(c store.Client) bool {
	for index := range w.network {
		if w.clientOf(&w.network[index]) == c {
			return true
		}
	}
	return false
}
