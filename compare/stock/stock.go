// Package stock is the business that the compared locks protect: a PostgreSQL
// table of items, which a sale reads and then writes.
package stock

import (
	"context"
	"errors"
	"fmt"

	"example.com/locklab/lock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Schema creates the table.
const Schema = `CREATE TABLE stock (
	item    text   PRIMARY KEY,
	units   bigint NOT NULL,
	version bigint NOT NULL DEFAULT 0, -- for package version
	fence   bigint NOT NULL DEFAULT 0  -- for Fenced
)`

// DB is a pool, a connection or a transaction.
type DB interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

// Change is the business logic: from the units in stock, it decides how many remain.
type Change func(ctx context.Context, units int64) (remaining int64, err error)

// Updater reads an item's units, asks change, and writes its answer.
type Updater func(ctx context.Context, item string, change Change) error

// SellOne takes one unit, with work between the read and the write. It has the
// shape of a lock.Func, so that all ways can be measured alike.
func (update Updater) SellOne(ctx context.Context, item string, work func(context.Context) error) error {
	return update(ctx, item, func(ctx context.Context, units int64) (int64, error) {
		if units <= 0 {
			return 0, ErrSoldOut
		}
		return units - 1, work(ctx)
	})
}

var (
	// ErrSoldOut means that no unit is left.
	ErrSoldOut = errors.New("sold out")
	// ErrStale means that the table refused a holder, because a later one has been there.
	ErrStale = errors.New("stale fencing number")
	// ErrWrite means that the database did not confirm the write. It wraps the reason.
	ErrWrite = errors.New("write failed")
)

// Update reads and writes with no protection: two at once lose an update.
func Update(ctx context.Context, db DB, item string, change Change) error {
	var units int64
	if err := db.QueryRow(ctx, `SELECT units FROM stock WHERE item = $1`, item).Scan(&units); err != nil {
		return fmt.Errorf("read %q: %w", item, err)
	}
	remaining, err := change(ctx, units)
	if err != nil {
		return err
	}
	_, err = Write(ctx, db, `UPDATE stock SET units = $2 WHERE item = $1`, item, remaining)
	return err
}

// Locked runs Update inside a lock, and trusts that lock.
func Locked(withLock lock.Func, db DB) Updater {
	return func(ctx context.Context, item string, change Change) error {
		return withLock(ctx, item, func(ctx context.Context) error {
			return Update(ctx, db, item, change)
		})
	}
}

// Fenced updates inside a lock, and has the table check the lock's fencing number.
func Fenced(withLock lock.Func, db DB) Updater {
	return func(ctx context.Context, item string, change Change) error {
		return withLock(ctx, item, func(ctx context.Context) error {
			return updateFenced(ctx, db, item, change)
		})
	}
}

func updateFenced(ctx context.Context, db DB, item string, change Change) error {
	fence, ok := lock.Fence(ctx)
	if !ok {
		return errors.New("this lock gives no fencing number")
	}
	// The read records the number too. Otherwise an earlier holder could still
	// write between this read and this write.
	var units, highest int64
	err := db.QueryRow(ctx, `UPDATE stock SET fence = greatest(fence, $2) WHERE item = $1 RETURNING units, fence`,
		item, fence).Scan(&units, &highest)
	if err != nil {
		return fmt.Errorf("read %q: %w", item, err)
	}
	if highest > fence {
		return fmt.Errorf("read %q: %w", item, ErrStale)
	}
	remaining, err := change(ctx, units)
	if err != nil {
		return err
	}
	written, err := Write(ctx, db, `UPDATE stock SET units = $2 WHERE item = $1 AND fence = $3`, item, remaining, fence)
	if err == nil && !written {
		return fmt.Errorf("write %q: %w", item, ErrStale)
	}
	return err
}

// Write runs an UPDATE and tells whether it matched a row. It does not stop when
// ctx ends: a write that is cut off may or may not have happened.
func Write(ctx context.Context, db DB, update string, args ...any) (written bool, err error) {
	tag, err := db.Exec(context.WithoutCancel(ctx), update, args...)
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrWrite, err)
	}
	return tag.RowsAffected() > 0, nil
}
