// Bundle prepares a folder for a workshop in a room with no network: the page,
// locklab for Linux, macOS and Windows, and the source with its modules.
//
// Run it in a Git clone, while there is a network:
//
//	go run ./cmd/bundle [-o FOLDER]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
)

func main() {
	out := flag.String("o", "dist", "the `folder` to make; it must not exist yet")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "bundle: unexpected argument %q; name the folder with -o\n", flag.Arg(0))
		os.Exit(2)
	}
	if strings.HasPrefix(*out, "-") {
		fmt.Fprintf(os.Stderr, "bundle: -o needs the name of a folder, but got the flag %s\n", *out)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := bundle(ctx, *out, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bundle:", err)
		os.Exit(1)
	}
}
