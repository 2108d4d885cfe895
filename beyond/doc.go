// Package beyond holds the stages after the usual five, the locks that answer later
// questions, and the tests of what stages 6 to 8 have in common. docs/2-beyond/questions.md leads through them.
package beyond
