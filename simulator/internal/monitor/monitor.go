// Package monitor turns the events of a run into violations. It judges from what
// happens in Redis and in the work, never from what a lock says of itself, and it
// does not know whether the run is simulated or real.
package monitor

import (
	"slices"
	"time"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/trace"
)

const nobody = observe.Nobody

// Rules are what the monitor has to know of a lock and its workers.
type Rules struct {
	ProcessOf []int // for each worker
	Servers   int
	LockKeys  store.KeySet
	TTL       time.Duration // that the lock was given
	Lease     time.Duration // the TTL, or the one that the lock sets if that is longer
	// A wait for an unused lock is a deadlock once it has lasted DeadlockAfter,
	// and Grace past the time that any key had left, up to a lease or a minute.
	DeadlockAfter, Grace time.Duration
	// In a Scenario a worker waits until it returns, and only a deadlock or an invariant counts.
	Scenario bool
	Warn     bool // the lock has promised to warn the work; see warning.go
	// IgnoreStock leaves the stock out of keys, once a search needs no further lost update.
	IgnoreStock bool
}

// Monitor is what has to be remembered of a run.
type Monitor struct {
	common
	Workers []Worker
	claims  []claim // on the lock keys
	synced  []claim // as the replica has them
}

// common is the part of a Monitor that is no list.
type common struct {
	*Rules
	Stock   Stock
	delayed int // packets in the network

	// Unused is how long someone has waited with nobody in the work and no fault under way.
	Unused   time.Duration
	deadline time.Duration // the value of Unused at which the keys have expired, and Grace is over
	// disturbed is set by a fault that holds a worker up. After it, a waiter may be slow to notice a free lock.
	disturbed bool
}

// Worker is what is known of one worker.
type Worker struct {
	Phase             Phase
	Paused, Cancelled bool
	Lost              Loss
	Sale              Sale
	fresh             bool // it is in a later turn, and no fault has been under way since that began
	warned            bool
	lease             time.Duration // what is left of the last that it was granted
}

// Phase is how far a worker has come.
type Phase uint8

// The phases, in order.
const (
	Absent Phase = iota
	Waiting
	Working
	Releasing
	Returned
	Crashed
)

// Violation is a broken property.
type Violation struct {
	Property        trace.Property
	Culprit, Victim int  // workers, or observe.Nobody
	Unexcused       bool // see trace.Finding
}

// New returns the monitor of a run in which nothing has happened yet.
func New(rules *Rules) Monitor {
	return Monitor{common: common{Rules: rules, Stock: Stock{Left: InitialStock}}, Workers: make([]Worker, len(rules.ProcessOf))}
}

// CopyTo makes other the same, reusing its memory.
func (m *Monitor) CopyTo(other *Monitor) {
	other.common = m.common
	other.Workers = append(other.Workers[:0], m.Workers...)
	other.claims = append(other.claims[:0], m.claims...)
	other.synced = append(other.synced[:0], m.synced...)
}

// Observe takes in an event, and returns what it broke.
func (m *Monitor) Observe(e *observe.Event) []Violation {
	if m.Warn {
		return m.judgeWithWarnings(e)
	}
	broken := m.judge(e)
	if m.Scenario {
		return slices.DeleteFunc(broken, func(v Violation) bool { return v.Property != trace.Deadlock && v.Property != trace.Invariant })
	}
	return broken
}

func (m *Monitor) judge(e *observe.Event) []Violation {
	switch i := e.Worker; e.Kind {
	case observe.Ran:
		return m.judgeChanges(e.Call)
	case observe.Entered:
		return m.enter(e)
	case observe.Left:
		if m.Workers[i].Phase = Releasing; m.Stock.finish(&m.Workers[i].Sale) == Oversold {
			return []Violation{{Property: trace.LostUpdate, Culprit: i, Victim: nobody}}
		}
	case observe.Violated:
		return []Violation{{Property: trace.Invariant, Culprit: nobody, Victim: nobody}}
	case observe.Passed:
		return m.pass(e)
	case observe.Quiet:
		if m.Unused > 0 && m.Unused >= max(m.DeadlockAfter, m.deadline) {
			return []Violation{{Property: trace.Deadlock, Culprit: nobody, Victim: m.find(Worker.waits)}}
		}
	default:
		m.note(e)
	}
	return nil
}

