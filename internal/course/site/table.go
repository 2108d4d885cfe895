package site

import "encoding/json"

// table is a list that holds equal values once. It reads as a JSON array.
type table[T any] struct {
	rows    []T
	indexes map[string]int
}

// add returns the index of value. Values are equal if the script cannot tell them apart.
func (t *table[T]) add(value T) int {
	id, _ := json.Marshal(value) // MarshalJSON reports the same error
	index, known := t.indexes[string(id)]
	if !known {
		if t.indexes == nil {
			t.indexes = map[string]int{}
		}
		index = len(t.rows)
		t.indexes[string(id)], t.rows = index, append(t.rows, value)
	}
	return index
}

func (t table[T]) MarshalJSON() ([]byte, error) { return json.Marshal(t.rows) }
