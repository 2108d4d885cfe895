// Package course lists the locks that the command, the docs and the page show.
package course

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"example.com/locklab/simulator"
)

// Group is the part of the course that a lock belongs to.
type Group string

// The groups.
const (
	Basic   Group = "basic"   // stages 1 to 5
	Beyond  Group = "beyond"  // stages 6 to 8
	Answer  Group = "answer"  // to a question that comes after stage 5
	Pitfall Group = "pitfall" // a stage with one thing wrong
	Variant Group = "variant" // a stage written another way
	Own     Group = "own"     // the learner's: see Mine
)

// Lock is one lock of the course, or one scenario.
type Lock struct {
	Name  string `json:"name"` // "stage4", or a pitfall's name
	Group Group  `json:"group"`
	File  string `json:"file"` // its source, as a path in locklab.Files
	Idea  string `json:"idea"` // how it works, or what is wrong with it, in a few words
	// Fault breaks Property: the failure that its lesson is about. These say what
	// to tell first. Verdicts come from the simulator alone.
	Fault    simulator.Fault    `json:"fault,omitempty"`
	Property simulator.Property `json:"property,omitempty"`
	Servers  int                `json:"servers,omitempty"` // that it usually has, if several
	// Next names the lock to compare it with: the next stage, or a pitfall's fix.
	Next string            `json:"next,omitempty"`
	New  simulator.NewLock `json:"-"`

	// Scenario stands in place of New if the entry is business code with an invariant.
	// The methods in run.go work on either.
	Scenario func(workers int, ttl time.Duration) simulator.Scenario `json:"-"`
	Story    string                                                  `json:"scenario,omitempty"` // what its workers do, and its invariant
	Workers  int                                                     `json:"workers,omitempty"`  // how many it needs, if not 2
}

// Locks is All without the scenarios, so each of them has a New.
func Locks() []Lock {
	return slices.DeleteFunc(All(), func(l Lock) bool { return l.Scenario != nil })
}

// All returns stages 1 to 8, the answers, and then the pitfalls and the variants.
func All() []Lock {
	return slices.Concat(stages, serverAnswers, releaseAnswers, scenarioAnswers, pitfallLocks)
}

// In returns the locks of some groups, in the order of Locks.
func In(groups ...Group) []Lock {
	return slices.DeleteFunc(Locks(), func(l Lock) bool { return !slices.Contains(groups, l.Group) })
}

// IsStage tells whether the lock has a numbered folder to itself.
func (l Lock) IsStage() bool { return l.Group == Basic || l.Group == Beyond || l.Group == Own }

// Folder is the path of its Go package in the module.
func (l Lock) Folder() string { return path.Dir(l.File) }

// Package is the name of its Go package, such as "stage4_uuid".
func (l Lock) Package() string { return path.Base(l.Folder()) }

// Faults returns the faults to try when the user names none.
func (l Lock) Faults() []simulator.Fault {
	if l.Group == Basic {
		return simulator.BasicFaults()
	}
	if l.Scenario != nil && l.Fault == simulator.None { // it is broken already, and faults only add states
		return []simulator.Fault{simulator.None}
	}
	return simulator.FaultsFor(l.Servers)
}

// Find is FindIn for the course's own entries.
func Find(name string) (Lock, error) { return FindIn(All(), name) }

// FindIn returns the lock that a user means by "stage4", "Stage 4", "4",
// "stage4_uuid", "./stage4_uuid/" or the path of its source.
func FindIn(locks []Lock, name string) (Lock, error) {
	typed := "/" + plain(path.Clean(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/")))
	var names []string
	for _, l := range locks {
		endsTyped := func(s string) bool { return strings.HasSuffix(typed, "/"+plain(s)) }
		if l.IsStage() && "stage"+typed[1:] == l.stage() || slices.ContainsFunc(l.spellings(), endsTyped) {
			return l, nil
		}
		names = append(names, l.Name)
	}
	return Lock{}, fmt.Errorf("unknown lock %.60q: choose from %s", name, strings.Join(names, ", "))
}

// stage is "stage4" for the folder stage4_uuid.
func (l Lock) stage() string {
	stage, _, _ := strings.Cut(l.Package(), "_")
	return stage
}

func (l Lock) spellings() []string {
	file := path.Base(l.File)
	switch {
	case l.IsStage():
		return []string{l.Name, l.stage(), l.Package(), l.Package() + "/" + file}
	case file == "lock.go": // too many have that name
		return []string{l.Name, l.Package() + "/" + file}
	}
	return []string{l.Name, file}
}

// plain drops what differs between two ways to type one name.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Dash, unicode.Quotation_Mark) || r == '_' || r == '`' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
