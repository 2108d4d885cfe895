package store

import (
	"slices"
	"sort"
	"strings"

	"example.com/locklab/simulator/internal/token"
)

// Items are the contents of a key: a string, a list's or set's items, or pairs for a hash or a sorted set.
// They never change. They are cut into pages, so that two long hashes share all but the page in which they differ.
type Items struct{ pages []*page }

type page struct {
	items  []string
	number int   // see Redis.number
	makers []int // nil until asked for
}

const pageSize = 32 // even, so that no pair is cut

// ItemsOf takes over a list of items.
func ItemsOf(list ...string) (items Items) {
	for chunk := range slices.Chunk(list, pageSize) {
		items.pages = append(items.pages, &page{items: chunk})
	}
	return items
}

// All lists the items, for the caller to read.
func (items Items) All() (list []string) {
	if len(items.pages) == 1 {
		return items.pages[0].items
	}
	for _, p := range items.pages {
		list = append(list, p.items...)
	}
	return list
}

// Equal tells whether two keys have the same contents.
func (items Items) Equal(other Items) bool {
	return slices.EqualFunc(items.pages, other.pages, func(a, b *page) bool { return a == b || slices.Equal(a.items, b.items) })
}

// Makers is token.Makers of the items.
func (items Items) Makers() []int {
	if len(items.pages) != 1 {
		return token.Makers(items.All()...)
	}
	p := items.pages[0]
	if p.makers == nil {
		p.makers = append([]int{}, token.Makers(p.items...)...)
	}
	return p.makers
}

func (items Items) pairs() int {
	last := len(items.pages) - 1
	return (last*pageSize + len(items.pages[last].items)) / 2
}

// withValue gives a field, if it is among the sorted pairs, the value that read returns.
func (items Items) withValue(field string, read func() string) Items {
	pair, found := sort.Find(items.pairs(), func(i int) int {
		return strings.Compare(field, items.pages[2*i/pageSize].items[2*i%pageSize])
	})
	if !found {
		return items
	}
	pages, at := slices.Clone(items.pages), 2*pair/pageSize
	pages[at] = &page{items: slices.Clone(pages[at].items)}
	pages[at].items[2*pair%pageSize+1] = read()
	return Items{pages}
}

// sorted gives the unordered types one order, so that equal contents compare equal.
func sorted(keyType string, list []string) Items {
	switch keyType {
	case "set":
		slices.Sort(list)
	case "hash", "zset":
		list = slices.Concat(slices.SortedFunc(slices.Chunk(list, 2), slices.Compare)...)
	}
	return ItemsOf(list...)
}
