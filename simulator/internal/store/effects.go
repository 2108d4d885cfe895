package store

import (
	"slices"
	"time"
)

// Effect is what happened to a key.
type Effect uint8

// The effects.
const (
	Untouched Effect = iota
	Created
	Rewritten // its contents changed
	Renewed   // its TTL was set or removed, and its contents stayed
	Removed
)

// Change is one request's effect on one key.
type Change struct {
	Process, Caller int
	Effect          Effect
	Before, After   Key // only the name is set where the key does not exist
}

// EffectOn compares a key with what it was. renewed tells whether its TTL was set.
func EffectOn(before, after Key, renewed bool) Effect {
	switch {
	case before.Type == "" && after.Type == "":
		return Untouched
	case before.Type == "":
		return Created
	case after.Type == "":
		return Removed
	case before.Type != after.Type || !before.Items.Equal(after.Items):
		return Rewritten
	case renewed:
		return Renewed
	}
	return Untouched
}

// write is a command that may have changed keys. Their names are among its arguments.
type write struct {
	command string
	args    []string
}

// save reads back the keys that commands have named, and notes how they changed.
func (x *execution) save(process, caller int) {
	named := make([]string, 0, 32)
	for _, w := range x.writes {
		named = append(named, w.args...)
	}
	slices.Sort(named)
	engine, keys, shared := x.redis.engine, x.next.Keys, true
	for _, name := range slices.Compact(named) {
		before := Key{Name: name}
		at, existed := findKey(keys, name)
		if existed {
			before = keys[at]
		}
		after, err := engine.read(before, x.writes)
		x.fail(err)
		renewed := after.TTL != before.TTL+untouched && (after.TTL != 0 || before.TTL != 0)
		if after.TTL = after.TTL.Round(time.Millisecond); renewed {
			engine.markTTL(&after)
		}
		effect := EffectOn(before, after, renewed)
		if effect == Untouched {
			continue
		}
		if shared {
			keys, shared = slices.Clone(keys), false
		}
		if keys = slices.Delete(keys, at, at+count(existed)); effect != Removed {
			keys = slices.Insert(keys, at, after)
		}
		x.next.touch(name)
		x.result.Changes = append(x.result.Changes, Change{process, caller, effect, before, after})
	}
	x.next.Keys, engine.loaded, x.writes = keys, keys, x.writes[:0]
}
