package version_test

import (
	"context"
	"testing"
	"time"

	"example.com/locklab/compare/internal/servertest"
	"example.com/locklab/compare/version"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

func TestVersionColumn(t *testing.T) {
	shop := servertest.NewShop(t)
	update := version.New(shop)

	t.Run("callers overlap, yet no sale is lost", func(t *testing.T) {
		result := servertest.Crowd(t, update.SellOne, shop.Item(t, 1e6))
		require.Positive(t, result.Overlaps)
		require.EqualValues(t, 1e6-result.Completed, shop.Units(t))
	})

	t.Run("the loser reads again", func(t *testing.T) {
		item := shop.Item(t, 10)
		var seen []int64
		require.NoError(t, update(t.Context(), item, func(ctx context.Context, units int64) (int64, error) {
			if seen = append(seen, units); len(seen) == 1 {
				require.NoError(t, update(ctx, item, servertest.TakeOne))
			}
			return units - 1, nil
		}))
		require.Equal(t, []int64{10, 9}, seen)
		require.EqualValues(t, 8, shop.Units(t))
	})

	t.Run("one who always loses gives up with its context", func(t *testing.T) {
		item := shop.Item(t, 1e6)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		err := update.SellOne(ctx, item, func(context.Context) error { return update(t.Context(), item, servertest.TakeOne) })
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})

	t.Run("an unknown item is an error, not a conflict", func(t *testing.T) {
		require.ErrorIs(t, update(t.Context(), "unknown", servertest.TakeOne), pgx.ErrNoRows)
	})
}
