package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"example.com/locklab/compare/internal/measure"
	"example.com/locklab/lock"
)

// A setting is one row of the tables.
type setting struct {
	clients, keys int
	hold, rest    time.Duration
}

// settings returns the rows that the docs publish.
func settings() []setting {
	const ms = time.Millisecond
	return []setting{
		lesson,
		{64, 1, ms, 10 * ms}, // with a rest, a polled lock stands idle
		{8, 1, 0, 0},         // stage 8's lowest p99 gain
		{256, 1, 10 * ms, 0}, // its lowest with a hold
		{64, 8, 0, 0},        // its lowest rate against a peer, under contention
		{1, 1, 0, 0},         // the cost of a free lock
		{8, 8, 0, 0},         // its lowest rate against a peer
	}
}

// alone tells whether each client has a key to itself.
func (s setting) alone() bool { return s.clients == s.keys }

func (s setting) String() string {
	return fmt.Sprintf("clients %d, keys %d, hold %v, rest %v", s.clients, s.keys, s.hold, s.rest)
}

// lap is about how long it takes to serve every client once.
func (s setting) lap() time.Duration {
	return (s.hold + 500*time.Microsecond) * time.Duration(s.clients/s.keys)
}

// An outcome is how one contender did.
type outcome struct {
	name string
	measure.Result
	usage // for each turn
}

// A race is one setting, with an outcome for each contender.
type race struct {
	setting
	outcomes []outcome
}

// A track is what all races share.
type track struct {
	addr       string
	contenders []contender
	window     time.Duration
	rounds     int
}

// fairLaps is how often a fair lock must go round for its fairness to show:
// when the window ends, some clients are always one turn ahead.
const fairLaps = 6

// race lets the contenders take turns, so that a busy moment of the machine
// hits them alike, and keeps the round of each with the median rate.
func (t track) race(ctx context.Context, s setting) (race, error) {
	window := max(t.window, fairLaps*s.lap())
	rounds := max(1, t.rounds*int(t.window)/int(window))
	runs := make([][]outcome, len(t.contenders))
	for range rounds {
		for i, c := range t.contenders {
			run, err := t.run(ctx, c, s, window)
			if err != nil {
				return race{}, fmt.Errorf("%s (%v): %w", c.name, s, err)
			}
			runs[i] = append(runs[i], run)
		}
	}
	r := race{setting: s}
	for _, own := range runs {
		slices.SortFunc(own, byRate)
		r.outcomes = append(r.outcomes, own[rounds/2])
	}
	return r, nil
}

func byRate(a, b outcome) int    { return cmp.Compare(a.Rate, b.Rate) }
func byP99(a, b outcome) int     { return cmp.Compare(a.Wait(99), b.Wait(99)) }
func byLongest(a, b outcome) int { return cmp.Compare(a.Wait(100), b.Wait(100)) }

func (t track) run(ctx context.Context, c contender, s setting, window time.Duration) (_ outcome, err error) {
	session := newSession(t.addr)
	defer session.close()
	if err := session.admin.FlushAll(ctx).Err(); err != nil {
		return outcome{}, err
	}
	locks := make([]lock.Func, s.clients)
	for i := range locks {
		if locks[i], err = c.open(session); err != nil {
			return outcome{}, err
		}
	}

	// The warm-up opens connections and loads scripts, on keys of its own.
	warmUp := measure.Load{Duration: 100 * time.Millisecond, Grace: 300 * time.Millisecond, Keys: s.keys, Prefix: "warm"}
	if _, err := measure.Run(ctx, locks, warmUp); err != nil {
		return outcome{}, err
	}
	runtime.GC()

	before, err := session.usage(ctx)
	if err != nil {
		return outcome{}, err
	}
	load := measure.Load{Duration: window, Grace: time.Second + s.lap()*3/2, Keys: s.keys, Hold: s.hold, Rest: s.rest}
	result, err := measure.Run(ctx, locks, load)
	if err != nil {
		return outcome{}, err
	}
	if result.Overlaps > 0 {
		return outcome{}, fmt.Errorf("two clients held one key, %d times", result.Overlaps)
	}
	after, err := session.usage(ctx)
	turns := float64(max(result.Runs, 1))
	return outcome{c.name, result, usage{(after.commands - before.commands) / turns, (after.cpuSeconds - before.cpuSeconds) / turns}}, err
}
