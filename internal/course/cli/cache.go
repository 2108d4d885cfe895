package cli

import (
	"fmt"
	"strings"

	"example.com/locklab/internal/course/cachelab"
	"example.com/locklab/simulator/live/redistarget"
	"github.com/spf13/cobra"
)

func (a *app) cacheCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cache [SCENARIO...]",
		Short: "See what the lock is for: count the queries behind a cache",
		Long: `Cache runs a shop's cached catalogue on several servers, counts the queries that reach the database,
and times the slowest answer. The scenarios are ` + strings.Join(cachelab.Scenarios, ", ") + `.
The simulator runs lost-update and the row store-after-release, even with --redis.
On a real Redis it keeps its keys under a fresh prefix, and removes them at the end. It refuses a
server that is too full for the run.`,
		Example: `  locklab cache
  locklab cache breakdown --servers 10 --requests 50
  locklab cache --redis auto`,
		ValidArgsFunction: cobra.FixedCompletions(cachelab.Scenarios, cobra.ShellCompDirectiveNoFileComp),
	}
	var config cachelab.Config
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&config.Servers, "servers", cachelab.DefaultServers, fmt.Sprintf("servers, 1 to %d", cachelab.MaxServers))
	flags.IntVar(&config.Requests, "requests", cachelab.DefaultRequests, fmt.Sprintf("requests in all, 1 to %d", cachelab.MaxRequests))
	address := addRedisFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		config.Scenarios = strings.Fields(strings.ReplaceAll(strings.Join(args, " "), ",", " "))
		err := config.Validate()
		if err != nil {
			return err
		}
		var report cachelab.Report
		if flags.Changed("redis") {
			err = redistarget.Use(ctx, *address, config.Footprint(), func(target redistarget.Target) (err error) {
				report, err = cachelab.RunOn(ctx, config, target)
				return err
			})
		} else {
			report, err = cachelab.Run(ctx, config)
		}
		if err != nil {
			return err
		}
		return a.print(report, func() string { return report.Render(a.style) })
	}
	return cmd
}

func addRedisFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("redis", "", redistarget.FlagUsage)
}
