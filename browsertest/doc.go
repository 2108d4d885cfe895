// Package browsertest plays the page that "locklab site" writes, in Chromium or Firefox.
// It is a module of its own, so that the course needs no browser driver.
//
//	LOCKLAB_INTEGRATION=1 go test -C browsertest -count=1
//	LOCKLAB_INTEGRATION=1 LOCKLAB_BROWSER=firefox go test -C browsertest -count=1
package browsertest
