package cachelab

import (
	"context"

	"example.com/locklab/catalog"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

var breakdownStrategies = []strategy{
	{Breakdown, "no-lock", "a stampede: whoever misses, queries", breakdown(lab.noLock, server.correct)},
	{Breakdown, "local-lock", "a mutex holds back only its own server", breakdown(lab.localLock, server.correct)},
	{Breakdown, "redis-lock", "one lock for all servers", breakdown(lab.redisLock, server.correct)},
	{Breakdown, "no-second-look", "mistake: each waiter queries in turn", breakdown(lab.redisLock, server.noSecondLook)},
	{Breakdown, "store-after-release", "mistake: the next holder misses too", breakdown(lab.redisLock, server.storeAfterRelease)},
}

// server is what one of the shop's servers answers requests with.
type server struct {
	cache    catalog.Cache
	withLock lock.Func
	query    catalog.Query
}

func (s server) correct(ctx context.Context, shop string) ([]catalog.Category, error) {
	return catalog.New(s.cache, s.withLock, s.query).Tree(ctx, shop)
}

type handler func(server, context.Context, string) ([]catalog.Category, error)

// breakdown sends all requests at once for one shop that is not in the cache.
func breakdown(newLock func(lab, *redis.Client) lock.Func, handle handler) func(context.Context, lab) (Row, error) {
	return func(ctx context.Context, l lab) (Row, error) {
		var db database
		rush := newRush(l.requests)
		servers := make([]server, len(l.servers))
		for i, rdb := range l.servers {
			servers[i] = server{l.newCache(slowStore{rdb, rush}), noteHolding(newLock(l, rdb)), rush.slowQuery(db.query)}
		}

		group, ctx := errgroup.WithContext(ctx)
		for n := range l.requests {
			serve := func(ctx context.Context, shop string) ([]catalog.Category, error) {
				return handle(servers[n%len(servers)], ctx, shop)
			}
			group.Go(func() error {
				ctx := rush.join(ctx)
				defer arrive(ctx)
				return request(ctx, serve, "popular-shop")
			})
		}
		err := group.Wait()
		return Row{DBQueries: db.count()}, err
	}
}
