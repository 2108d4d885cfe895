package live

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/process"
)

// lockVariable is set in a child's environment, to the name of its lock.
const lockVariable = "LOCKLAB_LIVE_LOCK"

// served names the locks that a copy of this program can run. Without it, a
// program that forgot Serve would start copies of itself without end.
var served []string

// Serve makes locks available to Replay. In a child process of Replay it runs
// one of them and never returns; in any other process it returns at once.
func Serve(locks ...Lock) {
	for _, lock := range locks {
		served = append(served, lock.Name)
	}
	at := slices.IndexFunc(locks, func(lock Lock) bool { return lock.Name == os.Getenv(lockVariable) })
	if at < 0 {
		return
	}
	parent := os.Stdout
	os.Stdout = os.Stderr // what a lock prints must not reach the gate
	if err := obey(locks[at], gob.NewDecoder(os.Stdin), gob.NewEncoder(parent)); !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(1) // a parent that is well ends its children itself
}

// setup is the first thing that a child reads.
type setup struct {
	Key     string
	TTL     time.Duration
	Callers int
}

// order is each later thing. With no inputs it only asks for the view.
type order struct{ Inputs []process.Input }

// obey answers each order with a view, once the lock has done what it will.
func obey(lock Lock, orders *gob.Decoder, views *gob.Encoder) error {
	if err := views.Encode(process.RealView{}); err != nil {
		return err
	}
	var s setup
	if err := orders.Decode(&s); err != nil {
		return err
	}
	p := process.StartReal(process.Config{NewLock: lock.New, TTL: s.TTL, Key: s.Key, Callers: s.Callers})
	for {
		if err := views.Encode(p.View()); err != nil {
			return err
		}
		var next order
		if err := orders.Decode(&next); err != nil {
			return err
		}
		for _, input := range next.Inputs {
			p.Apply(input)
		}
	}
}
