package model

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/token"
	"example.com/locklab/simulator/internal/world"
)

// Profile is what a lock does when little goes wrong.
type Profile struct {
	LockKeys store.KeySet  // the keys that stand for the lock, unlike a counter or a queue
	TTL      time.Duration // that the lock is given
	ShortTTL time.Duration // that it sets, if that is shorter
	Lease    time.Duration // the TTL, or the one that it sets if that is longer
	Takeover time.Duration // from a holder's crash to the next entry; at least Lease
	// DeadlockAfter is 10 s or 1,000 retries, but at least four takeovers.
	DeadlockAfter time.Duration
	ReleaseSteps  int
	OwnTTL        bool   // it sets that longer one whatever it is given
	SharedValue   string // in its key: it looks like a token, but every process has the same
	Servers       int
	Waits         bool // for a replica
	Queues        bool // a waiter leaves something in Redis
	Fences        bool // it gives its work a fencing number
	Scripts       Scripts
	// The rest is of a scenario. LoneFailure is an error of the first worker, if each fails even when alone.
	Scenario, Invariants bool
	LoneFailure          string
}

// LongestFault is the time asked for, but at least a lease. For 0 it is two leases,
// for a watchdog to tire, and the time that a waiter needs to take over.
func (p Profile) LongestFault(asked time.Duration) time.Duration {
	return max(p.Lease, cmp.Or(asked, 2*p.Lease+p.Takeover))
}

// Several is the number of servers, or 0 for one.
func (p Profile) Several() int {
	if p.Servers == 1 {
		return 0
	}
	return p.Servers
}

// UsedTTL is the TTL that the lock sets.
func (p Profile) UsedTTL() time.Duration { return cmp.Or(p.ShortTTL, p.Lease) }

// Skew outlasts the lease twice, even if the lock keeps that as a timestamp.
func (p Profile) Skew() time.Duration { return 2 * p.Takeover }

// ProcessConfig gives a client a read time-out that is longer than the lease, and shorter than the longest delay.
func (p Profile) ProcessConfig() process.Config {
	return process.Config{Key: lockKey, TTL: p.TTL, ReadTimeout: 2 * p.Lease, Servers: p.Servers}
}

// Rules returns those for a monitor of the lock.
func (p Profile) Rules(setup Setup) *monitor.Rules {
	if p.OwnTTL {
		p.TTL = p.Lease
	}
	return &monitor.Rules{
		ProcessOf: setup.ProcessOf(), Servers: p.Servers, LockKeys: p.LockKeys, TTL: p.TTL, Lease: p.Lease,
		DeadlockAfter: p.DeadlockAfter, Grace: 4 * p.Takeover, Scenario: p.Scenario, Warn: setup.Warn,
	}
}

// SentNothing is said of a lock that uses no Redis, or another than the simulated one.
const SentNothing = "sent nothing through the client that it was given. A client of its own must dial with that one's Dialer, as docs/3-reference/your-lock.md shows"

// UseAScenario is the advice for code that is more than a lock.
const UseAScenario = "A lock.Func must call its work; check code that may return early, as when the stock is sold out, as a simulator.Scenario (docs/3-reference/scenarios.md)"

const longestWait, mostRetries = 10 * time.Second, 1000

// survey finds the lock's profile by watching one worker, and then two.
func (m *Model) survey(s Subject) error {
	m.Profile = Profile{TTL: s.TTL, Lease: s.TTL, Takeover: s.TTL, DeadlockAfter: longestWait, Scenario: s.Scenario != nil}
	m.Scripts = Scripts{m.Redis.Scripts(), map[string]monitor.Phase{}}
	if err := m.surveyServers(s.Servers); err != nil {
		return m.unlessSilent(err)
	}
	defer func() { m.Waits = m.SawWait }()
	if m.Scenario {
		return m.surveyScenario(s.Scenario)
	}
	keys, err := m.surveyAlone()
	if err != nil {
		return m.unlessSilent(err)
	}
	err = m.surveyContended(keys)
	m.DeadlockAfter = max(m.DeadlockAfter, 4*m.Takeover)
	return err
}

// unlessSilent replaces the errors that come of talking to a real server.
func (m *Model) unlessSilent(err error) error {
	if !m.Runner.Sent() && (errors.Is(err, process.ErrUnrepeatable) || errors.Is(err, process.ErrSpins)) {
		return errors.New("the lock " + SentNothing)
	}
	return err
}

