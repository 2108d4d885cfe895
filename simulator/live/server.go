package live

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/live/redistarget"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

// server is a Redis of a run.
type server struct {
	endpoint redistarget.Endpoint
	observer *redis.Client
	spares   []*link // logged in beforehand, so that no handshake holds up the run
}

// connect also tries a reading of probe, a key that does not exist yet.
func connect(ctx context.Context, endpoint redistarget.Endpoint, spares int, probe string) (*server, error) {
	s := &server{endpoint, redis.NewClient(endpoint.Options()), make([]*link, spares)}
	var group errgroup.Group
	for i := range s.spares {
		group.Go(func() (err error) {
			s.spares[i], err = dial(ctx, endpoint.Options())
			return err
		})
	}
	group.Go(func() error {
		_, _, err := s.read(ctx, []string{probe})
		if _, refused := err.(redis.Error); refused { //nolint:errorlint // read does not wrap
			return fmt.Errorf("live replay needs Redis 7.0 or later, and the right to read its own keys: %w", err)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		s.close()
		return nil, fmt.Errorf("cannot use Redis at %s: %w", endpoint, err)
	}
	return s, nil
}

func (s *server) close() {
	if s == nil {
		return
	}
	_ = s.observer.Close() // it has nothing left to write
	for _, l := range s.spares {
		if l != nil {
			l.close()
		}
	}
}

func (s *server) newLink(ctx context.Context) (*link, error) {
	if len(s.spares) == 0 {
		return dial(ctx, s.endpoint.Options())
	}
	l := s.spares[0]
	s.spares = s.spares[1:]
	return l, nil
}

// stored is a key as the server holds it.
type stored struct {
	store.Key
	// expires is on the server's clock, in milliseconds, and negative without a TTL.
	// Unlike the TTL, it changes only when a command changes it.
	expires int64
}

// readKeys returns the clock, then for each key its type, expiry, number of items, and items.
const readKeys = `
local readers = {list = {"LRANGE", 0, -1}, hash = {"HGETALL"}, set = {"SMEMBERS"}, zset = {"ZRANGE", 0, -1, "WITHSCORES"}}
local time = redis.call("TIME")
local out = {string.format("%d", time[1] * 1000 + math.floor(time[2] / 1000))}
for _, key in ipairs(KEYS) do
	local kind, items = redis.call("TYPE", key).ok, {}
	if kind == "string" then
		items = {redis.call("GET", key)}
	elseif readers[kind] then
		items = redis.call(readers[kind][1], key, unpack(readers[kind], 2))
	end
	for _, field in ipairs({kind, string.format("%d", redis.call("PEXPIRETIME", key)), tostring(#items), unpack(items)}) do
		table.insert(out, field)
	end
end
return out`

// read returns those of the named keys that exist, and the server's clock.
func (s *server) read(ctx context.Context, names []string) (keys []stored, now int64, err error) {
	fields, err := s.observer.Eval(ctx, readKeys, names).StringSlice()
	if err != nil {
		return nil, 0, err
	}
	number := func(field string) int64 {
		n, _ := strconv.ParseInt(field, 10, 64) // the script wrote it with %d
		return n
	}
	now, fields = number(fields[0]), fields[1:]
	for _, name := range names {
		end := 3 + number(fields[2])
		key := stored{store.Key{Name: name, Type: fields[0], Items: store.ItemsOf(fields[3:end]...)}, number(fields[1])}
		if key.expires > 0 {
			// A key is still alive in the millisecond of its expiry, and 0 would mean no TTL.
			key.TTL = time.Duration(max(1, key.expires-now)) * time.Millisecond
		}
		if fields = fields[end:]; key.Type != "none" {
			keys = append(keys, key)
		}
	}
	return keys, now, nil
}
