package store

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/resp"
	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
)

// engine runs single commands on miniredis, with no connection and no goroutine.
type engine struct {
	mini   *miniredis.Miniredis
	db     *miniredis.RedisDB
	peer   *server.Peer
	output strings.Builder
	loaded []Key // what mini holds
}

// untouched is added to each TTL on loading. A command that sets a TTL, even to
// the value that it had, wipes this mark.
const untouched = time.Nanosecond

func newEngine(hook server.Hook) (*engine, error) {
	e := &engine{mini: miniredis.NewMiniRedis()}
	conn, err := e.mini.Dial() // the one way to start miniredis without a port
	if err != nil {
		return nil, err
	}
	e.mini.Server().SetPreHook(hook)
	e.db = e.mini.DB(0)
	e.peer = server.NewPeer(bufio.NewWriter(&e.output))
	e.peer.Resp3 = true
	return e, conn.Close()
}

// load makes miniredis hold keys, writing only those that differ from what it has.
func (e *engine) load(keys []Key, now time.Time) (err error) {
	// miniredis would take an expiry at exactly the present time for no expiry at all.
	e.mini.SetTime(now.Add(time.Nanosecond))
	old := e.loaded
	for i := range keys {
		key := &keys[i]
		for ; len(old) > 0 && old[0].Name < key.Name; old = old[1:] {
			e.db.Del(old[0].Name)
		}
		var was Key
		if len(old) > 0 && old[0].Name == key.Name {
			was, old = old[0], old[1:]
		}
		if was.Type != key.Type || !was.Items.Equal(key.Items) || was.TTL > 0 && key.TTL == 0 {
			err, was.TTL = errors.Join(err, e.write(key)), 0
		}
		if was.TTL != key.TTL {
			e.markTTL(key)
		}
		if key.Type == "set" {
			e.mini.Seed(1) // for SPOP
		}
	}
	for _, key := range old {
		e.db.Del(key.Name)
	}
	e.loaded = keys
	return err
}

func (e *engine) write(key *Key) (err error) {
	e.db.Del(key.Name)
	switch items := key.Items.All(); key.Type {
	case "string":
		err = e.db.Set(key.Name, items[0])
	case "hash":
		e.db.HSet(key.Name, items...)
	case "list":
		_, err = e.db.Push(key.Name, items...)
	case "set":
		_, err = e.db.SetAdd(key.Name, items...)
	case "zset":
		for pair := range slices.Chunk(items, 2) {
			score, parseErr := strconv.ParseFloat(pair[1], 64)
			_, addErr := e.db.ZAdd(key.Name, score, pair[0])
			err = errors.Join(err, parseErr, addErr)
		}
	}
	return err
}

func (e *engine) markTTL(key *Key) {
	if key.TTL > 0 {
		e.db.SetTTL(key.Name, key.TTL+untouched)
	}
}

func (e *engine) run(args ...string) string {
	e.output.Reset()
	e.mini.Server().Dispatch(e.peer, args)
	e.peer.Flush()
	return e.output.String()
}

// runWithoutBlocking relies on blocking commands not blocking in a transaction.
func (e *engine) runWithoutBlocking(args []string) string {
	e.run("MULTI")
	queued := e.run(args...)
	reply := e.run("EXEC")
	if strings.HasPrefix(queued, "-") {
		return queued
	}
	if reply = strings.TrimPrefix(reply, "*1\r\n"); reply == "*-1\r\n" {
		return resp.Null
	}
	return reply
}

// read returns a key as miniredis holds it after some writes, its TTL still marked.
// The Type of a key that does not exist is empty.
func (e *engine) read(old Key, writes []write) (key Key, err error) {
	name := old.Name
	if key = (Key{Name: name, Type: e.db.Type(name)}); key.Type == "" {
		return key, nil
	}
	if key.TTL = e.db.TTL(name); key.TTL < 0 { // GETEX leaves a key whose time is past
		e.db.Del(name)
		return Key{Name: name}, nil
	}
	var list []string
	switch key.Type {
	case "string":
		list = make([]string, 1)
		list[0], err = e.db.Get(name)
	case "list":
		list, err = e.db.List(name)
		list = slices.Clone(list) // miniredis would write into it
	case "set":
		list, err = e.db.Members(name) // sorted
	case "hash":
		key.Items, err = e.readHash(old, writes)
		return key, err
	case "zset":
		var scores map[string]float64
		scores, err = e.db.SortedSet(name)
		for _, member := range slices.Sorted(maps.Keys(scores)) {
			list = append(list, member, strconv.FormatFloat(scores[member], 'f', -1, 64))
		}
	default:
		err = fmt.Errorf("the simulator has no Redis type %q, which key %q needs", key.Type, name)
	}
	if key.Items = old.Items; !slices.Equal(list, old.Items.All()) {
		key.Items = ItemsOf(list...)
	}
	return key, err
}

// readHash reads only the fields that were written, if a hash is sure to have the same ones as before.
func (e *engine) readHash(old Key, writes []write) (Items, error) {
	mayRemove := func(w write) bool { return slices.Contains(w.args, old.Name) && !w.keepsFields() }
	if old.Type == "hash" && !slices.ContainsFunc(writes, mayRemove) && e.run("HLEN", old.Name) == resp.Int(old.Items.pairs()) {
		items := old.Items
		for _, w := range writes {
			for i := 1; i < len(w.args) && w.args[0] == old.Name; i++ {
				items = items.withValue(w.args[i], func() string { return e.db.HGet(old.Name, w.args[i]) })
			}
		}
		return items, nil
	}
	fields, err := e.db.HKeys(old.Name) // sorted
	pairs := make([]string, 0, 2*len(fields))
	for _, field := range fields {
		pairs = append(pairs, field, e.db.HGet(old.Name, field))
	}
	return ItemsOf(pairs...), err
}

// keepsFields tells whether a write removes nothing, and names each field of its first argument that it changes.
func (w write) keepsFields() bool {
	switch w.command {
	case "HSET", "HMSET", "HSETNX", "HINCRBY", "HINCRBYFLOAT":
		return true
	case "EXPIRE", "PEXPIRE":
		return len(w.args) > 1 && atoi(w.args[1]) > 0
	}
	return false
}
