// Command waiting times stage 8 beside other Go libraries on a private Redis
// server, and prints the tables of docs/2-beyond/waiting.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"time"

	"example.com/locklab/simulator/live/redisserver"
	"github.com/spf13/cobra"
)

// maxClients keeps the connections, two for each client, under Redis's 10,000.
const maxClients = 4096

// lesson is the setting that the docs show in full, and that --plot draws.
var lesson = setting{clients: 64, keys: 1, hold: time.Millisecond}

type options struct {
	setting
	ttl, window time.Duration
	rounds      int
	retries     []time.Duration
	plot        string
	price       bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "waiting",
		Short: "Time stage 8 beside redsync, redislock, rueidislock and sync.Mutex",
		Long: "Time stage 8 beside redsync, redislock, rueidislock and sync.Mutex, on a private Redis server.\n" +
			"It runs every published setting, unless --clients, --keys, --hold or --rest names a single one.",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.check(); err != nil {
				return err
			}
			all, shown := settings(), lesson
			if o.price {
				all = priceSettings()
			}
			if slices.ContainsFunc([]string{"clients", "keys", "hold", "rest"}, cmd.Flags().Changed) {
				all, shown = []setting{o.setting}, o.setting
			}
			return run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr(), o, all, shown)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&o.clients, "clients", lesson.clients, "number of clients")
	flags.IntVar(&o.keys, "keys", lesson.keys, "number of keys, shared out evenly among the clients")
	flags.DurationVar(&o.hold, "hold", lesson.hold, "time spent inside the lock")
	flags.DurationVar(&o.rest, "rest", lesson.rest, "time between two turns of a client")
	flags.DurationVar(&o.ttl, "ttl", 8*time.Second, "TTL of every lock")
	flags.DurationVar(&o.window, "window", time.Second, "least length of a timed run")
	flags.IntVar(&o.rounds, "rounds", 3, "timed runs of each lock; fewer if the window has to be longer")
	flags.DurationSliceVar(&o.retries, "retries", []time.Duration{time.Millisecond, 10 * time.Millisecond},
		"retry intervals to try for redsync and redislock, beside their usual ones")
	flags.StringVar(&o.plot, "plot", "", "write a plot to this SVG `file`")
	flags.BoolVar(&o.price, "price", false, "time stages 5 to 8 instead, to show what each guarantee costs")
	cmd.MarkFlagsMutuallyExclusive("price", "plot")
	cmd.MarkFlagsMutuallyExclusive("price", "retries")
	return cmd
}

func (o options) check() error {
	switch {
	case o.clients < 1 || o.clients > maxClients:
		return fmt.Errorf("--clients must be between 1 and %d", maxClients)
	case o.keys < 1 || o.keys > o.clients:
		return errors.New("--keys must be between 1 and the number of clients")
	case o.hold < 0 || o.rest < 0:
		return errors.New("--hold and --rest must not be negative")
	case o.ttl < time.Millisecond || o.ttl <= o.hold:
		return errors.New("--ttl must be at least 1ms, and longer than --hold")
	case o.window <= 0 || o.rounds < 1:
		return errors.New("--window and --rounds must be positive")
	case slices.ContainsFunc(o.retries, func(retry time.Duration) bool { return retry <= 0 }):
		return errors.New("--retries must be positive")
	}
	return nil
}

func run(ctx context.Context, out, progress io.Writer, o options, all []setting, shown setting) error {
	server, err := redisserver.Start(ctx)
	if err != nil {
		return err
	}
	defer server.Stop()

	t := track{server.Addr, contenders(o.ttl, o.retries), o.window, o.rounds}
	if o.price {
		t.contenders = guarantees(o.ttl)
	}
	races := make([]race, len(all))
	for i, s := range all {
		_, _ = fmt.Fprintf(progress, "%d of %d: %v\n", i+1, len(all), s)
		if races[i], err = t.race(ctx, s); err != nil {
			return err
		}
	}

	if o.price {
		_, err := io.WriteString(out, prices(races))
		return err
	}
	inFull := races[slices.Index(all, shown)]
	if _, err := io.WriteString(out, report(inFull, races)); err != nil || o.plot == "" {
		return err
	}
	return savePlot(o.plot, inFull)
}
