package store

import (
	"bufio"
	"errors"
	"fmt"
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
			e.mini.Del(old[0].Name)
		}
		var was Key
		if len(old) > 0 && old[0].Name == key.Name {
			was, old = old[0], old[1:]
		}
		if was.Type != key.Type || !slices.Equal(was.Items, key.Items) || was.TTL > 0 && key.TTL == 0 {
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
		e.mini.Del(key.Name)
	}
	e.loaded = keys
	return err
}

func (e *engine) write(key *Key) (err error) {
	e.mini.Del(key.Name)
	switch key.Type {
	case "string":
		err = e.mini.Set(key.Name, key.Items[0])
	case "hash":
		e.mini.HSet(key.Name, key.Items...)
	case "list":
		_, err = e.mini.Push(key.Name, key.Items...)
	case "set":
		_, err = e.mini.SetAdd(key.Name, key.Items...)
	case "zset":
		for pair := range slices.Chunk(key.Items, 2) {
			score, parseErr := strconv.ParseFloat(pair[1], 64)
			_, addErr := e.mini.ZAdd(key.Name, score, pair[0])
			err = errors.Join(err, parseErr, addErr)
		}
	}
	return err
}

func (e *engine) markTTL(key *Key) {
	if key.TTL > 0 {
		e.mini.SetTTL(key.Name, key.TTL+untouched)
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

// read returns a key as miniredis holds it now, its TTL still marked. The
// Type of a key that does not exist is empty.
func (e *engine) read(name string) (key Key, err error) {
	if e.mini.TTL(name) < 0 { // GETEX leaves a key whose time is past
		e.mini.Del(name)
	}
	key = Key{Name: name, Type: e.mini.Type(name), TTL: e.mini.TTL(name)}
	switch key.Type {
	case "":
	case "string":
		key.Items = make([]string, 1)
		key.Items[0], err = e.mini.Get(name)
	case "list":
		key.Items, err = e.mini.List(name)
	case "set":
		key.Items, err = e.mini.Members(name) // sorted
	case "hash":
		var fields []string
		fields, err = e.mini.HKeys(name) // sorted
		key.Items = make([]string, 0, 2*len(fields))
		for _, field := range fields {
			key.Items = append(key.Items, field, e.mini.HGet(name, field))
		}
	case "zset":
		var scores map[string]float64
		scores, err = e.mini.SortedSet(name)
		for member, score := range scores {
			key.Items = append(key.Items, member, strconv.FormatFloat(score, 'f', -1, 64))
		}
		key.sortItems()
	default:
		err = fmt.Errorf("the simulator has no Redis type %q, which key %q needs", key.Type, name)
	}
	return key, err
}

// sortItems gives the unordered types one order, so that equal contents compare equal.
func (k *Key) sortItems() {
	switch k.Type {
	case "set":
		slices.Sort(k.Items)
	case "hash", "zset":
		k.Items = slices.Concat(slices.SortedFunc(slices.Chunk(k.Items, 2), slices.Compare)...)
	}
}
