// Command otherways compares PostgreSQL's and ZooKeeper's locks with our Redis
// locks. It starts private servers, and prints the tables of docs/2-beyond/other-ways.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type settings struct {
	duration time.Duration // of one measurement under load
	hold     time.Duration // of the business logic under load
	clients  int           // at high contention
	timeout  time.Duration // of every lock in the trials with signals
}

const maxClients = 256

func main() {
	// Ctrl-C must get as far as the deferred calls that stop the servers, and a
	// reader that goes away must not end us before them.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "otherways:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if os.Getenv(sellerVariable) != "" {
		return runSeller(ctx)
	}
	var s settings
	flag.DurationVar(&s.duration, "duration", 1500*time.Millisecond, "length of each measurement under load")
	flag.DurationVar(&s.hold, "hold", time.Millisecond, "time between a sale's read and its write")
	flag.IntVar(&s.clients, "clients", 32, "clients at high contention")
	flag.DurationVar(&s.timeout, "timeout", 2*time.Second, "every lock's time-out when its holder is killed or stopped")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: see -help", flag.Arg(0))
	}
	if err := s.validate(); err != nil {
		return err
	}
	if stopSignal == nil {
		return errors.New("this comparison sends SIGSTOP, which Windows lacks: run it on Linux, macOS or WSL")
	}

	r := report{settings: s}
	for _, fsync := range []bool{false, true} {
		if err := r.measure(ctx, fsync); err != nil {
			return err
		}
	}
	_, err := fmt.Print(r.markdown())
	return err
}

func (s settings) validate() error {
	return errors.Join(
		within("duration", s.duration, 10*time.Millisecond, time.Minute),
		within("hold", s.hold, 0, 100*time.Millisecond),
		within("clients", s.clients, 2, maxClients),
		within("timeout", s.timeout, 500*time.Millisecond, time.Minute))
}

func within[T int | time.Duration](name string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("-%s must be from %v to %v, got %v", name, least, most, value)
	}
	return nil
}

// measure adds to the report all that is measured on one set of servers.
func (r *report) measure(ctx context.Context, fsync bool) error {
	progress("starting servers with fsync %s", onOff(fsync))
	lab, err := startLab(ctx, fsync)
	if err != nil {
		return err
	}
	defer lab.stop()
	r.versions = lab.versions

	rows, err := measureLoads(ctx, lab, r.settings)
	r.loads = append(r.loads, rows...)
	if err != nil || !fsync {
		return err
	}
	if r.flush, err = timeFlush(); err != nil {
		return err
	}
	progress("killing and stopping holders")
	r.faults, err = measureFaults(ctx, lab, r.timeout)
	return err
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}
