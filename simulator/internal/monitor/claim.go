package monitor

import (
	"math/bits"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/token"
	"example.com/locklab/simulator/trace"
)

// claim says whose a lock key is: the worker whose token it holds or, without
// tokens, the one that wrote it and got in.
type claim struct {
	key    string
	owner  int
	writer int  // changed it last, if it holds no token
	taken  bool // false while a lock that was handed to owner waits to be picked up, or after its turn
	// interrupted is set if its owner was paused or delayed, and may have lost time to release it.
	interrupted bool
	age         time.Duration // since its owner took or renewed it, up to a lease
}

// Loss is how a worker's lock went away. It is 0 if it did not.
type Loss uint8

// The losses.
const (
	Expired Loss = iota + 1
	FailedOver
	Removed
)

// Owner returns the worker whose lock a key is, or observe.Nobody.
func (m *Monitor) Owner(key string) int { return m.claimOn(key).owner }

// Owns tells whether a lock key is a worker's, on more than half of the servers.
func (m *Monitor) Owns(i int) bool {
	var servers uint
	for _, c := range m.claims {
		if server, _ := store.Split(c.key); c.owner == i {
			servers |= 1 << server
		}
	}
	return bits.OnesCount(servers) > m.Servers/2
}

func unclaimed(key string) claim { return claim{key: key, owner: nobody, writer: nobody} }

func (m *Monitor) claimOn(key string) claim {
	for _, c := range m.claims {
		if c.key == key {
			return c
		}
	}
	return unclaimed(key)
}

// setClaim replaces the claim on a key, and notes who loses a lock by that.
func (m *Monitor) setClaim(c claim, how Loss) {
	former := m.Owner(c.key)
	m.claims = slices.DeleteFunc(m.claims, func(old claim) bool { return old.key == c.key })
	if c != unclaimed(c.key) {
		m.claims = append(m.claims, c)
	}
	if former != nobody && !m.Owns(former) {
		m.Workers[former].Lost = how
	}
	if c.owner != nobody && m.Owns(c.owner) {
		m.Workers[c.owner].Lost = 0
	}
}

// dropClaims ends the claims on keys that are gone.
func (m *Monitor) dropClaims(keys []store.Key, how Loss) {
	for _, c := range slices.Backward(m.claims) {
		if store.Find(keys, c.key) == nil {
			m.setClaim(unclaimed(c.key), how)
		}
	}
}

func (m *Monitor) failOver(keys []store.Key) {
	if m.Servers > 1 { // the others keep their keys
		m.dropClaims(keys, FailedOver)
		return
	}
	m.dropClaims(nil, FailedOver)
	for _, c := range m.synced {
		if store.Find(keys, c.key) != nil {
			m.setClaim(c, 0)
		}
	}
	m.synced = m.synced[:0]
}

func (m *Monitor) disturb(i int) {
	m.disturbed = true
	for j := range m.claims {
		if c := &m.claims[j]; c.owner != nobody && m.ProcessOf[c.owner] == m.ProcessOf[i] {
			c.interrupted = true
		}
	}
}

// leaveBehind marks the keys of a worker's earlier turn, which anyone may clear away.
func (m *Monitor) leaveBehind(i int) {
	for j := range m.claims {
		if c := &m.claims[j]; c.owner == i {
			c.taken = false
		}
	}
}

// answersFor tells whether a key's owner could have used it or released it.
func (m *Monitor) answersFor(c *claim) bool {
	return c.owner != nobody && m.Workers[c.owner].Phase != Crashed && !c.interrupted
}

func (m *Monitor) breaksIn(entrant, inside int) bool {
	return m.Workers[entrant].Lost == 0 && !m.Owns(entrant) &&
		slices.ContainsFunc(m.claims, func(c claim) bool { return c.owner == inside && c.age < m.TTL })
}

func (m *Monitor) claimOnEntry(i int, keys []store.Key) {
	for _, key := range keys {
		c := m.claimOn(key.Name)
		if c.owner == i || c.writer == i || c.owner == nobody && m.LockKeys.Has(key.Name) && slices.Contains(key.Items.Makers(), i) {
			c.owner, c.taken = i, true
			m.setClaim(c, Removed)
		}
	}
}

