// Package solution answers exercise 3.
//
// The lock changes hands between A's GET and A's DEL.
package solution

// Schedule has A acquire, work and GET its own token. The key expires, B takes it, and A sends its DEL.
const Schedule = "v1-2w-A-A-A-expire-B-A"
