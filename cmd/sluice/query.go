package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/handlers/tdapi"
)

func queryCommand(g *globals) *cobra.Command {
	var database, file, domainKey string
	var wait bool
	engine := &choice{value: "presto", allowed: []string{"hive", "presto", "trino"}}
	cmd := &cobra.Command{
		Use:   "query -d DB [-w] SQL",
		Short: "Run one read-only SQL statement",
		Long:  "Run one read-only statement in SQLite's dialect. An SQL of - is standard input.",
		Example: `  sluice query -d shop -w "SELECT vendor, count(*) FROM products GROUP BY 1"
  sluice query -d shop -w -f csv -c "SELECT * FROM orders" > orders.csv`,
		Args: arguments(0, 1),
	}
	cmd.Flags().StringVarP(&database, "database", "d", "", "database to query (required)")
	cmd.Flags().BoolVarP(&wait, "wait", "w", false, "wait for the job and print its result")
	cmd.Flags().StringVarP(&file, "query", "q", "", "read the SQL from a file")
	cmd.Flags().VarP(engine, "type", "T", "engine to report; all run on the same one")
	cmd.Flags().StringVar(&domainKey, "domain-key", "", "refuse to run twice under this key")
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
			issued, err := client.Post[tdapi.Issued](s.ctx, s.Client, path, client.Params{"query": sql, "domain_key": domainKey})
			if err != nil {
				return err
			}
			if !wait && s.reach != inMemory {
				return s.queued(issued.JobID, false)
			}
			notef("Job %s is queued.\nUse 'sluice job:show %[1]s' to show the status.", issued.JobID)
			if _, err := s.follow(issued.JobID, true); err != nil {
				return err
			}
			notef("Status      : success")
			return s.printResult(issued.JobID, result)
		})(cmd, args)
	}
	return cmd
}

func readSQL(args []string, file string) (string, error) {
	var text []byte
	var err error
	switch {
	case (file == "") == (len(args) == 0):
		err = errors.New("give the SQL either as one argument, in quotes, or with -q FILE")
	case file != "":
		text, err = os.ReadFile(file)
	case args[0] == "-":
		text, err = io.ReadAll(os.Stdin)
	default:
		text = []byte(args[0])
	}
	return string(text), err
}
