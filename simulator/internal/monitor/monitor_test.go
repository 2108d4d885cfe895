package monitor

import (
	"testing"
	"time"

	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/internal/token"
	"example.com/locklab/simulator/trace"
	"github.com/stretchr/testify/assert"
)

const (
	a, b = 0, 1
	ms   = time.Millisecond
)

var held = []store.Key{{Name: "lock", TTL: 100 * ms}}

func did(kind observe.Kind, worker int) observe.Event {
	return observe.Event{Kind: kind, Worker: worker, Keys: held}
}

func changes(worker int, effect store.Effect, names ...int) observe.Event {
	var tokens []string
	for _, name := range names {
		tokens = append(tokens, token.Token{Owner: name + 1, Index: 1}.String())
	}
	change := observe.Change{Worker: worker, Key: "lock", Effect: effect, HadTTL: effect != store.Created, Items: store.ItemsOf(tokens...)}
	return observe.Event{Kind: observe.Ran, Worker: worker, Call: &observe.Call{Changes: []observe.Change{change}}}
}

func passes(d time.Duration, keys []store.Key) observe.Event {
	return observe.Event{Kind: observe.Passed, Worker: nobody, Duration: d, Keys: keys}
}

func enters(worker int, fence int64) observe.Event {
	return observe.Event{Kind: observe.Entered, Worker: worker, Fence: observe.Fence{Number: fence, Given: fence > 0}}
}

func TestEventsBecomeViolations(t *testing.T) {
	type events = []observe.Event
	var (
		aTakes, bTakes   = changes(a, store.Created, a), changes(b, store.Created, b)
		aLeaves, bLeaves = did(observe.Left, a), did(observe.Left, b)
		expires          = observe.Event{Kind: observe.Expired, Worker: nobody}
		quiet            = did(observe.Quiet, nobody)
		stallBy          = func(owner int) []Violation { return []Violation{{trace.Stall, owner, b, false}} }
		unlockOfB        = []Violation{{trace.ForeignUnlock, a, b, false}}
	)
	for name, c := range map[string]struct {
		events events
		want   []Violation
	}{
		"one after the other": {events{aTakes, enters(a, 0), aLeaves, changes(a, store.Removed), bTakes, enters(b, 0), bLeaves}, nil},
		"two at once":         {events{enters(a, 0), enters(b, 0), aLeaves, bLeaves}, []Violation{{trace.Overlap, b, a, false}, {trace.LostUpdate, b, nobody, false}}},
		"beside a holder":     {events{aTakes, enters(a, 0), enters(b, 0)}, []Violation{{trace.Overlap, b, a, true}}},
		"after a lost lease":  {events{bTakes, expires, aTakes, enters(a, 0), enters(b, 0)}, []Violation{{trace.Overlap, b, a, false}}},
		"two with fences":     {events{enters(a, 1), enters(b, 2), aLeaves, bLeaves}, []Violation{{trace.Overlap, b, a, false}}},

		"deleting another's key":       {events{bTakes, changes(a, store.Removed)}, unlockOfB},
		"deleting one without a token": {events{changes(b, store.Created), changes(a, store.Removed)}, unlockOfB},
		"deleting a dead worker's":     {events{bTakes, did(observe.Crashed, b), changes(a, store.Removed)}, nil},
		"taking back a hand-off":       {events{aTakes, changes(a, store.Rewritten, b), changes(a, store.Removed)}, nil},
		"renewing another's key":       {events{bTakes, changes(a, store.Renewed, b)}, []Violation{{trace.ForeignRenew, a, b, false}}},
		"writing over a live lease":    {events{bTakes, passes(10*ms, held), changes(a, store.Rewritten, a)}, unlockOfB},
		"writing over the next holder": {events{aTakes, expires, bTakes, changes(a, store.Rewritten, a)}, unlockOfB},
		"writing at the same moment":   {events{bTakes, changes(a, store.Rewritten, a)}, nil},
		"writing over a lapsed lease":  {events{bTakes, enters(b, 0), passes(300*ms, held), changes(a, store.Rewritten, a)}, nil},
		"a claim that the replica has": {events{bTakes, did(observe.Synced, nobody), changes(b, store.Removed), did(observe.FailedOver, nobody), changes(a, store.Removed)}, unlockOfB},

		"a free lock that nobody takes":  {events{did(observe.Cancelled, a), passes(200*ms, nil), passes(100*ms, nil), passes(100*ms, nil)}, stallBy(nobody)},
		"a key that is left to expire":   {events{aTakes, did(observe.Returned, a), passes(60*ms, nil)}, stallBy(a)},
		"the key of a crashed worker":    {events{aTakes, did(observe.Crashed, a), passes(300*ms, nil)}, nil},
		"a key from before a pause":      {events{aTakes, did(observe.Paused, a), passes(200*ms, held), did(observe.Resumed, a), did(observe.Returned, a), passes(100*ms, nil)}, nil},
		"a key from after a pause":       {events{did(observe.Paused, a), did(observe.Resumed, a), aTakes, did(observe.Returned, a), passes(300*ms, nil)}, stallBy(a)},
		"a wait while a reply is late":   {events{aTakes, did(observe.ReplyDelayed, a), passes(time.Minute, held), quiet}, nil},
		"a wait that is not yet endless": {events{aTakes, did(observe.Crashed, a), passes(100*ms, nil), passes(9*time.Second, nil), quiet}, nil},
		"an endless wait":                {events{aTakes, did(observe.Crashed, a), passes(100*ms, nil), passes(10*time.Second, nil), quiet}, []Violation{{trace.Deadlock, nobody, b, false}}},
	} {
		m := New(&Rules{ProcessOf: []int{0, 1}, LockKeys: store.KeySet{"lock"}, TTL: 300 * ms, Lease: 300 * ms, DeadlockAfter: 10 * time.Second})
		var got []Violation
		for _, e := range append(events{did(observe.Arrived, a), did(observe.Arrived, b)}, c.events...) {
			got = append(got, m.Observe(&e)...)
		}
		assert.Equal(t, c.want, got, name)
	}
}
