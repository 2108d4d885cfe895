// Package fencing holds what stages 7 and 8 share: the names of their keys,
// the counter behind fencing numbers, and the receipts for releases.
package fencing

import (
	"context"
	_ "embed" // for the Lua source
	"strings"

	"example.com/locklab/beyond/internal/watchdog"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

//go:embed fencing.lua
var prelude string

// NewScript makes a script that can use the names defined in fencing.lua.
func NewScript(source string) *redis.Script { return redis.NewScript(prelude + source) }

// Keys names a lock's keys: the lock, its counter, its receipts, and one more
// for each suffix. A script may only touch keys of one Cluster slot, and a
// key's slot comes from its first {braces}, or else from all of it.
func Keys(name string, suffixes ...string) []string {
	tag := "{" + name + "}"
	if name == "" || strings.ContainsAny(name, "{}") {
		// No tag is sure to have this name's slot, so the lock gets the tag too.
		// The extra brace keeps the tag from being empty, or a plain name's.
		tag = "{" + tag
		name = tag
	}
	keys := append(make([]string, 0, 3+len(suffixes)), name, tag+":fence", tag+":receipts")
	for _, suffix := range suffixes {
		keys = append(keys, tag+suffix)
	}
	return keys
}

// Release runs a script that answers whether it, or an earlier copy of it,
// released the lease.
func Release(ctx context.Context, script *redis.Script, keys []string, l *watchdog.Lease) error {
	released, err := script.Run(ctx, l.Redis, keys, l.Token, l.Fence).Int()
	// With no number, this only tidies up after a failed attempt: nothing is lost.
	if err == nil && released == 0 && l.Fence != 0 {
		return lock.ErrLost
	}
	return err
}
