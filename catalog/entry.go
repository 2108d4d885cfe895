package catalog

import (
	"encoding/json"
	"errors"
	"slices"
)

// Entry is what the database said of one shop.
type Entry struct {
	Tree   []Category `json:"tree,omitzero"`
	Absent bool       `json:"absent,omitzero"` // There is no such shop.
}

const levels = 3

var errMalformed = errors.New("a tree has at most three levels, and a name for each category")

func encode(entry Entry) ([]byte, error) {
	if !entry.Absent && entry.Tree == nil {
		entry.Tree = []Category{} // A shop with no categories yet does exist.
	}
	if !entry.valid() {
		return nil, errMalformed
	}
	return json.Marshal(entry)
}

// decode checks the shape too: null and {} are good JSON, but no answer.
func decode(data []byte) (entry Entry, ok bool) {
	if json.Unmarshal(data, &entry) != nil || !entry.valid() {
		return Entry{}, false
	}
	return entry, true
}

func (e Entry) valid() bool {
	if e.Absent {
		return e.Tree == nil
	}
	return e.Tree != nil && !malformed(e.Tree, 1)
}

func malformed(categories []Category, level int) bool {
	return slices.ContainsFunc(categories, func(c Category) bool {
		return level > levels || c.Name == "" || malformed(c.Children, level+1)
	})
}

// clone gives each request a tree that it may change.
func (e Entry) clone() Entry { return Entry{cloneTree(e.Tree), e.Absent} }

func cloneTree(tree []Category) []Category {
	tree = slices.Clone(tree)
	for i := range tree {
		tree[i].Children = cloneTree(tree[i].Children)
	}
	return tree
}
