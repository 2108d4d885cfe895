package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/internal/words"
	"github.com/redis/go-redis/v9"
)

const (
	// lockKey is the name that the simulator's workers ask for. Ours put a prefix before it.
	lockKey = "lock"
	// prefixMark stands for that prefix in the script, and shows where a lock puts it.
	prefixMark = "<prefix>"

	// firstTTL leaves real commands 300ms between two timers of the course's locks.
	firstTTL   = 900 * time.Millisecond
	longestRun = 2 * time.Minute
)

// script is the simulated run that a real one follows.
type script struct{ simulator.Trace }

func newScript(ctx context.Context, newLock simulator.NewLock, schedule string) (script, error) {
	trace, err := simulator.Replay(ctx, func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		withLock := newLock(rdb, ttl)
		return func(ctx context.Context, key string, work func(context.Context) error) error {
			return withLock(ctx, prefixMark+key, work)
		}
	}, schedule)
	if err != nil {
		return script{}, err
	}
	s := script{trace}
	return s, s.check()
}

// check refuses what cannot be played on any server.
func (s script) check() error {
	if !canPause && s.count(simulator.Pause) > 0 {
		return fmt.Errorf("%w: a pause is a SIGSTOP, which this system lacks", ErrNotForReal)
	}
	for _, key := range s.keys() {
		if !strings.Contains(key.Name, prefixMark) {
			return errOutside("the key " + key.Name)
		}
	}
	for _, e := range s.Events {
		if e.Reply == words.Blocks {
			return fmt.Errorf("%w: at step %d a command blocks, and the gate passes on only those that answer at once", ErrNotForReal, e.Step)
		}
	}
	return nil
}

func (s script) count(fault simulator.Fault) (n int) {
	for _, e := range s.Events {
		if e.Fault == fault {
			n++
		}
	}
	return n
}

// keys lists each key that the simulated Redis ever held.
func (s script) keys() (keys []simulator.Key) {
	for _, e := range s.Events {
		for _, key := range e.Keys {
			if !slices.ContainsFunc(keys, func(known simulator.Key) bool { return known.Name == key.Name }) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func (s script) mentions(word string) bool {
	return slices.ContainsFunc(s.Events, func(e simulator.Event) bool { return strings.Contains(e.Text, word) })
}

// unmarked is a script's text as the simulator would show it.
func unmarked(text string) string { return strings.ReplaceAll(text, prefixMark, "") }

// isEndlessWait tells whether an event is the folded rest of a deadlock.
func isEndlessWait(e simulator.Event) bool { return breaks(e, simulator.Deadlock) }

// stretch returns the factor by which real time is longer, for a TTL of at least ttl.
func (s script) stretch(ttl time.Duration) time.Duration {
	factor := (ttl + s.TTL - 1) / s.TTL
	// A lock may treat whole seconds differently, so a fraction stays a fraction.
	if s.TTL%time.Second != 0 && factor*s.TTL%time.Second == 0 {
		factor++
	}
	return factor
}

func (s script) checkLength(stretch time.Duration) error {
	var length time.Duration
	for _, e := range s.Events {
		if isEndlessWait(e) {
			length += 2 * s.TTL
		} else {
			length = e.At
		}
	}
	if length *= stretch; length > longestRun {
		return fmt.Errorf("%w: it would take %v, and the limit is %v", ErrNotForReal, length, longestRun)
	}
	return nil
}
