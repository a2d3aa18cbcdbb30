package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/tdapi"
)

// ScheduleCommands returns the sched:* commands, which manage saved queries.
func ScheduleCommands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{
		listSchedulesCommand(g), createScheduleCommand(g), updateScheduleCommand(g),
		scheduleHistoryCommand(g), runScheduleCommand(g), scheduleResultCommand(g),
		{
			Use: "sched:delete NAME", Aliases: []string{"schedule:delete"}, Short: "Delete a saved query; its jobs and what they wrote stay",
			Example: "  sluice sched:delete daily_sales", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				return s.Change(client.Path("/v3/schedule/delete/%s", args[0]), nil, "Schedule '%s' is deleted.", args[0])
			}),
		},
	}
}

func listSchedulesCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "sched:list", Aliases: []string{"scheds", "schedules", "schedule:list"}, Short: "List saved queries, with their schedules",
		Example: "  sluice sched:list -f csv", Args: cli.Arguments(0, 0),
	}
	list := cli.NewListing(cmd, "Name", "Cron", "Timezone", "Next schedule", "Delay", "Priority", "Result", "Database", "Query")
	cmd.RunE = g.Run(func(s *cli.Session, _ []string) error {
		all, err := cli.Get[tdapi.ScheduleList](s, "/v3/schedule/list")
		if err != nil {
			return err
		}
		for _, one := range all.Schedules {
			list.Add(one.Name, cronOf(one), one.Timezone, cli.LocalTime(one.NextTime.Time), one.Delay,
				priority(one.Priority).String(), one.Result, one.Database, one.Query)
		}
		return list.Print()
	})
	return cmd
}

func cronOf(schedule tdapi.ListedSchedule) string { return *cmp.Or(schedule.Cron, new("")) }

// addScheduleFlags adds the flags that sched:create and sched:update share.
func addScheduleFlags(cmd *cobra.Command) *loginFlags {
	flags := cmd.Flags()
	flags.StringP("database", "d", "", "database to query")
	flags.StringP("timezone", "t", "", "timezone of the schedule, such as Asia/Tokyo (default UTC)")
	flags.IntP("delay", "D", 0, "start each run this many seconds after its tick")
	flags.StringP("result", "r", "", "send each result to a URL, or to NAME:TABLE")
	flags.VarP(new(priority), "priority", "P", "priority to report: -2 to 2, or its name")
	flags.IntP("retry", "R", 0, "retry limit to report; Sluice retries what may pass by itself")
	flags.StringP("type", "T", "", "engine to report: hive, presto or trino")
	cli.IgnoreFlag(cmd, "engine-version", "")
	return addLoginFlags(cmd)
}

// scheduleParams has a parameter for each flag that was given.
func scheduleParams(cmd *cobra.Command, login *loginFlags) (params client.Params, err error) {
	params = cli.FlagParams(cmd, client.Params{})
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "result":
			params["result"], err = login.addTo(flag.Value.String())
		case "priority":
			params["priority"] = flag.Value
		case "retry":
			params["retry_limit"] = flag.Value.String()
		case "type", "query":
			params[flag.Name] = flag.Value.String()
		}
	})
	return params, err
}

func createScheduleCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "sched:create NAME CRON [SQL]", Aliases: []string{"schedule:create"}, Short: "Save a query with a schedule, or with '' for none",
		Example: `  sluice sched:create daily_sales '0 7 * * *' -d shop -q sales.sql -r 'reports:sales?mode=replace'`, Args: cli.Arguments(2, 3),
	}
	login := addScheduleFlags(cmd)
	file := cmd.Flags().StringP("query", "q", "", "read the SQL from a file")
	cli.MayStartWithComment(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("database") {
			return errors.New("name the database with -d")
		}
		sql, sqlErr := readSQL(args[2:], *file)
		params, err := scheduleParams(cmd, login)
		if err := errors.Join(sqlErr, err); err != nil {
			return err
		}
		params["cron"], params["query"] = args[1], sql
		return g.With(cmd, func(s *cli.Session) error {
			saved, err := cli.Post[tdapi.SavedSchedule](s, client.Path("/v3/schedule/create/%s", args[0]), params)
			if err == nil {
				noteSaved(s, saved, "created")
			}
			return err
		})
	}
	return cmd
}

func noteSaved(s *cli.Session, saved tdapi.SavedSchedule, verb string) {
	if saved.Start.IsZero() {
		cli.Notef("Schedule '%s' is %s. It has no time to start at.", saved.Name, verb)
		return
	}
	cli.Notef("Schedule '%s' is %s. It starts at %s.", saved.Name, verb, cli.LocalTime(saved.Start.Time))
	if s.Reach == cli.InMemory {
		cli.Notef("No server is running, so no schedule fires; `sluice serve` starts one.")
	}
}

func updateScheduleCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "sched:update NAME", Short: "Change a saved query or its schedule",
		Example: "  sluice sched:update daily_sales -s '0 */2 * * *' -t Asia/Tokyo", Args: cli.Arguments(1, 1),
	}
	login := addScheduleFlags(cmd)
	cmd.Flags().StringP("newname", "n", "", "rename it")
	cmd.Flags().StringP("schedule", "s", "", "cron line, or '' for none")
	cmd.Flags().StringP("query", "q", "", "the new SQL")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params, err := scheduleParams(cmd, login)
		if err != nil {
			return err
		}
		if len(params) == 0 {
			return errors.New("say what to change, as with -s CRON or -q SQL")
		}
		return g.With(cmd, func(s *cli.Session) error {
			saved, err := cli.Post[tdapi.SavedSchedule](s, client.Path("/v3/schedule/update/%s", args[0]), params)
			if err == nil {
				noteSaved(s, saved, "updated")
			}
			return err
		})
	}
	return cmd
}

func historyOf(s *cli.Session, name string, from, count int) ([]tdapi.ScheduledJob, error) {
	page, err := cli.Get[tdapi.ScheduleHistory](s, client.Path("/v3/schedule/history/%s", name)+fmt.Sprintf("?from=%d&to=%d", from, from+count))
	return page.History, err
}

func scheduleHistoryCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "sched:history NAME [MAX]", Aliases: []string{"sched", "sched:hist", "schedule:history"}, Short: "List a saved query's runs, newest first",
		Example: "  sluice sched:history daily_sales", Args: cli.Arguments(1, 2),
	}
	list := cli.NewListing(cmd, "JobID", "Time", "Status", "Priority", "Result")
	page, skip := cmd.Flags().IntP("page", "p", 0, "skip this many pages of MAX runs"), cmd.Flags().IntP("skip", "s", 0, "skip this many runs")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		most, err := strconv.Atoi(append(args, "20")[1])
		if err != nil || most < 1 || most > tdapi.LongestJobList || *page < 0 || *skip < 0 {
			return fmt.Errorf("MAX must be a number from 1 to %d, and --page and --skip may not be negative", tdapi.LongestJobList)
		}
		runs, err := historyOf(s, args[0], *skip+*page*most, most)
		if err != nil {
			return err
		}
		for _, run := range runs {
			list.Add(run.JobID, cli.LocalTime(run.ScheduledAt.Time), run.Status, priority(run.Priority).String(), run.Result)
		}
		return list.Print()
	})
	return cmd
}

func runScheduleCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "sched:run NAME TIME", Short: "Run a saved query as if it were a time, which is local or a Unix time",
		Example: "  sluice sched:run daily_sales '2026-03-01 07:00:00' -n 7 -w", Args: cli.Arguments(2, 2),
	}
	list := cli.NewListing(cmd, "JobID", "Time")
	count, wait := cmd.Flags().IntP("num", "n", 1, "also run it for the ticks after TIME, this many times in all"), cli.WaitSwitch(cmd)
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		first := args[1]
		if _, err := strconv.ParseInt(first, 10, 64); err != nil {
			local, err := cli.ParseLocalTime(first)
			if err != nil {
				return err
			}
			first = strconv.FormatInt(local.Unix(), 10)
		}
		runs, err := cli.Post[tdapi.ScheduleRuns](s, client.Path("/v3/schedule/run/%s/%s", args[0], first), client.Params{"num": *count})
		if err != nil {
			return err
		}
		for _, run := range runs.Jobs {
			list.Add(run.JobID, cli.LocalTime(run.ScheduledAt.Time))
		}
		if err := list.Print(); err != nil || !*wait && s.Reach != cli.InMemory {
			return err
		}
		var failures []error
		for _, run := range runs.Jobs {
			_, err := s.Follow(strconv.FormatInt(run.JobID, 10), s.Reach == cli.InMemory)
			failures = append(failures, err)
		}
		return errors.Join(failures...)
	})
	return cmd
}

// scheduleResultCommand is job:show for one of a saved query's runs.
func scheduleResultCommand(g *cli.Globals) *cobra.Command {
	cmd := jobShowCommand(g)
	cmd.Use, cmd.Aliases, cmd.Short = "sched:result NAME", []string{"schedule:result"}, "Show a saved query's newest run, and its result"
	cmd.Example = "  sluice sched:result daily_sales -f csv -c\n  sluice sched:result daily_sales --last 2"
	back := cmd.Flags().Int("last", 1, "show the run this far back; 1 is the newest")
	cli.ValueIfBare(cmd, "last", "1")
	showJob := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var runs []tdapi.ScheduledJob
		err := g.With(cmd, func(s *cli.Session) (err error) {
			runs, err = historyOf(s, args[0], max(*back, 1)-1, 1)
			return err
		})
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			return fmt.Errorf("'%s' has no such run; `sluice sched:history %s` lists them", args[0], cli.ShellWord(args[0]))
		}
		return showJob(cmd, []string{runs[0].JobID})
	}
	return cmd
}
