package store

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func newRedis(t *testing.T) *Redis {
	redis, err := New()
	require.NoError(t, err)
	t.Cleanup(redis.Close)
	return redis
}

func transact(t *testing.T, redis *Redis, s *State, commands ...[]string) Result {
	result, err := redis.Execute(s, Request{Commands: slices.Concat([][]string{{"MULTI"}}, commands, [][]string{{"EXEC"}})})
	require.NoError(t, err)
	return result
}

func TestAWriteToAListLeavesEarlierStatesAlone(t *testing.T) {
	for _, writes := range [][][]string{{{"LSET", "l", "1", "c"}}, {{"RPOP", "l"}, {"RPUSH", "l", "c"}}} {
		redis := newRedis(t)
		before := transact(t, redis, redis.Empty(), []string{"RPUSH", "l", "a", "b"}).State
		after := transact(t, redis, before, writes...)
		require.Equal(t, []string{"a", "b"}, before.Keys[0].Items.All(), writes)
		require.Equal(t, []string{"a", "c"}, after.State.Keys[0].Items.All(), writes)
		require.Len(t, after.Changes, 1, writes)
	}
}

// Renaming a key there and back makes the engine read all of it, not just the fields that were written.
func TestALongHashIsTheSameStateHoweverItWasRead(t *testing.T) {
	const fields = 2 * pageSize
	redis, random := newRedis(t), rand.New(rand.NewPCG(1, 0))
	word := func() string { return strconv.Itoa(random.IntN(fields)) }
	fill := []string{"HSET", "h"}
	for field := range fields {
		fill = append(fill, strconv.Itoa(field), "0")
	}
	write := func() []string {
		return [][]string{
			{"HSET", "h", word(), word()}, {"HSET", "h", word(), word(), word(), ""}, {"HSETNX", "h", word(), word()}, {"HINCRBY", "h", word(), "1"},
			{"HDEL", "h", word()}, {"PEXPIRE", "h", strconv.Itoa(random.IntN(9) - 1)}, {"HSET", "other", "h", word()}, {"COPY", "other", "h", "REPLACE"}, fill,
		}[random.IntN(9)]
	}
	states := []*State{redis.Empty()}
	for range 2000 {
		from, writes := states[random.IntN(len(states))], [][]string{write(), write()}
		contents := func() (all []string) {
			for _, key := range from.Keys {
				all = append(all, key.Items.All()...)
			}
			return all
		}
		before := contents()
		state := transact(t, redis, from, writes...).State
		inFull := transact(t, redis, from, append(writes, []string{"RENAME", "h", "away"}, []string{"RENAME", "away", "h"})...).State
		require.Same(t, inFull, state, writes)
		require.Equal(t, before, contents(), writes)
		states = append(states, state)
	}
}
