package stock_test

import (
	"context"
	"testing"

	"example.com/locklab/compare/internal/servertest"
	"example.com/locklab/compare/stock"
	"example.com/locklab/lock"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// expired is a lock that keeps nobody out, as after a pause.
func expired(ctx context.Context, _ string, work func(context.Context) error) error { return work(ctx) }

func grant(fence int64) lock.Func {
	return func(ctx context.Context, _ string, work func(context.Context) error) error {
		return work(lock.WithFence(ctx, fence))
	}
}

func idle(context.Context) error { return nil }

func TestStock(t *testing.T) {
	shop := servertest.NewShop(t)
	first, second := stock.Fenced(grant(1), shop), stock.Fenced(grant(2), shop)

	t.Run("two holders without a fence both sell the last unit", func(t *testing.T) {
		item, trusting := shop.Item(t, 1), stock.Locked(expired, shop)
		require.NoError(t, trusting.SellOne(t.Context(), item, func(ctx context.Context) error {
			return trusting.SellOne(ctx, item, idle)
		}))
		require.Zero(t, shop.Units(t))
		require.ErrorIs(t, trusting.SellOne(t.Context(), item, idle), stock.ErrSoldOut)
	})

	t.Run("the fence refuses a write once a later holder has only read", func(t *testing.T) {
		item := shop.Item(t, 5)
		err := first.SellOne(t.Context(), item, func(ctx context.Context) error {
			require.ErrorIs(t, second.SellOne(ctx, item, func(context.Context) error { return context.Canceled }), context.Canceled)
			return nil
		})
		require.ErrorIs(t, err, stock.ErrStale)
		require.EqualValues(t, 5, shop.Units(t))
	})

	t.Run("the fence refuses a late read", func(t *testing.T) {
		item := shop.Item(t, 5)
		require.NoError(t, second(t.Context(), item, servertest.TakeOne))
		require.ErrorIs(t, first(t.Context(), item, nil), stock.ErrStale)
		require.EqualValues(t, 4, shop.Units(t))
	})

	t.Run("refusals", func(t *testing.T) {
		require.ErrorContains(t, stock.Fenced(expired, shop)(t.Context(), shop.Item(t, 1), nil), "no fencing number")
		require.ErrorIs(t, first(t.Context(), "unknown", nil), pgx.ErrNoRows)
		require.ErrorIs(t, stock.Update(t.Context(), shop, "unknown", nil), pgx.ErrNoRows)
	})
}
