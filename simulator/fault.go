package simulator

import (
	"fmt"
	"slices"
	"strings"
)

// Fault is something that goes wrong around a lock.
type Fault string

// The faults. Meaning describes each.
const (
	None      Fault = "none"
	Crash     Fault = "crash"
	Slow      Fault = "slow"
	Expire    Fault = "expire"
	Pause     Fault = "pause"
	Panic     Fault = "panic"
	Cancel    Fault = "cancel"
	LostReply Fault = "lost-reply"
	Failover  Fault = "failover"
)

// BasicFaults returns the faults that the five stages teach.
func BasicFaults() []Fault { return []Fault{Crash, Slow, Expire, Pause} }

// AllFaults returns every fault but None.
func AllFaults() []Fault { return append(BasicFaults(), Panic, Cancel, LostReply, Failover) }

// Meaning says in plain words what the fault does.
func (f Fault) Meaning() string {
	return map[Fault]string{
		None:      "nothing goes wrong; only the order of steps varies",
		Crash:     "the process dies, and nothing more of it reaches Redis",
		Slow:      "the work outlasts the TTL",
		Expire:    "the TTL runs out now, wherever the holder is",
		Pause:     "the whole process freezes, for up to more than a TTL",
		Panic:     "the work panics; deferred calls run",
		Cancel:    "the caller's context is cancelled",
		LostReply: "Redis runs a command, the reply is lost, and go-redis resends",
		Failover:  "Redis comes back without its recent writes and its scripts",
	}[f]
}

// ParseFault reads a fault's name, ignoring letter case and surrounding spaces.
func ParseFault(name string) (Fault, error) {
	valid := append([]Fault{None}, AllFaults()...)
	fault := Fault(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(valid, fault) {
		return "", fmt.Errorf("unknown fault %q: choose from %s", name, joinFaults(valid))
	}
	return fault, nil
}

func joinFaults(faults []Fault) string {
	names := make([]string, len(faults))
	for i, fault := range faults {
		names[i] = string(fault)
	}
	return strings.Join(names, ", ")
}
