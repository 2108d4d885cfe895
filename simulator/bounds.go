package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/trace"
)

// The limits and defaults of a search.
const (
	WorkerLimit = model.WorkerLimit // 8
	ServerLimit = store.ServerLimit // 7
	FaultLimit  = 8
	TTLLimit    = model.TTLLimit  // an hour
	StepLimit   = model.StepLimit // of a schedule: 10,000
	// DefaultTTL, 300 ms, is three retries long, which keeps timelines short.
	DefaultTTL      = model.DefaultTTL
	DefaultMemoryMB = 1024
	MemoryLimitMB   = 64 * 1024
)

// Layout says how workers are spread over processes.
type Layout string

// The layouts.
const (
	// BothLayouts searches Apart, and then spot-checks two Shared workers: one
	// fault anywhere in a fixed order of steps, or two changes to that order.
	BothLayouts Layout = ""
	// Apart gives each worker a process and a lock value of its own.
	Apart Layout = "apart"
	// Shared makes A and B two goroutines that call one lock value. They may share
	// anything, so no orders merge: a lock with timers needs MaxReorders.
	Shared Layout = "shared"
)

// Bounds limit a search.
type Bounds struct {
	Workers   int     `json:"workers"`    // 1 to WorkerLimit
	MaxFaults int     `json:"max_faults"` // in one run, 0 to FaultLimit
	Faults    []Fault `json:"faults"`     // the kinds to try; none if empty

	// The zero values of the rest are good defaults.
	TTL    time.Duration `json:"ttl_ns"` // passed to the lock, in whole milliseconds; a Report has the one that it used
	Layout Layout        `json:"layout,omitempty"`
	// Servers is for a lock from OnServers: up to ServerLimit, or 0 for its usual number.
	Servers int `json:"servers,omitempty"`
	// FirstFault, if set, strikes before any of Faults does, and counts among MaxFaults.
	FirstFault Fault `json:"first_fault,omitempty"`
	// Turns is how often A acquires the lock, up to 8. The others acquire it once, as A does by default.
	Turns int `json:"turns,omitempty"`
	// Warn adds an invariant: when a worker has lost its lock, its work's context is
	// cancelled by the end of its last lease, and before it takes the lock again.
	Warn bool `json:"warn,omitempty"`
	// Each worker's work takes no time, or else Work. All workers arrive at once, or else
	// all but A come Arrival late. Neither costs a fault.
	Work    time.Duration `json:"work_ns,omitempty"`
	Arrival time.Duration `json:"arrival_ns,omitempty"`
	// Slow work or a pause can last a TTL, and go on up to LongestFault while it keeps a
	// waiter out. A delay can always last that long. It is at least the TTL, and by default about three.
	LongestFault time.Duration `json:"longest_fault_ns,omitempty"`
	// The search sets these two: by how much a clock is wrong, and the shortest wait that is a deadlock.
	// For a scenario you can raise the second.
	Skew          time.Duration `json:"skew_ns,omitempty"`
	DeadlockAfter time.Duration `json:"deadlock_after_ns,omitempty"`
	// MaxReorders, unless 0, allows only so many changes to a fixed order of steps.
	MaxReorders int `json:"max_reorders,omitempty"`
	MemoryMB    int `json:"memory_mb"` // the search stops, incomplete, at this estimate
	// Progress, if set, is told now and then how many states have been seen.
	Progress func(states int) `json:"-"`
}

