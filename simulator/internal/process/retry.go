package process

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"example.com/locklab/simulator/internal/token"
)

// Retry is what a waiter does again and again: it sleeps, sends some requests, and is refused.
type Retry struct {
	Period   time.Duration
	Requests []*Request
	Replies  []string
	Insist   bool // even if its sleeps grow
	// slow lets one late refusal stand for many retries. The process's clock stays right.
	slow bool
}

// Poll returns the state after a time in which a process only repeats a retry,
// or nil if it does anything else. None of those retries becomes a state.
func (r *Runner) Poll(s *State, retry Retry, d time.Duration) (*State, error) {
	kind := fmt.Sprint(retry.Period, s.Config.ReadTimeout)
	for _, request := range retry.Requests {
		kind += request.Source.String()
	}
	how, known := r.pollers[kind]
	if !known {
		var err error
		if how, err = r.probe(s, retry); err != nil {
			return nil, err
		}
		r.pollers[kind] = how
	}
	if retry.slow = how == steady; how == backingOff && !retry.Insist {
		return nil, nil
	}
	return r.poll(s, retry, d)
}

// poller tells what the number of retries means to a waiter.
type poller uint8

const (
	steady     poller = iota // nothing: only the time counts
	backingOff               // its sleeps grow
	counting                 // it does something else after so many
)

// probe makes many retries for real.
func (r *Runner) probe(s *State, retry Retry) (poller, error) {
	const mostRetries = 2000
	retries := min(mostRetries, 2*s.Config.ReadTimeout/retry.Period)
	after, err := r.poll(s, retry, retries*retry.Period)
	expected := int(retries) * len(retry.Requests) / 2
	if r.Jitter { // each random sleep that is a step makes its history rarer, so any back-off with a cap will do
		expected = min(expected, int(10*retries*retry.Period/s.Config.ReadTimeout))
	}
	switch {
	case err != nil || after != nil && after.answered < expected:
		return backingOff, err
	case after == nil:
		retry.slow = true
		if after, err = r.poll(s, retry, retries*retry.Period); after != nil {
			return counting, nil
		}
	}
	return steady, err
}

func (r *Runner) poll(s *State, retry Retry, d time.Duration) (*State, error) {
	key := fmt.Sprint(retry.Period, retry.slow, retry.Replies)
	for _, request := range retry.Requests {
		key += " " + strconv.Itoa(request.ID)
	}
	if r.retries[key] == nil {
		r.retries[key] = &retry
	}
	outcomes, err := r.Next(s, Input{Kind: poll, Index: int(d.Milliseconds()), retry: r.retries[key]})
	if err != nil || len(outcomes) > 1 || outcomes[0].signature != s.signature {
		return nil, err
	}
	return outcomes[0], nil
}

// Woken returns the first of the states in which a sleep can end. Idle must have been called.
func (s *State) Woken() *State { return s.woken[0] }

// Polled tells whether a process has done nothing since a Poll.
func (s *State) Polled() bool {
	return s.input.Kind == poll || s.input.Kind == wait && s.signature == s.parent.signature && s.parent.Polled()
}

// polling is an instance's part in a poll.
type polling struct {
	*Retry
	replies  []string  // with the instance's own tokens
	slowTill time.Time // refusals may be late until then
	answered int
}

func (t *twins) poll(input Input) {
	t.inTurn(func(i int) {
		p := &polling{Retry: input.retry}
		for _, reply := range p.Replies {
			p.replies = append(p.replies, t.restore(reply, i))
		}
		if p.slow {
			p.slowTill = time.Now().Add(input.duration() - 2*p.Period)
		}
		t.instances[i].update(func() { t.instances[i].polling = p })
	})
	t.onEachClock(func(int) { time.Sleep(input.duration()) })
}

// answer returns the reply to a request of the retry. Its tokens and numbers may be new.
func (p *polling) answer(server int, commands [][]string) (reply string, ok bool) {
	sameArgument := func(old, arg string) bool {
		return old == arg || isNumber(old) || token.In(old) != nil || isTTLOption(old) && isTTLOption(arg)
	}
	sameCommand := func(old, command []string) bool { return slices.EqualFunc(old, command, sameArgument) }
	for i, request := range p.Requests {
		if request.Server == server && slices.EqualFunc(request.Commands, commands, sameCommand) {
			p.answered++
			return p.replies[i], true
		}
	}
	return "", false
}

// lateness is by how many whole periods a refusal can be late without a time-out.
func (p *polling) lateness(deadline time.Time) time.Duration {
	d := time.Until(p.slowTill)
	if !deadline.IsZero() {
		d = min(d, time.Until(deadline)-time.Millisecond)
	}
	return max(0, d).Truncate(p.Period)
}