// surveyServers sees how many the lock asks for.
func (m *Model) surveyServers(wanted int) error {
	if m.Servers = 1; !m.Scenario {
		state, err := m.Runner.Start(process.Config{Key: lockKey, TTL: m.TTL, Callers: 1, Servers: wanted})
		if err != nil {
			return err
		}
		m.Servers = state.Servers
	}
	if wanted > 0 && wanted != m.Servers {
		return fmt.Errorf("this code uses one server, not %d: only a lock such as redlock, made with simulator.OnServers, has several", wanted)
	}
	return nil
}

// surveyAlone returns the keys that may stand for the lock: those that a lone
// worker has during its work and gives up afterwards.
func (m *Model) surveyAlone() ([]store.Key, error) {
	s, err := m.enterFirst(1)
	if err != nil {
		return nil, err
	}
	w, during := &s.World, s.World.Keys()
	if w.Phase(0) != world.Working {
		if !s.returnsEarly() && slices.ContainsFunc(during, func(k store.Key) bool { return k.TTL == 0 }) {
			return during, nil // it has shut itself out, which the search reports as a deadlock
		}
		return nil, s.neverAdmits()
	}
	m.Fences = s.Monitor.Workers[0].Sale.Fence.Given
	for w.Phase(0) != world.Gone || !s.Over() {
		if w.Now > 2*w.Process.Horizon() {
			return nil, errors.New("the lock's call never returns, even for a lone worker whose work is done")
		}
		next := s.NextInOrder()
		if w.Phase(0) == world.Releasing && next.Kind == world.TakeStep {
			m.ReleaseSteps++
		}
		if err := s.Apply(next); err != nil {
			return nil, err
		}
	}
	isRemoved := func(k store.Key) bool { return store.Find(w.Keys(), k.Name) == nil }
	isMarkedFree := func(k store.Key) bool { return rewritten(k, w) }
	isLeftToExpire := func(k store.Key) bool { return k.TTL > 0 }
	return firstOf(during, isRemoved, isMarkedFree, isLeftToExpire), s.Confirm()
}

// surveyContended narrows keys down to those that keep a waiter out, and measures the lock's times.
func (m *Model) surveyContended(keys []store.Key) error {
	s, err := m.enterFirst(2)
	if err != nil || s.World.Phase(0) != world.Working {
		return cmp.Or(err, m.surveyLease(keys))
	}
	before := s.CopyTo(new(State))
	if err := s.stepWhile(1, world.Waiting); err != nil {
		return err
	}
	m.Queues = s.World.Phase(1) == world.Waiting && (len(s.World.Data(0).Clients()) > 0 ||
		slices.ContainsFunc(s.World.Keys(), func(k store.Key) bool { return rewritten(k, &before.World) }))
	letsWaiterInWhenGone := func(k store.Key) bool {
		without := before.CopyTo(new(State))
		without.World.Without(k.Name)
		return len(keys) > 1 && without.stepWhile(1, world.Waiting) == nil && without.World.Phase(1) == world.Working
	}
	isLeftAloneByWaiter := func(k store.Key) bool { // unlike a queue
		old := store.Find(before.World.Keys(), k.Name)
		return old != nil && !rewritten(*old, &s.World)
	}
	keys = firstOf(keys, letsWaiterInWhenGone, isLeftAloneByWaiter, func(store.Key) bool { return true })
	if err := m.surveyLease(keys); err != nil || s.World.Phase(1) != world.Waiting {
		return err
	}
	return m.surveyTakeover()
}

var tokenLike = regexp.MustCompile(`[[:alnum:]+/=_-]{16,}`)

