// Package pitfalls holds broken locks that people really write. Each is a stage
// with one thing wrong, in a file of its own that names the mistake and its cure.
//
// Flawed on purpose: all but TakeByScript. docs/2-beyond/pitfalls.md lists them.
package pitfalls
