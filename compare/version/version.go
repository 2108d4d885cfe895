// Package version is the optimistic way: take no lock, and write only if the
// row's version is still the one that was read.
//
// It is not a lock.Func, because it keeps nobody out. The business logic runs in
// many callers at once, and again after each conflict, so it must not do
// anything that cannot be repeated, such as charging a card.
package version

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"example.com/locklab/compare/stock"
)

// The pause after a conflict is random, so that the losers do not meet again.
const longestPause = 10 * time.Millisecond

// New returns an Updater that tries until it wins or ctx ends. Every writer of
// the table must raise the version.
func New(db stock.DB) stock.Updater {
	return func(ctx context.Context, item string, change stock.Change) error {
		for {
			if won, err := try(ctx, db, item, change); won || err != nil {
				return err
			}
			select {
			case <-ctx.Done():
				return fmt.Errorf("update %q: others wrote first: %w", item, ctx.Err())
			case <-time.After(rand.N(longestPause)):
			}
		}
	}
}

func try(ctx context.Context, db stock.DB, item string, change stock.Change) (won bool, err error) {
	var units, version int64
	err = db.QueryRow(ctx, `SELECT units, version FROM stock WHERE item = $1`, item).Scan(&units, &version)
	if err != nil {
		return false, fmt.Errorf("read %q: %w", item, err)
	}
	remaining, err := change(ctx, units)
	if err != nil {
		return false, err
	}
	// One statement compares and writes, as the script of stage 5 compares and deletes.
	return stock.Write(ctx, db,
		`UPDATE stock SET units = $2, version = version + 1 WHERE item = $1 AND version = $3`,
		item, remaining, version)
}