func (m *Model) surveyLease(keys []store.Key) error {
	host, _ := os.Hostname() // without one, no lock can send it
	for _, key := range keys {
		if m.Lease = max(m.Lease, key.TTL); key.TTL < m.TTL {
			m.ShortTTL = max(m.ShortTTL, key.TTL)
		}
		if _, name := store.Split(key.Name); !m.LockKeys.Has(name) {
			m.LockKeys = append(m.LockKeys, token.Pattern(name))
		}
		if value := strings.Join(key.Items.All(), " "); token.In(key.Name, value) == nil &&
			(host != "" && strings.Contains(value, host) || value == strconv.Itoa(os.Getpid()) || strings.ContainsFunc(tokenLike.FindString(value), unicode.IsLetter)) {
			m.SharedValue = value
		}
	}
	if m.Takeover = m.Lease; m.Lease == m.TTL || m.Lease > TTLLimit {
		return checkLease(m.Lease)
	}
	given := m.TTL
	m.TTL = m.Lease
	s, err := m.enterFirst(1)
	m.TTL = given
	if err == nil {
		m.OwnTTL = !slices.ContainsFunc(s.World.Keys(), func(k store.Key) bool { return m.LockKeys.Has(k.Name) && k.TTL > m.Lease })
	}
	return err
}

// surveyTakeover crashes the holder. It waits longer than a search does, for a
// lease that is kept as a timestamp and not as a TTL.
func (m *Model) surveyTakeover() error {
	s, err := m.enterFirst(2)
	if err == nil {
		err = s.stepWhile(1, world.Waiting)
	}
	if err != nil {
		return err
	}
	start, ticks := s.World.Now, 0
	givesUp := func() bool {
		waited := s.World.Now - start
		return waited >= 4*m.Lease && (waited > time.Minute || ticks >= 4*mostRetries)
	}
	err = s.Apply(world.Move{Kind: world.Crash})
	for err == nil && s.World.Phase(1) == world.Waiting && !givesUp() {
		next := s.NextInOrder()
		if err = s.Apply(Skipping(next)); next == TickMove {
			ticks++
		}
	}
	waited := s.World.Now - start
	if s.World.Phase(1) == world.Working {
		m.Takeover = max(m.Lease, waited)
	}
	if ticks > 0 {
		m.DeadlockAfter = min(longestWait, (waited * mostRetries / time.Duration(ticks)).Round(time.Second))
	}
	return err
}

// enterFirst returns a state in which the first worker has got in, if it can.
func (m *Model) enterFirst(workers int) (*State, error) {
	s, err := m.Start(Setup{Workers: workers}, m.Scripts.note)
	if err != nil || s.World.Phase(0) == world.Working {
		return s, err
	}
	return s, s.Apply(PlayOnMove)
}

// stepWhile lets a worker go on until it has to wait or leaves a phase.
func (s *State) stepWhile(i int, phase world.Phase) error {
	next := world.Move{Kind: world.TakeStep, Worker: int16(i)}
	for s.World.Phase(i) == phase && s.Allows(next) {
		if err := s.Apply(next); err != nil {
			return err
		}
	}
	return nil
}

// returnsEarly tells whether a lone worker's call returned nil without the work.
func (s *State) returnsEarly() bool {
	caller := s.World.StateOf(0).Callers[0]
	return caller.Refusals > 0 && caller.Err == ""
}

func (s *State) neverAdmits() error {
	const title = "the lock never admits anyone: "
	reason := "its call never reached the work"
	if text := s.World.StateOf(0).Callers[0].Err; text != "" {
		reason = "its call failed with: " + token.Pattern(text)
	}
	switch {
	case s.returnsEarly():
		return errors.New(title + "a lone worker's call returns nil without the work. " + UseAScenario)
	case !s.model.Runner.Sent():
		return errors.New(title + "it " + SentNothing + ". A lone worker tried, and " + reason)
	}
	return fmt.Errorf(title+"a lone worker tried for %v with a TTL of %v. A lock that counts in seconds needs a longer one. %s. Here %s", s.World.Now, s.model.TTL, UseAScenario, reason)
}

// firstOf returns the keys that pass the first test that any key passes.
func firstOf(keys []store.Key, tests ...func(store.Key) bool) []store.Key {
	for _, passes := range tests {
		if slices.ContainsFunc(keys, passes) {
			return slices.DeleteFunc(slices.Clone(keys), func(k store.Key) bool { return !passes(k) })
		}
	}
	return nil
}

func rewritten(old store.Key, w *world.World) bool {
	key := store.Find(w.Keys(), old.Name)
	return key == nil || !key.Items.Equal(old.Items)
}

func checkLease(lease time.Duration) error {
	if lease > TTLLimit {
		return fmt.Errorf("the lock sets a TTL of %v; the simulator's limit is %v", lease, TTLLimit)
	}
	return nil
}