// judgeChanges follows the claims through a request, and returns the harm that it did to others.
func (m *Monitor) judgeChanges(call *observe.Call) (broken []Violation) {
	for _, change := range call.Changes {
		if !m.LockKeys.Has(change.Key) {
			continue
		}
		if change.Worker == nobody {
			m.setClaim(unclaimed(change.Key), Expired)
			continue
		}
		// A token that serves a whole process stands for whichever of its workers sends it.
		names := change.Items.Makers()
		if len(names) == 1 && m.sendsFor(change.Worker, names[0], call) && !carries(call, change.Worker) {
			names = []int{change.Worker}
		}
		before := m.claimOn(change.Key)
		after := m.claimAfter(before, change, names)
		// Anyone may clear away the lock of a worker that has crashed or gone.
		if before.taken && before.owner != change.Worker && m.Workers[before.owner].Phase < Returned {
			for _, property := range m.harm(before, after, change, call) {
				broken = append(broken, Violation{Property: property, Culprit: change.Worker, Victim: before.owner})
			}
		}
		lost := m.Workers[change.Worker].Lost
		if m.setClaim(after, Removed); len(broken) > 0 {
			m.Workers[change.Worker].Lost = lost // it explains the harm
		}
	}
	return broken
}

func (m *Monitor) claimAfter(c claim, change observe.Change, names []int) claim {
	me, releasing := change.Worker, m.Workers[change.Worker].Phase >= Releasing
	handedOn := len(names) == 1 && names[0] != me
	switch {
	case change.Effect == store.Removed:
		return unclaimed(c.key)
	case change.Effect == store.Renewed, slices.Contains(names, c.owner) && (c.owner != me || !releasing):
		if c.owner == me {
			c.taken, c.interrupted, c.age = true, false, 0
		}
		return c
	case releasing && c.owner == me && !handedOn: // released, though the key stays
		return unclaimed(c.key)
	case len(names) == 1:
		return claim{key: c.key, owner: names[0], writer: nobody, taken: !handedOn}
	case len(names) > 1: // as in a queue; whoever enters will claim it
		return unclaimed(c.key)
	case change.Effect == store.Created:
		return claim{key: c.key, owner: me, writer: me, taken: true}
	case c.writer == nobody || releasing: // the holder's token went, or this says "free"
		return claim{key: c.key, owner: nobody, writer: me}
	}
	c.writer = me // it owns the key only if it gets in
	return c
}

// harm tells what a change did to the lock that another live worker had taken.
func (m *Monitor) harm(before, after claim, change observe.Change, call *observe.Call) []trace.Property {
	culprit := m.Workers[change.Worker]
	switch {
	case change.Effect == store.Renewed:
		if !m.sendsFor(change.Worker, before.owner, call) { // one goroutine may renew for its whole process
			return []trace.Property{trace.ForeignRenew}
		}
	case after.owner == before.owner:
	case after.owner != change.Worker || culprit.Phase >= Releasing:
		return []trace.Property{trace.ForeignUnlock}
	case culprit.Phase == Working: // a renewal by SET
		return []trace.Property{trace.ForeignUnlock, trace.ForeignRenew}
	case change.HadTTL && before.age < m.TTL && (before.age > 0 || culprit.Lost != 0):
		// A waiter writes itself over a live lease. It may take over a lapsed one; and
		// if both found the key free at one moment, the harm is their overlap.
		return []trace.Property{trace.ForeignUnlock}
	}
	return nil
}

// sendsFor tells whether a worker's request holds the token of another worker of its process.
func (m *Monitor) sendsFor(sender, other int, call *observe.Call) bool {
	return sender != other && m.ProcessOf[sender] == m.ProcessOf[other] && carries(call, other)
}

func carries(call *observe.Call, worker int) bool {
	return slices.Contains(token.Makers(slices.Concat(call.Commands...)...), worker)
}
