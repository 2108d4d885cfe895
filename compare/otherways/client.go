package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"example.com/locklab/compare/zookeeper"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
)

// client is one of the shop's servers, with connections of its own.
type client struct {
	db      *pgxpool.Pool
	rdb     *redis.Client
	session *zookeeper.Session
	timeout time.Duration // after which a silent holder loses a lock
}

// connect dials at once, so that no measurement includes a login.
func connect(ctx context.Context, at addresses, timeout time.Duration, untimedPostgres bool) (*client, error) {
	config, err := pgxpool.ParseConfig(at.Postgres)
	if err != nil {
		return nil, err
	}
	config.MaxConns = 1
	if !untimedPostgres {
		config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = strconv.FormatInt(timeout.Milliseconds(), 10)
	}
	c := &client{timeout: timeout}
	if c.db, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if c.session, err = zookeeper.Connect(ctx, []string{at.ZooKeeper}, timeout); err != nil {
		c.db.Close()
		return nil, err
	}
	c.rdb = redis.NewClient(&redis.Options{Addr: at.Redis})
	if err := errors.Join(c.db.Ping(ctx), c.rdb.Ping(ctx).Err()); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *client) close() {
	c.session.Close()
	_ = c.rdb.Close()
	c.db.Close()
}
