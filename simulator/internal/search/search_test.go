package search

import (
	"context"
	"hash/maphash"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// jugs is the puzzle of measuring 4 litres with jugs of 3 and 5.
type (
	jugs   struct{ small, big int }
	puzzle struct{ queue Column[jugs] }
)

func (*puzzle) Successors(from *jugs, visit func(string, *jugs) error) error {
	toBig, toSmall := min(from.small, 5-from.big), min(from.big, 3-from.small)
	for _, move := range []struct {
		name string
		to   jugs
	}{
		{"fill 3", jugs{3, from.big}}, {"fill 5", jugs{from.small, 5}}, {"empty 3", jugs{0, from.big}}, {"empty 5", jugs{from.small, 0}},
		{"3 into 5", jugs{from.small - toBig, from.big + toBig}}, {"5 into 3", jugs{from.small + toSmall, from.big - toSmall}},
	} {
		if err := visit(move.name, &move.to); err != nil {
			return err
		}
	}
	return nil
}

func (*puzzle) Judge(s *jugs) (broke Failures, final bool) {
	if s.big == 4 {
		return 1, false
	}
	return 0, false
}

func (*puzzle) AppendKey(key []byte, s *jugs) []byte { return append(key, byte(s.small), byte(s.big)) }
func (p *puzzle) Push(s *jugs)                       { p.queue.Push(*s) }
func (p *puzzle) Pop(s *jugs)                        { *s = p.queue.PopOne() }
func (p *puzzle) Bytes() int                         { return p.queue.Bytes() }

func TestItFindsOneShortestPathAndEveryState(t *testing.T) {
	var paths []Path[string]
	s := Search[jugs, string]{Model: &puzzle{}, MaxBytes: 1 << 20, Found: func(_ Failures, path Path[string]) error {
		paths = append(paths, path)
		return nil
	}}
	require.NoError(t, s.Run(t.Context(), &jugs{}, &jugs{0, 2}))
	assert.Equal(t, []Path[string]{{1, []string{"5 into 3", "fill 5", "5 into 3"}}}, paths)
	assert.Equal(t, 16, s.States())
}

func TestItStopsAtItsLimits(t *testing.T) {
	s := Search[jugs, string]{Model: &puzzle{}, MaxBytes: 100}
	require.ErrorIs(t, s.Run(t.Context(), &jugs{}), ErrMemory)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s = Search[jugs, string]{Model: &puzzle{}, MaxBytes: 1 << 20}
	require.ErrorIs(t, s.Run(ctx, &jugs{}), context.Canceled)
}

func TestAColumnReturnsItsListsInOrder(t *testing.T) {
	var column Column[int]
	var waiting [][]int
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		list := random.Perm(300)[:random.IntN(4)]
		column.Push(list...)
		if waiting = append(waiting, list); random.IntN(3) > 0 {
			require.Equal(t, waiting[0], column.Pop([]int{-1}))
			waiting = waiting[1:]
		}
	}
}

func TestKeysThatShareHalfOfTheirHashStayApart(t *testing.T) {
	s, key := newSeen(), []byte("key")
	s.hashes[maphash.Bytes(s.seeds[0], key)] = maphash.Bytes(s.seeds[1], key) + 1
	assert.True(t, s.add(key))
	assert.False(t, s.add(key))
	assert.Len(t, s.hashes, 2)
}

func TestOnlyASearchNearItsLimitCollectsGarbage(t *testing.T) {
	const limit = 1000 // less than any heap
	var c collector
	assert.True(t, c.fits(limit/10, limit))
	assert.Zero(t, c.survived)
	assert.True(t, c.fits(limit/2, limit))
	assert.Positive(t, c.survived)
	assert.False(t, c.fits(limit*3/4, limit))
}
