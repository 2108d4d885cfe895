package store

import (
	"slices"
	"time"

	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/token"
)

// save reads back the keys that commands have named, and judges what worker did to them.
func (x *execution) save(worker int) {
	engine, keys := x.redis.engine, slices.Clone(x.next.Keys)
	slices.Sort(x.named)
	for _, name := range slices.Compact(x.named) {
		key, err := engine.read(name)
		x.fail(err)
		switch at, existed := findKey(keys, name); {
		case existed && key.Type == "":
			x.changed(&keys[at], judge.Removed, worker)
			keys = slices.Delete(keys, at, at+1)
		case existed:
			key.Lock, key.Claim = keys[at].Lock, keys[at].Claim
			x.changed(&key, effectOn(&keys[at], &key), worker)
			keys[at] = key
		case key.Type != "":
			key.Lock, key.Claim = slices.Contains(x.redis.lockKeys, Pattern(name)), judge.Unclaimed
			x.changed(&key, effectOn(nil, &key), worker)
			keys = slices.Insert(keys, at, key)
		}
		engine.markTTL(&key)
	}
	x.next.Keys, engine.loaded, x.named = keys, keys, nil
}

// effectOn compares a key with what it was, and takes the mark off its TTL.
func effectOn(old, key *Key) judge.Effect {
	marked := key.TTL
	key.TTL = key.TTL.Truncate(time.Millisecond)
	switch {
	case old == nil:
		return judge.Created
	case old.Type != key.Type || !slices.Equal(old.Items, key.Items):
		return judge.Rewritten
	case marked != old.TTL+untouched && (marked != 0 || old.TTL != 0):
		return judge.Renewed
	}
	return judge.Untouched
}

func (x *execution) changed(key *Key, effect judge.Effect, worker int) {
	if effect == judge.Untouched {
		return
	}
	x.next.touch(key.Name)
	if !key.Lock {
		return
	}
	change := judge.Change{Worker: worker, Effect: effect, Named: key.named()}
	if worker == x.request.Worker { // or else it is a waiter whose blocked command has been served
		change.Phase = x.request.Phase
	}
	claim, offence := key.Claim.AfterShared(change, x.request.Sibling, x.carries)
	if offence != judge.NoOffence {
		x.result.Wrongs = append(x.result.Wrongs, Wrong{offence, worker, key.Claim.Owner})
	}
	key.Claim = claim
}

// carries tells whether the request holds a token that worker made.
func (x *execution) carries(worker int) bool {
	return slices.ContainsFunc(token.In(slices.Concat(x.request.Commands...)...), func(t token.Token) bool { return t.Owner == worker+1 })
}
