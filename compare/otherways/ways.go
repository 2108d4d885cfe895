package main

import (
	"context"

	"example.com/locklab/beyond/stage7_fencing"
	"example.com/locklab/beyond/stage8_queue"
	"example.com/locklab/compare/forupdate"
	"example.com/locklab/compare/stock"
	"example.com/locklab/compare/version"
	"example.com/locklab/stage5_lua"
)

// way is one way to protect the stock: a row of every table.
type way struct {
	name string
	open func(*client) stock.Updater
	// untimedPostgres leaves PostgreSQL at its default of no time-out. That
	// changes nothing under load, so such a way is tried only with signals.
	untimedPostgres bool
	// warmsUp marks the way that is run before any other is measured.
	warmsUp bool
}

var ways = []way{
	// The control: it shows that the stock check can fail.
	{name: "no lock", open: func(c *client) stock.Updater {
		return func(ctx context.Context, item string, change stock.Change) error {
			return stock.Update(ctx, c.db, item, change)
		}
	}},
	{name: "FOR UPDATE", open: rowLocked},
	{name: "FOR UPDATE, no time-out", open: rowLocked, untimedPostgres: true},
	{name: "version column", open: func(c *client) stock.Updater { return version.New(c.db) }},
	// Java is slow until it has compiled its hot paths.
	{name: "ZooKeeper", warmsUp: true, open: func(c *client) stock.Updater { return stock.Locked(c.session.Lock, c.db) }},
	{name: "ZooKeeper, fenced", open: func(c *client) stock.Updater { return stock.Fenced(c.session.Lock, c.db) }},
	{name: "Redis, stage 5", open: func(c *client) stock.Updater {
		return stock.Locked(stage5_lua.New(c.rdb, c.timeout), c.db)
	}},
	{name: "Redis, stage 7, fenced", open: func(c *client) stock.Updater {
		return stock.Fenced(stage7_fencing.New(c.rdb, c.timeout), c.db)
	}},
	{name: "Redis, stage 8, fenced", open: func(c *client) stock.Updater {
		return stock.Fenced(stage8_queue.New(c.rdb, c.timeout), c.db)
	}},
}

func rowLocked(c *client) stock.Updater {
	withLock := forupdate.New(c.db, "stock", "item")
	return func(ctx context.Context, item string, change stock.Change) error {
		return withLock(ctx, item, func(ctx context.Context) error {
			return stock.Update(ctx, forupdate.Tx(ctx), item, change)
		})
	}
}
