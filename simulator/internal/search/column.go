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
	popped []uint64 // the numbers of the last list that left: a state differs little from its parent
}

// Push adds a list at the end.
func (c *Column[T]) Push(list ...T) {
	queue := binary.AppendUvarint(c.queue, uint64(len(list)))
	for i := range list {
		if i < len(c.popped) && c.values[c.popped[i]] == list[i] {
			queue = binary.AppendUvarint(queue, c.popped[i])
		} else {
			queue = binary.AppendUvarint(queue, c.number(list[i]))
		}
	}
	c.queue = queue
}

// Pop removes the first list, and returns it in the memory of room.
func (c *Column[T]) Pop(room []T) []T {
	room, c.popped = room[:0], c.popped[:0]
	for range c.next() {
		number := c.next()
		room, c.popped = append(room, c.values[number]), append(c.popped, number)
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
