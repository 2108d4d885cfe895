package words

import (
	"fmt"
	"time"
)

// Loss is how a worker's lock went away. It is 0 if it did not.
type Loss uint8

// The losses.
const (
	Expired Loss = iota + 1
	FailedOver
	Removed
)

func (l Loss) of(worker int) string {
	how := map[Loss]string{Expired: "had expired", FailedOver: "was lost in the failover", Removed: "was gone"}[l]
	if how == "" {
		return ""
	}
	return fmt.Sprintf(", after %s's own lock %s", Worker(worker), how)
}

// ForeignUnlock explains that property. lost is the culprit's.
func ForeignUnlock(culprit, victim int, lost Loss) string {
	return fmt.Sprintf("%s removed the lock that %s had taken%s.", Worker(culprit), Worker(victim), lost.of(culprit))
}

// ForeignRenew explains that property. lost is the culprit's.
func ForeignRenew(culprit, victim int, lost Loss) string {
	return fmt.Sprintf("%s reset the TTL of the lock that %s had taken%s.", Worker(culprit), Worker(victim), lost.of(culprit))
}

// Overlap explains that property.
func Overlap(entrant, inside int, entrantLost, insideLost Loss) string {
	why := insideLost.of(inside)
	if why == "" {
		why = entrantLost.of(entrant)
	}
	return fmt.Sprintf("%s started work while %s was still working%s.", Worker(entrant), Worker(inside), why)
}

// LostUpdate explains that property.
func LostUpdate(culprit, wrote, read int) string {
	return fmt.Sprintf("%s wrote a stock of %d from the %d that it had read before another sale: the shop oversold.",
		Worker(culprit), wrote, read)
}

// Stall explains that property.
func Stall(waiter int, unused time.Duration) string {
	return fmt.Sprintf("%s waited %v although nobody was working, and nobody had crashed or stopped.", Worker(waiter), unused)
}

// Obstacle is the lock key that keeps a waiter out.
type Obstacle struct {
	HasTTL        bool
	Owner         int
	Crashed, Gone bool // what became of Owner
}

// Deadlock explains that property. key is nil if no lock key exists.
func Deadlock(waiter int, unused time.Duration, key *Obstacle) string {
	return fmt.Sprintf("%s can never get the lock: %s.", Worker(waiter), whyStuck(unused, key))
}

func whyStuck(unused time.Duration, key *Obstacle) string {
	if key == nil {
		return fmt.Sprintf("nobody is working, yet nothing let it in for %v", unused)
	}
	trouble := "has no TTL"
	if key.HasTTL {
		trouble = "has a TTL that keeps being renewed"
	}
	switch {
	case key.Crashed:
		return fmt.Sprintf("%s crashed, and the key that it left %s", Worker(key.Owner), trouble)
	case key.Gone:
		return fmt.Sprintf("%s has gone, and the key that it left %s", Worker(key.Owner), trouble)
	}
	return "nobody is working, but the key is still there and " + trouble
}
