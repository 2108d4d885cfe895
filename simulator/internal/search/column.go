package search

import (
	"encoding/binary"
	"reflect"
)

// Column is a queue of short lists, such as one field of many states. States are many
// but their parts are few, so it stores each different value once, and queues its number.
type Column[T comparable] struct {
	numbering[T]
	queue  []byte
	recent []uint64 // by place in a list: most values are the same as in the list before
}

// Push adds a list at the end.
func (c *Column[T]) Push(list ...T) {
	queue := binary.AppendUvarint(c.queue, uint64(len(list)))
	for i := range list {
		if i == len(c.recent) {
			c.recent = append(c.recent, c.number(list[i]))
		} else if c.values[c.recent[i]] != list[i] {
			c.recent[i] = c.number(list[i])
		}
		queue = binary.AppendUvarint(queue, c.recent[i])
	}
	c.queue = queue
}

// Pop removes the first list, and returns it in the memory of room.
func (c *Column[T]) Pop(room []T) []T {
	room = room[:0]
	for i := range c.next() {
		c.recent[i] = c.next()
		room = append(room, c.values[c.recent[i]])
	}
	return room
}

// PopOne is Pop for a list of one.
func (c *Column[T]) PopOne() T { return c.Pop(make([]T, 1))[0] }

func (c *Column[T]) next() uint64 {
	number, size := binary.Uvarint(c.queue)
	c.queue = c.queue[size:]
	return number
}

// Bytes estimates the memory of the column.
func (c *Column[T]) Bytes() int {
	const copies = 3 // in values, in numbers, and the room that both keep to grow
	return cap(c.queue) + copies*len(c.values)*(int(reflect.TypeFor[T]().Size())+8)
}

// numbering gives each different value a number.
type numbering[T comparable] struct {
	values  []T // by number
	numbers map[T]uint64
}

func (n *numbering[T]) number(value T) uint64 {
	number, ok := n.numbers[value]
	if !ok {
		if n.numbers == nil {
			n.numbers = map[T]uint64{}
		}
		number = uint64(len(n.values))
		n.numbers[value], n.values = number, append(n.values, value)
	}
	return number
}
