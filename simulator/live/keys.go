package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/store"
)

// readKeys looks at the server, and returns how its keys have changed. What time
// has not done, the request of sender has.
func (r *run) readKeys(ctx context.Context, sender int) (changes []observe.Change, err error) {
	// Lua can make up a name, so the script's keys count too. A SCAN at every step
	// would take too long on a server with many keys.
	names := slices.Clone(r.named)
	for _, name := range r.script.keys {
		names = append(names, r.names.real(name))
	}
	slices.Sort(names)
	names = slices.Compact(names)
	var found []stored
	for at, s := range r.servers {
		if s == nil {
			continue
		}
		keys, now, err := s.read(ctx, names)
		if err != nil {
			return nil, fmt.Errorf("read the lock's keys: %w", err)
		}
		for _, key := range keys {
			key.Name = store.On(at, key.Name)
			found = append(found, key)
		}
		for _, name := range names {
			changes = r.appendChanges(changes, store.On(at, name), found, now, sender)
		}
	}
	r.keys, r.lastRead = found, time.Now()
	return changes, nil
}

func (r *run) appendChanges(changes []observe.Change, name string, found []stored, now int64, sender int) []observe.Change {
	before, after, key := findKey(r.keys, name), findKey(found, name), r.names.simulated(name)
	if before.expires > 0 && before.expires <= now && before.expires != after.expires {
		changes, before = append(changes, observe.Change{Worker: observe.Nobody, Key: key, Effect: store.Removed}), stored{}
	}
	if effect := store.EffectOn(before.Key, after.Key, before.expires != after.expires); effect != store.Untouched {
		items := store.ItemsOf(r.names.simulatedAll(after.Items.All())...)
		changes = append(changes, observe.Change{Worker: sender, Key: key, Effect: effect, HadTTL: before.TTL > 0, Items: items})
	}
	return changes
}

func findKey(keys []stored, name string) stored {
	if at := slices.IndexFunc(keys, func(k stored) bool { return k.Name == name }); at >= 0 {
		return keys[at]
	}
	return stored{}
}

func (r *run) simulatedKeys() (keys []store.Key) {
	for _, k := range r.keys {
		keys = append(keys, store.Key{Name: r.names.simulated(k.Name), Type: k.Type, Items: store.ItemsOf(r.names.simulatedAll(k.Items.All())...), TTL: k.TTL})
	}
	slices.SortFunc(keys, func(a, b store.Key) int { return cmp.Compare(a.Name, b.Name) })
	return keys
}

// expire cuts the TTL of the lock short, and lets the server do the rest.
func (r *run) expire(ctx context.Context, at int) error {
	doomed := func(k stored) bool {
		server, _ := store.Split(k.Name)
		return server == at && k.TTL > 0 && r.monitor.LockKeys.Has(r.names.simulated(k.Name))
	}
	for _, k := range r.keys {
		if _, name := store.Split(k.Name); doomed(k) {
			if err := r.servers[at].observer.PExpire(ctx, name, time.Millisecond).Err(); err != nil {
				return err
			}
		}
	}
	for slices.ContainsFunc(r.keys, doomed) {
		if err := r.lookAfter(ctx, 2*time.Millisecond); err != nil {
			return err
		}
	}
	r.noteFault(observe.Event{Kind: observe.Expired, Worker: observe.Nobody, Server: at}, "PEXPIRE 1")
	return nil
}
