package live

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/internal/judge"
	"example.com/locklab/simulator/internal/words"
)

// key is a key on the server, and whose it is.
type key struct {
	stored
	lock  bool
	claim judge.Claim
}

// wrong is something that a command did to a worker's lock.
type wrong struct {
	offence judge.Offence
	victim  int
}

// readKeys looks at the server after a request of sender, or after none if that
// is judge.Nobody. It returns the wrongs that the request did.
func (r *run) readKeys(ctx context.Context, sender int, commands [][]string) (wrongs []wrong, err error) {
	found, now, err := r.server.read(ctx, r.keyNames())
	if err != nil {
		return nil, fmt.Errorf("read the lock's keys: %w", err)
	}
	r.lastRead = time.Now()
	// A key that is past its time was taken by the server's clock, not by the request.
	r.setKeys(words.Expired, slices.DeleteFunc(slices.Clone(r.keys), func(old key) bool {
		unchanged := func(s stored) bool { return s.name == old.name && s.expires == old.expires }
		return old.expires > 0 && old.expires <= now && !slices.ContainsFunc(found, unchanged)
	}))

	change := func(k *key, effect judge.Effect) {
		if !k.lock || sender == judge.Nobody {
			return
		}
		carries := func(worker int) bool { return slices.Contains(r.names.makers(slices.Concat(commands...)), worker) }
		change := judge.Change{Worker: sender, Phase: judge.Phase(min(r.workers[sender].phase, releasing)), Effect: effect, Named: r.names.makers(k.items)}
		claim, offence := k.claim.AfterShared(change, r.sibling(sender), carries)
		if offence != judge.NoOffence {
			wrongs = append(wrongs, wrong{offence, k.claim.Owner})
		}
		k.claim = claim
	}
	var next []key
	for _, s := range found {
		k, old := key{s, r.isLock(s.name), judge.Unclaimed}, findKey(r.keys, s.name)
		if old != nil {
			k.claim = old.claim
		}
		if change(&k, effectOn(old, s)); k.lock {
			r.lease = max(r.lease, k.ttl)
		}
		next = append(next, k)
	}
	for _, old := range r.keys {
		if findKey(next, old.name) == nil {
			change(&old, judge.Removed)
		}
	}
	r.setKeys(words.Removed, next)
	return wrongs, nil
}

func effectOn(old *key, now stored) judge.Effect {
	switch {
	case old == nil:
		return judge.Created
	case old.kind != now.kind || !slices.Equal(old.items, now.items):
		return judge.Rewritten
	case old.expires != now.expires:
		return judge.Renewed
	}
	return judge.Untouched
}

// keyNames lists the keys to look at: those that commands have named, and those
// that the script knows, since Lua can make up a name. A SCAN at every step would
// take too long on a server with many keys.
func (r *run) keyNames() []string {
	all := slices.Clone(r.named)
	for _, k := range r.scriptKeys {
		all = append(all, r.names.real(k.Name))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// isLock goes by the simulator's survey of which keys stand for the lock.
func (r *run) isLock(name string) bool {
	return slices.ContainsFunc(r.scriptKeys, func(k simulator.Key) bool { return k.Lock && r.names.real(k.Name) == name })
}

func findKey(keys []key, name string) *key {
	if at := slices.IndexFunc(keys, func(k key) bool { return k.name == name }); at >= 0 {
		return &keys[at]
	}
	return nil
}

// setKeys notes who loses a lock by the change, and how.
func (r *run) setKeys(how words.Loss, next []key) {
	for i := range r.workers {
		owns := func(k key) bool { return k.lock && k.claim.Owner == i }
		if slices.ContainsFunc(next, owns) {
			r.workers[i].lost = 0
		} else if slices.ContainsFunc(r.keys, owns) {
			r.workers[i].lost = how
		}
	}
	r.keys = next
}

func (r *run) shownKeys() []simulator.Key {
	shown := []simulator.Key{}
	for _, k := range r.keys {
		key := simulator.Key{Name: r.names.show(k.name), Value: r.names.show(words.Value(k.kind, k.items)), TTL: k.ttl, Lock: k.lock}
		if k.claim.Owner != judge.Nobody {
			key.Owner = words.Worker(k.claim.Owner)
		}
		shown = append(shown, key)
	}
	return shown
}
