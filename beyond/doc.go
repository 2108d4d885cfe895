// Package beyond holds the stages after the usual five, one in each folder, and
// the tests of what they have in common.
package beyond
