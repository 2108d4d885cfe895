package trace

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
	Error     Fault = "error"
	Delay     Fault = "delay"
	Skew      Fault = "skew"
	Down      Fault = "down"
)

// BasicFaults returns the faults that the five stages teach.
func BasicFaults() []Fault { return []Fault{Crash, Slow, Expire, Pause} }

// AllFaults returns every fault but None.
func AllFaults() []Fault { return append(FaultsFor(1), Down) }

// FaultsFor returns the faults that can strike a lock on so many servers.
func FaultsFor(servers int) []Fault {
	if servers > 1 {
		return AllFaults()
	}
	return append(BasicFaults(), Panic, Cancel, LostReply, Failover, Error, Delay, Skew)
}

// Meaning says in plain words what the fault does.
func (f Fault) Meaning() string {
	return map[Fault]string{
		None:      "nothing goes wrong; only the order of steps varies",
		Crash:     "the process dies, and nothing more of it reaches Redis",
		Slow:      "the work outlasts the TTL",
		Expire:    "the TTL runs out now, wherever the holder is",
		Pause:     "the whole process freezes, and its TTL may run out",
		Panic:     "the work panics; deferred calls run",
		Cancel:    "the caller's context is cancelled",
		LostReply: "Redis runs a command, the reply is lost, and go-redis resends",
		Failover:  "Redis comes back without its scripts and without some or all of its last writes",
		Error:     "one call of the client fails, and Redis does not run it",
		Delay:     "a request or a reply is held up in the network; its process runs on",
		Skew:      "the clock of a process, or of Redis after a failover, is wrong by more than a TTL",
		Down:      "one of several servers stops answering",
	}[f]
}

// ParseFault reads a fault's name, ignoring letter case and surrounding spaces.
func ParseFault(name string) (Fault, error) {
	valid := append([]Fault{None}, AllFaults()...)
	fault := Fault(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(valid, fault) {
		return "", fmt.Errorf("unknown fault %q: choose from %s", name, Join(valid))
	}
	return fault, nil
}

// Join lists faults or properties with commas.
func Join[Name Fault | Property](names []Name) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = string(name)
	}
	return strings.Join(texts, ", ")
}
