//go:build !unix

package main

import "os"

// Only Unix has these signals.
var stopSignal, continueSignal os.Signal
