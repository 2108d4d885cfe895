package simulator

import (
	"encoding/binary"

	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/token"
)

// names translates tokens between Redis, where each has its worker's number,
// and a process, which knows only "mine" and "the n-th that I saw of others".
// That is what lets all workers share one memory of the lock's behaviour.
type names struct {
	leader, callers int
	known           string // the tokens of others, in the order seen, four bytes each
}

const (
	stranger  = process.MaxCallers + 1 // the owner, to a process, of tokens that it did not make
	knownSize = 4
)

func (w *world) namesOf(leader int) *names {
	return &names{leader, w.callers(leader), w.workers[leader].known}
}

func knownToken(known string, n int) token.Token {
	b := known[n*knownSize:]
	return token.Token{Owner: int(b[0])<<8 | int(b[1]), Index: int(b[2])<<8 | int(b[3])}
}

func appendKnown(b []byte, t token.Token) []byte {
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(b, uint16(t.Owner)), uint16(t.Index))
}

func (n *names) public(t token.Token) token.Token {
	if t.Owner == stranger && t.Index <= len(n.known)/knownSize {
		return knownToken(n.known, t.Index-1)
	}
	return token.Token{Owner: n.leader + t.Owner, Index: t.Index}
}

func (n *names) publicCommands(request *process.Request) (commands [][]string) {
	for _, command := range request.Commands {
		commands = append(commands, token.RenameAll(command, n.public))
	}
	return commands
}

func (n *names) private(t token.Token) token.Token {
	if t.Owner > n.leader && t.Owner <= n.leader+n.callers {
		return token.Token{Owner: t.Owner - n.leader, Index: t.Index}
	}
	count := len(n.known) / knownSize
	for i := range count {
		if knownToken(n.known, i) == t {
			return token.Token{Owner: stranger, Index: i + 1}
		}
	}
	n.known += string(appendKnown(nil, t))
	return token.Token{Owner: stranger, Index: count + 1}
}
