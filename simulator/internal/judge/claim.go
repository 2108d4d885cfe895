// Package judge decides who holds a lock and whether the stock was oversold,
// from what happens in Redis and in the work. It never asks the lock.
package judge

import "slices"

// Nobody stands in place of a worker's number. Workers count from 0.
const Nobody = -1

// Claim says whose a lock key is.
type Claim struct {
	Owner int
	// Taken is false while a lock that was handed to Owner waits to be picked up.
	Taken bool
	// Writer changed the key last. It identifies the holder of a lock without tokens.
	Writer int
}

// Unclaimed is the claim on a key that does not exist.
var Unclaimed = Claim{Owner: Nobody, Writer: Nobody}

// Effect is what a command did to a key.
type Effect int

// The effects.
const (
	Untouched Effect = iota
	Created
	Rewritten // its contents changed
	Renewed   // its TTL was set or removed, and its contents stayed
	Removed
)

// Phase is how far a worker has come.
type Phase uint8

// The phases, in order.
const (
	Waiting Phase = iota
	Working
	Releasing
)

// Change is one command's effect on one lock key.
type Change struct {
	Worker int
	Phase  Phase // of Worker
	Effect Effect
	Named  []int // the workers whose tokens the key holds afterwards
}

// Offence is a wrong done to the claim's owner, should that worker be alive.
type Offence int

// The offences.
const (
	NoOffence Offence = iota
	ForeignUnlock
	ForeignRenew
)

// After returns the claim that a change leaves, and what wrong the change did.
func (c Claim) After(change Change) (Claim, Offence) {
	next, offence := c, NoOffence
	switch change.Effect {
	case Untouched:
	case Removed:
		next, offence = Unclaimed, ForeignUnlock
	case Renewed:
		next.Taken = c.Taken || c.Owner == change.Worker
		offence = ForeignRenew
	case Created, Rewritten:
		next = c.written(change)
		offence = c.offenceOfWrite(change, next)
	}
	if !c.Taken || c.Owner == change.Worker {
		offence = NoOffence
	}
	return next, offence
}

// AfterShared is After for a worker that may share its process with sibling.
// carries tells whether the command holds a token that a worker made.
func (c Claim) AfterShared(change Change, sibling int, carries func(worker int) bool) (Claim, Offence) {
	// A token that serves a whole process stands for whichever caller sends it.
	if len(change.Named) == 1 && change.Named[0] == sibling && carries(sibling) && !carries(change.Worker) {
		change.Named = []int{change.Worker}
	}
	next, offence := c.After(change)
	// One goroutine may renew for all callers of its process.
	if offence == ForeignRenew && c.Owner == sibling && carries(sibling) {
		offence = NoOffence
	}
	return next, offence
}

func (c Claim) written(change Change) Claim {
	me, named := change.Worker, change.Named
	handedOn := len(named) == 1 && named[0] != me
	switch {
	case change.Phase == Releasing && c.Owner == me && !handedOn:
		return Unclaimed // released, though the key stays
	case len(named) == 0:
		return c.writtenWithoutToken(change)
	case slices.Contains(named, c.Owner):
		return Claim{Owner: c.Owner, Taken: c.Taken || c.Owner == me, Writer: Nobody}
	case len(named) == 1:
		return Claim{Owner: named[0], Taken: !handedOn, Writer: Nobody}
	}
	return Unclaimed // several are named, as in a queue; whoever enters will claim it
}

func (c Claim) writtenWithoutToken(change Change) Claim {
	me := change.Worker
	switch {
	case change.Effect == Created:
		return Claim{Owner: me, Taken: true, Writer: me}
	case c.Writer == Nobody || change.Phase == Releasing: // the holder's token went, or this says "free"
		return Claim{Owner: Nobody, Writer: me}
	}
	return Claim{Owner: c.Owner, Taken: c.Taken, Writer: me} // the writer owns it only if it gets in
}

func (c Claim) offenceOfWrite(change Change, next Claim) Offence {
	switch {
	case next.Owner == c.Owner:
		return NoOffence
	case next.Owner != change.Worker || change.Phase == Releasing:
		return ForeignUnlock
	case change.Phase == Working: // a renewal by SET
		return ForeignRenew
	}
	return NoOffence // a waiter that writes itself over a holder takes the lock, which shows as an overlap
}

// Entered returns the claim once worker has begun the work. named tells
// whether the key holds that worker's token.
func (c Claim) Entered(worker int, named bool) Claim {
	if c.Owner == worker || c.Writer == worker || c.Owner == Nobody && named {
		c.Owner, c.Taken = worker, true
	}
	return c
}
