package forupdate_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"example.com/locklab/compare/forupdate"
	"example.com/locklab/compare/internal/servertest"
	"example.com/locklab/compare/stock"
	"example.com/locklab/lock"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// breaksAtCommit is a connection that loses COMMIT, or else its reply.
type breaksAtCommit struct {
	net.Conn
	commitArrives, staysOpen bool
}

func (c breaksAtCommit) Write(data []byte) (n int, err error) {
	if !bytes.Contains(data, []byte("commit")) {
		return c.Conn.Write(data)
	}
	if c.commitArrives {
		if _, err = c.Conn.Write(data); err == nil {
			_, err = c.Read(make([]byte, 1024))
		}
	}
	if c.staysOpen {
		return len(data), err
	}
	return len(data), errors.Join(err, c.Close())
}

func TestForUpdate(t *testing.T) {
	shop := servertest.NewShop(t)
	withLock := forupdate.New(shop.Pool, "stock", "item")
	sell := func(item string) func(context.Context) error {
		return func(ctx context.Context) error {
			return stock.Update(ctx, forupdate.Tx(ctx), item, servertest.TakeOne)
		}
	}

	t.Run("holders never overlap", func(t *testing.T) {
		require.Zero(t, servertest.Crowd(t, withLock, shop.Item(t, 1)).Overlaps)
	})

	t.Run("it is pessimistic: a second caller waits, until its context ends", func(t *testing.T) {
		item := shop.Item(t, 5)
		require.NoError(t, withLock(t.Context(), item, func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
			defer cancel()
			err := withLock(ctx, item, sell(item))
			require.ErrorIs(t, err, lock.ErrNotAcquired)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			return nil
		}))
		require.NoError(t, withLock(t.Context(), item, sell(item)))
		require.EqualValues(t, 4, shop.Units(t))
	})

	t.Run("an error or a panic takes back the write and frees the row", func(t *testing.T) {
		item := shop.Item(t, 5)
		require.Equal(t, assert.AnError, withLock(t.Context(), item, func(ctx context.Context) error {
			require.NoError(t, sell(item)(ctx))
			return assert.AnError
		}))
		require.PanicsWithValue(t, "boom", func() {
			_ = withLock(t.Context(), item, func(ctx context.Context) error {
				require.NoError(t, sell(item)(ctx))
				panic("boom")
			})
		})
		require.NoError(t, withLock(t.Context(), item, sell(item)))
		require.EqualValues(t, 4, shop.Units(t))
	})

	t.Run("finished work is committed although the context ended", func(t *testing.T) {
		item := shop.Item(t, 5)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		require.NoError(t, withLock(ctx, item, func(ctx context.Context) error {
			defer cancel()
			return sell(item)(ctx)
		}))
		require.EqualValues(t, 4, shop.Units(t))
	})

	t.Run("a holder that times out loses its write with the lock", func(t *testing.T) {
		item := shop.Item(t, 5)
		err := withLock(t.Context(), item, func(ctx context.Context) error {
			require.NoError(t, sell(item)(ctx))
			_, err := forupdate.Tx(ctx).Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 50`)
			require.NoError(t, err)
			require.NoError(t, withLock(t.Context(), item, sell(item)))
			return nil
		})
		require.ErrorIs(t, err, lock.ErrLost)
		require.EqualValues(t, 4, shop.Units(t))
	})

	for lost, network := range map[string]breaksAtCommit{
		"COMMIT":                     {},
		"COMMIT's reply":             {commitArrives: true},
		"COMMIT's reply, in silence": {commitArrives: true, staysOpen: true},
	} {
		t.Run("the outcome is unknown when the network loses "+lost, func(t *testing.T) {
			item, config := shop.Item(t, 5), shop.Config()
			config.ConnConfig.AfterNetConnect = func(_ context.Context, _ *pgconn.Config, conn net.Conn) (net.Conn, error) {
				return breaksAtCommit{conn, network.commitArrives, network.staysOpen}, nil
			}
			pool, err := pgxpool.NewWithConfig(t.Context(), config)
			require.NoError(t, err)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			err = forupdate.New(pool, "stock", "item")(ctx, item, func(ctx context.Context) error {
				defer cancel()
				return sell(item)(ctx)
			})
			pool.Close()

			require.ErrorIs(t, err, forupdate.ErrUnknownOutcome)
			require.NotErrorIs(t, err, lock.ErrLost)
			require.NoError(t, withLock(t.Context(), item, context.Cause)) // waits for the transaction to end
			require.Equal(t, network.commitArrives, shop.Units(t) == 4)
		})
	}

	t.Run("a lock inside the work speaks for itself", func(t *testing.T) {
		err := withLock(lock.WithFence(t.Context(), 7), shop.Item(t, 5), func(ctx context.Context) error {
			_, fenced := lock.Fence(ctx)
			assert.False(t, fenced)
			return withLock(ctx, "it's not there", nil)
		})
		require.ErrorIs(t, err, forupdate.ErrNoRow)
		require.NotErrorIs(t, err, lock.ErrNotAcquired)
	})

	t.Run("a key without a row is refused", func(t *testing.T) {
		err := withLock(t.Context(), "it's not there", nil)
		require.ErrorIs(t, err, lock.ErrNotAcquired)
		require.ErrorIs(t, err, forupdate.ErrNoRow)
	})

	t.Run("names stay names", func(t *testing.T) {
		err := forupdate.New(shop.Pool, "no such table", "item")(t.Context(), "key", nil)
		require.ErrorContains(t, err, `relation "no such table" does not exist`)
	})
}