// checked fills in the defaults and refuses what is out of range.
func (b Bounds) checked() (Bounds, error) {
	b.TTL, b.MemoryMB = cmp.Or(b.TTL, DefaultTTL), cmp.Or(b.MemoryMB, DefaultMemoryMB)
	faults, err := checkedFaults(b.Faults)
	if b.Faults = faults; b.FirstFault != "" && err == nil {
		b.FirstFault, err = ParseFault(string(b.FirstFault))
	}
	switch {
	case b.Layout != BothLayouts && b.Layout != Apart && b.Layout != Shared:
		return b, fmt.Errorf("unknown layout %q: choose %s or %s", b.Layout, Apart, Shared)
	case b.Layout == Shared && b.Workers == 1:
		return b, fmt.Errorf("the layout %s needs at least 2 workers", Shared)
	case b.Layout == BothLayouts && b.Workers == 1:
		b.Layout = Apart
	}
	return b, cmp.Or(err, b.setup().Check(), model.InRange("max faults", b.MaxFaults, 0, FaultLimit),
		model.InRange("max reorders", b.MaxReorders, 0, StepLimit), model.InRange("memory in MB", b.MemoryMB, 1, MemoryLimitMB))
}

// setup is that of a run in which every worker is on time.
func (b Bounds) setup() model.Setup {
	return model.Setup{
		Workers: b.Workers, Shared: b.Layout == Shared, TTL: b.TTL, LongestFault: b.LongestFault, Work: b.Work, Arrival: b.Arrival,
		Servers: b.Servers, Turns: b.Turns, Warn: b.Warn,
	}
}

// withCaps fills in the limits that depend on the lock.
func (b Bounds) withCaps(p model.Profile) Bounds {
	b.TTL, b.Servers = p.UsedTTL(), p.Several()
	lasts := func(f Fault) bool { return f == Slow || f == Pause || f == Delay }
	if b.DeadlockAfter = p.DeadlockAfter; b.MaxFaults > 0 && (slices.ContainsFunc(b.Faults, lasts) || lasts(b.FirstFault)) {
		b.LongestFault = p.LongestFault(b.LongestFault)
	}
	if b.Skew = 0; b.MaxFaults > 0 && slices.Contains(b.Faults, Skew) {
		b.Skew = p.Skew()
	}
	return b
}

// checkedFaults spells each fault one way, once.
func checkedFaults(names []Fault) ([]Fault, error) {
	faults := []Fault{}
	for _, name := range names {
		fault, err := ParseFault(string(name))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	return faults, nil
}

// Brief is String without the times and the layout.
func (b Bounds) Brief() string {
	workers, faults := plural(b.Workers, "worker"), "no faults"
	if b.Turns > 1 {
		workers += " (" + plural(b.Turns, "turn") + " for A)"
	}
	if b.Servers > 1 {
		workers += ", " + plural(b.Servers, "server")
	}
	if kinds := trace.Join(slices.DeleteFunc(slices.Clone(b.Faults), func(f Fault) bool { return f == None })); b.MaxFaults > 0 && kinds != "" {
		if b.FirstFault != "" {
			kinds = string(b.FirstFault) + ", and then " + kinds
		}
		faults = fmt.Sprintf("at most %s (%s)", plural(b.MaxFaults, "fault"), kinds)
	}
	if b.MaxReorders > 0 {
		faults += ", at most " + plural(b.MaxReorders, "change") + " to a fixed order of steps"
	}
	return workers + ", " + faults
}

// String gives the bounds in words, to go with any claim that nothing broke.
func (b Bounds) String() string {
	parts := []string{b.Brief() + ", TTL " + cmp.Or(b.TTL, DefaultTTL).String()}
	add := func(format string, value time.Duration) {
		if value > 0 {
			parts = append(parts, fmt.Sprintf(format, value))
		}
	}
	add("the work takes no time, or %v", b.Work)
	add("workers arrive together, or %v after A", b.Arrival)
	add("a fault lasts one TTL, or up to %v while others wait", b.LongestFault)
	add("a wrong clock is off by %v", b.Skew)
	add("a wait of %v counts as deadlock", b.DeadlockAfter)
	layout := "each worker is a process"
	switch {
	case b.Layout == Shared:
		layout = "A and B share one process"
	case b.Layout == BothLayouts && b.Workers != 1:
		layout += " (for two in one process, only some orders were tried)"
	}
	return strings.Join(append(parts, layout), "; ")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
