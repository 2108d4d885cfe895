// Package shop is the example of docs/3-reference/scenarios.md.
package shop

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"example.com/locklab/beyond/stage6_watchdog"
	"github.com/redis/go-redis/v9"
)

var errSoldOut = errors.New("sold out")

// Sell sells one item, if there is one.
func Sell(ctx context.Context, rdb redis.UniversalClient) error {
	return withLock(ctx, rdb, "lock:stock", func(ctx context.Context) error {
		if left, err := itemsLeft(ctx, rdb); err != nil || left < 1 {
			return cmp.Or(err, errSoldOut)
		}
		return addOrder(ctx, rdb)
	})
}

// itemsLeft is the stock, less the orders.
func itemsLeft(ctx context.Context, rdb redis.UniversalClient) (int64, error) {
	stock, stockErr := rdb.Get(ctx, "stock").Int64()
	orders, ordersErr := rdb.SCard(ctx, "orders").Result()
	return stock - orders, cmp.Or(stockErr, ordersErr)
}

// addOrder uses a set, so that a command that go-redis resends counts once.
func addOrder(ctx context.Context, rdb redis.UniversalClient) error {
	return rdb.SAdd(ctx, "orders", rand.Text()).Err()
}

func withLock(ctx context.Context, rdb redis.UniversalClient, key string, work func(context.Context) error) error {
	return stage6_watchdog.New(rdb, time.Second)(ctx, key, work)
}
