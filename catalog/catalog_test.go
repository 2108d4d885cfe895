package catalog_test

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"example.com/locklab/catalog"
	"example.com/locklab/lock"
	"example.com/locklab/stage5_lua"
	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

const (
	treeKey = "catalog:tree:shop"
	lockKey = "catalog:lock:shop"
	lockTTL = time.Second
)

var (
	home    = []catalog.Category{{ID: 1, Name: "Home", Children: []catalog.Category{{ID: 2, Name: "Kitchen"}}}}
	errDown = errors.New("the database is down")
)

// fixture is one server whose parts a test may swap between requests.
type fixture struct {
	redis    *miniredis.Miniredis
	cache    catalog.Cache
	withLock lock.Func
	answer   func() ([]catalog.Category, error)
	queries  int
}

func newFixture(t *testing.T) *fixture {
	mini := miniredis.RunT(t)
	rdb := redis.NewClient(&redis.Options{Addr: mini.Addr()})
	t.Cleanup(func() { _ = rdb.Close() })
	return &fixture{redis: mini, cache: catalog.NewCache(rdb), withLock: stage5_lua.New(rdb, lockTTL), answer: answer(home, nil)}
}

func answer(tree []catalog.Category, err error) func() ([]catalog.Category, error) {
	return func() ([]catalog.Category, error) { return tree, err }
}

func (f *fixture) tree(ctx context.Context) ([]catalog.Category, error) {
	return catalog.New(f.cache, f.withLock, func(context.Context, string) ([]catalog.Category, error) {
		f.queries++
		return f.answer()
	}).Tree(ctx, "shop")
}

func (f *fixture) requireHome(t *testing.T, queriesSoFar int) {
	t.Helper()
	tree, err := f.tree(t.Context())
	require.NoError(t, err)
	require.Equal(t, home, tree)
	require.Equal(t, queriesSoFar, f.queries)
}

func (f *fixture) requireError(t *testing.T, cause string, queriesSoFar int) {
	t.Helper()
	tree, err := f.tree(t.Context())
	require.ErrorContains(t, err, cause)
	require.Nil(t, tree)
	require.Equal(t, queriesSoFar, f.queries)
}

func TestTreeIsCachedUntilItExpires(t *testing.T) {
	f := newFixture(t)
	f.requireHome(t, 1)
	f.redis.FastForward(f.cache.TTL - time.Second)
	f.requireHome(t, 1)
	f.redis.FastForward(f.cache.Spread + time.Second)
	f.requireHome(t, 2)
}

func TestHitTakesNoLock(t *testing.T) {
	f := newFixture(t)
	f.requireHome(t, 1)
	f.withLock = nil
	f.requireHome(t, 1)
}

func TestSecondLookFindsWhatTheLastHolderStored(t *testing.T) {
	f := newFixture(t)
	f.withLock = func(ctx context.Context, _ string, work func(context.Context) error) error {
		require.NoError(t, f.cache.Put(ctx, "shop", catalog.Entry{Tree: home}))
		return work(ctx)
	}
	f.requireHome(t, 0)
}

func TestQueryAndStoreHappenInsideTheLock(t *testing.T) {
	f := newFixture(t)
	f.withLock = func(ctx context.Context, _ string, work func(context.Context) error) error {
		require.Zero(t, f.queries)
		err := work(ctx)
		require.True(t, f.redis.Exists(treeKey))
		return err
	}
	f.requireHome(t, 1)
}

func TestAbsenceIsCachedBriefly(t *testing.T) {
	f := newFixture(t)
	f.answer = answer(nil, catalog.ErrNotFound)
	f.requireError(t, "no such shop", 1)
	f.answer = answer(home, nil)
	f.requireError(t, "no such shop", 1)
	f.redis.FastForward(time.Minute)
	f.requireHome(t, 2)
}

func TestEmptyShopIsNotAbsent(t *testing.T) {
	f := newFixture(t)
	f.answer = answer(nil, nil)
	for range 2 {
		tree, err := f.tree(t.Context())
		require.NoError(t, err)
		require.Empty(t, tree)
	}
	require.Equal(t, 1, f.queries)
}

func TestFailedQueryIsNeitherServedNorCached(t *testing.T) {
	f := newFixture(t)
	f.answer = answer(home[:1], errDown)
	f.requireError(t, errDown.Error(), 1)
	f.answer = answer([]catalog.Category{{ID: 1}}, nil)
	f.requireError(t, "a name for each category", 2)
	require.Empty(t, f.redis.Keys())
	f.answer = answer(home, nil)
	f.requireHome(t, 3)
}

func TestCorruptEntryIsReplaced(t *testing.T) {
	f := newFixture(t)
	for _, corrupt := range []string{
		"", "\x00\xff", "null", "{}", "[]", `{"tree":null}`, `{"tree":[null]}`, `{"absent":false}`,
		`{"tree":[{"id":1,"name":"Ho`, `{"tree":[{"id":"1","name":"Home"}]}`, `{"tree":[],"absent":true}`,
		`{"tree":[{"name":"1","children":[{"name":"2","children":[{"name":"3","children":[{"name":"4"}]}]}]}]}`,
	} {
		f.queries = 0
		require.NoError(t, f.redis.Set(treeKey, corrupt))
		f.requireHome(t, 1)
		f.requireHome(t, 1)
	}
	f.redis.Del(treeKey)
	f.redis.HSet(treeKey, "not", "a string")
	f.requireHome(t, 2)
	f.requireHome(t, 2)
}

func TestFailingRedisSparesTheDatabase(t *testing.T) {
	f := newFixture(t)
	f.redis.SetError("ERR out of order")
	f.requireError(t, "read the cache: ERR out of order", 0)
}

func TestWaitEndsWithTheContext(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.redis.Set(lockKey, "another server"))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := f.tree(ctx)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Zero(t, f.queries)
}

func TestLostLockSpoilsNoAnswerAndHidesNoFailure(t *testing.T) {
	f := newFixture(t)
	failure := errDown
	f.answer = func() ([]catalog.Category, error) {
		f.redis.FastForward(lockTTL)
		return home, failure
	}
	f.requireError(t, errDown.Error(), 1)
	failure = nil
	f.requireHome(t, 2)
}

func TestTTLsAreSpread(t *testing.T) {
	f := newFixture(t)
	minutes := map[time.Duration]bool{}
	for shop := range 400 { // A minute stays empty once in 10^17 runs.
		require.NoError(t, f.cache.Put(t.Context(), strconv.Itoa(shop), catalog.Entry{Tree: home}))
	}
	for _, key := range f.redis.Keys() {
		ttl := f.redis.TTL(key)
		require.True(t, 30*time.Minute <= ttl && ttl < 40*time.Minute, ttl)
		minutes[ttl.Truncate(time.Minute)] = true
	}
	require.Len(t, minutes, 10)
}

func TestNoSettingMakesAKeyThatNeverExpires(t *testing.T) {
	for _, spoil := range []func(*catalog.Cache){
		func(c *catalog.Cache) { c.TTL = 0 },
		func(c *catalog.Cache) { c.Spread = -time.Hour },
		func(c *catalog.Cache) { c.AbsenceTTL = -1 },
	} {
		f := newFixture(t)
		spoil(&f.cache)
		f.requireError(t, "must be at least", 1)
		require.Empty(t, f.redis.Keys())
	}
}