// note takes in an event that can break nothing.
func (m *Monitor) note(e *observe.Event) {
	if e.Kind >= observe.Crashed || e.Kind == observe.Landed {
		for i := range m.Workers {
			m.Workers[i].fresh = false
		}
	}
	switch i := e.Worker; e.Kind {
	case observe.Arrived:
		m.Workers[i] = Worker{Phase: Waiting, Paused: m.Workers[i].Paused, fresh: m.Workers[i].Phase == Returned && m.delayed == 0}
		m.leaveBehind(i)
	case observe.Panicked:
		m.Workers[i].Phase = Releasing
	case observe.Returned:
		if m.Workers[i].Phase = Returned; m.Scenario {
			m.Unused = 0
		}
	case observe.Cancelled, observe.Aborted:
		m.Workers[i].Cancelled = !m.Scenario
	case observe.Crashed:
		m.inProcessOf(i, func(k *Worker) { k.Phase, k.Paused = Crashed, false })
		m.disturbed, m.Unused = true, 0
	case observe.Paused, observe.Resumed:
		m.inProcessOf(i, func(k *Worker) { k.Paused = e.Kind == observe.Paused })
		m.disturb(i)
	case observe.WentDown:
		m.dropClaims(e.Keys, FailedOver)
		m.disturbed = true
	case observe.Slowed:
		m.disturbed = true
	case observe.RequestDelayed, observe.ReplyDelayed, observe.MessageDelayed:
		m.delayed++
	case observe.Landed:
		m.delayed--
		m.disturb(i)
	case observe.Expired, observe.Skewed:
		m.dropClaims(e.Keys, Expired)
	case observe.Synced, observe.Confirmed:
		m.synced = append(m.synced[:0], m.claims...)
	case observe.FailedOver:
		m.failOver(e.Keys)
	}
}

func (m *Monitor) enter(e *observe.Event) []Violation {
	inside := m.find(Worker.works)
	m.Workers[e.Worker].Phase, m.Workers[e.Worker].Sale = Working, m.Stock.begin(e.Fence)
	m.claimOnEntry(e.Worker, e.Keys)
	if m.Unused = 0; inside != nobody {
		return []Violation{{Property: trace.Overlap, Culprit: e.Worker, Victim: inside, Unexcused: m.breaksIn(e.Worker, inside)}}
	}
	return nil
}

// pass counts the time for which the lock stands unused.
func (m *Monitor) pass(e *observe.Event) (broken []Violation) {
	d, before := e.Duration, m.Unused
	waiter := m.find(Worker.waits)
	if m.Unused += d; waiter == nobody || m.delayed > 0 || m.find(func(k Worker) bool { return k.works() || k.Paused }) != nobody {
		m.Unused = 0
	}
	if before == 0 {
		m.deadline = d + min(longestTTL(e.Keys), max(m.Lease, time.Minute)) + m.Grace
	}
	aboutTTL := m.Lease * 9 / 10
	if !m.disturbed && m.Unused >= aboutTTL && before < aboutTTL {
		broken = []Violation{{Property: trace.Stall, Culprit: nobody, Victim: waiter}}
	}
	// A key that keeps the waiter out is a stall whatever went before, unless its owner could not help it.
	for i := range m.claims {
		c := &m.claims[i]
		blockedBefore, blocked := min(c.age, before), min(c.age+d, m.Unused)
		c.age = min(c.age+d, m.Lease)
		leftToExpire := blocked > m.Lease/10 && store.Find(e.Keys, c.key) == nil
		if blockedBefore < aboutTTL && (blocked >= aboutTTL || leftToExpire) && m.answersFor(c) {
			broken = []Violation{{Property: trace.Stall, Culprit: c.owner, Victim: waiter, Unexcused: c.taken && m.Workers[c.owner].fresh}}
		}
	}
	m.dropClaims(e.Keys, Expired)
	return broken
}

func longestTTL(keys []store.Key) (longest time.Duration) {
	for _, key := range keys {
		longest = max(longest, key.TTL)
	}
	return longest
}

func (k Worker) waits() bool { return k.Phase == Waiting && !k.Cancelled }
func (k Worker) works() bool { return k.Phase == Working }

// find returns the first worker that fits, or nobody.
func (m *Monitor) find(fits func(Worker) bool) int { return slices.IndexFunc(m.Workers, fits) }

func (m *Monitor) inProcessOf(i int, change func(*Worker)) {
	for j := range m.Workers {
		if m.ProcessOf[j] == m.ProcessOf[i] {
			change(&m.Workers[j])
		}
	}
}
