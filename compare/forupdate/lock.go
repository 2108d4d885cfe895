// Package forupdate locks a PostgreSQL row with SELECT … FOR UPDATE.
//
// This is the pessimistic way: everyone else waits until the holder's
// transaction ends. The lock and the writes made through Tx end together, so a
// holder that has lost the lock has lost those writes too.
//
// The lock has no TTL. A holder that hangs keeps it, unless the connection sets
// idle_in_transaction_session_timeout.
package forupdate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/locklab/lock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrNoRow refuses a key that has no row. For such a key, FOR UPDATE succeeds
// and locks nothing.
var ErrNoRow = errors.New("no row to lock")

// ErrUnknownOutcome means that COMMIT was sent and no answer came.
// The writes may have been committed, so look before doing the work again.
var ErrUnknownOutcome = errors.New("commit outcome unknown: the writes may or may not have been committed")

type txKey struct{}

// Tx returns the transaction that holds the lock, or nil outside the work. The
// work must write through it: another connection would wait for the locked row.
func Tx(ctx context.Context) pgx.Tx {
	tx, _ := ctx.Value(txKey{}).(pgx.Tx)
	return tx
}

// New returns a lock on the row of table whose column equals the key. It commits
// if the work succeeds, and rolls back if it fails or panics. Each caller takes
// up one connection of the pool, also while it waits.
//
// After lock.ErrLost nothing was committed. After ErrUnknownOutcome nobody knows.
func New(pool *pgxpool.Pool, table, column string) lock.Func {
	lockRow := fmt.Sprintf(`SELECT FROM %s WHERE %s = $1 FOR UPDATE`,
		pgx.Identifier{table}.Sanitize(), pgx.Identifier{column}.Sanitize())

	return func(ctx context.Context, key string, work func(context.Context) error) error {
		conn, err := pool.Acquire(ctx)
		if err != nil {
			return fmt.Errorf("%w: %q: %w", lock.ErrNotAcquired, key, err)
		}
		defer conn.Release()
		return hold(ctx, conn.Conn(), lockRow, key, work)
	}
}

func hold(ctx context.Context, conn *pgx.Conn, lockRow, key string, work func(context.Context) error) (err error) {
	tx, err := conn.Begin(ctx)
	if err == nil {
		// It fails after a commit, or if it closes the connection. Either frees the row.
		defer func() { _ = end(ctx, tx.Rollback) }()
		err = awaitRow(ctx, tx, lockRow, key)
	}
	if err != nil {
		return fmt.Errorf("%w: %q: %w", lock.ErrNotAcquired, key, err)
	}

	if err = lock.RunWork(context.WithValue(ctx, txKey{}, tx), work); err == nil {
		sent := !conn.IsClosed()
		if err = end(ctx, tx.Commit); err != nil && sent && conn.IsClosed() && !timedOutIdle(err) {
			return fmt.Errorf("release %q: %w: %w", key, ErrUnknownOutcome, err)
		}
	}
	if conn.IsClosed() {
		return errors.Join(err, fmt.Errorf("release %q: %w", key, lock.ErrLost))
	}
	return err
}

// grace is how long the end of a transaction may go on after its caller's context.
const grace = 2 * time.Second

// end ends a transaction even if ctx has been cancelled, but does not wait for ever.
func end(ctx context.Context, commitOrRollback func(context.Context) error) error {
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	return commitOrRollback(detached)
}

// timedOutIdle tells whether the server ended the session while it waited for a
// statement, and so never read the COMMIT. Any other end can come after it.
func timedOutIdle(err error) bool {
	const idleInTransactionSessionTimeout = "25P03"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == idleInTransactionSessionTimeout
}

// awaitRow needs no retry loop: PostgreSQL answers when the row is ours.
func awaitRow(ctx context.Context, tx pgx.Tx, lockRow, key string) error {
	locked, err := tx.Exec(ctx, lockRow, key)
	if err == nil && locked.RowsAffected() == 0 {
		return ErrNoRow
	}
	return err
}
