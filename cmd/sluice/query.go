package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/handlers/tdapi"
	"sluice/handlers/wire"
)

func queryCommand(g *globals) *cobra.Command {
	var database, file, domainKey, export string
	var retries int
	var urgency priority
	engine := &choice{value: "presto", allowed: []string{"hive", "presto", "trino"}}
	cmd := &cobra.Command{
		Use:   "query -d DB [-w] SQL",
		Short: "Run one read-only SQL statement",
		Long:  "Run one read-only statement in SQLite's dialect. An SQL of - is standard input.",
		Example: `  sluice query -d shop -w "SELECT vendor, count(*) FROM products GROUP BY 1"
  sluice query -d shop -w -f csv -c "SELECT * FROM orders" > orders.csv
  sluice query -d shop -w=60 -q report.sql -o report.tsv`,
		Args: arguments(0, 1),
	}
	cmd.Flags().StringVarP(&database, "database", "d", "", "database to query (required)")
	wait := addWaitFlag(cmd, "wait for the job and print its result; with =SEC, for at most that long")
	cmd.Flags().StringVarP(&file, "query", "q", "", "read the SQL from a file")
	cmd.Flags().VarP(engine, "type", "T", "engine to report; all run on the same one")
	cmd.Flags().StringVar(&domainKey, "domain-key", "", "refuse to run twice under this key")
	cmd.Flags().VarP(&urgency, "priority", "P", "priority to report: -2 to 2, or its name; jobs run in order")
	cmd.Flags().IntVarP(&retries, "retry", "R", 0, "retry limit to report; a query runs once")
	cmd.Flags().StringVarP(&export, "result", "r", "", "table that receives the result: td://@/DB/TABLE?mode=append, replace or truncate")
	ignoreFlag(cmd, "pool-name", "O")
	ignoreFlag(cmd, "engine-version", "")
	result := addResultFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sql, err := readSQL(args, file)
		if err == nil && database == "" {
			err = errors.New("name the database with -d, as in: sluice query -d shop -w SQL")
		}
		if err = errors.Join(err, result.check()); err != nil {
			return err
		}
		return g.run(func(s *session, _ []string) error {
			path := client.Path("/v3/job/issue/%s/%s", engine.value, database)
			issued, err := client.Post[tdapi.Issued](s.ctx, s.Client, path, client.Params{
				"query": sql, "domain_key": domainKey, "priority": urgency, "retry_limit": retries, "result": export,
			})
			if err != nil {
				return err
			}
			if !wait.asked && s.reach != inMemory {
				return s.queued(issued.JobID, false)
			}
			notef("Job %s is queued.\nUse 'sluice job:show %[1]s' to show the status.", issued.JobID)
			job, err := s.followWithin(issued.JobID, true, wait.limit)
			if job.Status.Finished() {
				notef("Status      : %s", job.Status)
			}
			if err != nil {
				return err
			}
			if !result.exclude {
				notef("Result      :")
			}
			return s.printResult(issued.JobID, result)
		})(cmd, args)
	}
	return cmd
}

func readSQL(args []string, file string) (string, error) {
	switch {
	case (file == "") == (len(args) == 0):
		return "", errors.New("give the SQL either as one argument, in quotes, or with -q FILE")
	case file != "":
		return readText(file, wire.MaxBodyBytes)
	case args[0] == "-":
		text, err := io.ReadAll(io.LimitReader(os.Stdin, wire.MaxBodyBytes))
		return string(text), err
	default:
		return args[0], nil
	}
}
