package jobs

import (
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/httpio"
)

func QueryCommand(g *cli.Globals) *cobra.Command {
	var database, file, domainKey, export string
	var retries int
	var urgency priority
	engine := &cli.Choice{Value: "presto", Allowed: []string{"hive", "presto", "trino"}}
	cmd := &cobra.Command{
		Use:   "query -d DB [-w] SQL",
		Short: "Run SQL: a query, or statements that change tables",
		Long:  "Run SQL in Trino's dialect: a query, CREATE TABLE, CREATE [MATERIALIZED] VIEW, INSERT, DELETE or DROP.\nSeveral statements, with ; between them, give the result of the last. An SQL of - is standard input.",
		Example: `  sluice query -d shop -w "SELECT vendor, count(*) FROM products GROUP BY 1"
  sluice query -d shop -w -f csv -c "SELECT * FROM orders" > orders.csv
  sluice query -d shop -w "CREATE MATERIALIZED VIEW vendors AS SELECT DISTINCT vendor FROM products"
  sluice query -d shop -w=60 -q report.sql -o report.tsv
  sluice query -d shop -w -r "postgresql://db.example.com/reports/sales?mode=replace" -u sluice -p -q sales.sql`,
		Args: cli.Arguments(0, 1),
	}
	cmd.Flags().StringVarP(&database, "database", "d", "", "database to query (required)")
	wait := cli.AddWaitFlag(cmd, "wait for the job and print its result; with =SEC, for at most that long")
	cmd.Flags().StringVarP(&file, "query", "q", "", "read the SQL from a file")
	cmd.Flags().VarP(engine, "type", "T", "dialect: presto and trino are the same, and hive has Hive's rules")
	cmd.Flags().StringVar(&domainKey, "domain-key", "", "refuse to run twice under this key")
	cmd.Flags().VarP(&urgency, "priority", "P", "priority to report: -2 to 2, or its name; jobs run in order")
	cmd.Flags().IntVarP(&retries, "retry", "R", 0, "retry limit to report; a query runs once")
	cmd.Flags().StringVarP(&export, "result", "r", "", "send the result to a URL (postgresql, mysql, s3, sftp, file, smtp, https or td://@/DB/TABLE), or to NAME:TABLE")
	login := addLoginFlags(cmd)
	cli.IgnoreFlag(cmd, "pool-name", "O")
	cli.IgnoreFlag(cmd, "engine-version", "")
	cli.MayStartWithComment(cmd)
	result := addResultFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sql, err := readSQL(args, file)
		if err == nil && database == "" {
			err = errors.New("name the database with -d, as in: sluice query -d shop -w SQL")
		}
		if err = errors.Join(err, result.check()); err != nil {
			return err
		}
		export, err = login.addTo(export)
		if err != nil {
			return err
		}
		return g.With(cmd, func(s *cli.Session) error {
			path := client.Path("/v3/job/issue/%s/%s", engine.Value, database)
			params := client.Params{
				"query": sql, "domain_key": domainKey, "priority": urgency, "retry_limit": retries, "result": export,
			}
			if !wait.Asked && s.Reach != cli.InMemory {
				return s.Queue(path, params, false)
			}
			id, err := s.Issue(path, params)
			if err != nil {
				return err
			}
			cli.Notef("Job %s is queued.\nUse 'sluice job:show %[1]s' to show the status.", id)
			job, err := s.FollowWithin(id, true, wait.Limit)
			if cli.Ended(job) {
				cli.Notef("Status      : %s", job.Status)
			}
			if err != nil {
				return err
			}
			// The rows of an export have gone where they were wanted, and may be millions.
			if export != "" && !strings.HasPrefix(export, "td://") && result.output == "" && result.format.Value == "" {
				return nil
			}
			if !result.exclude {
				cli.Notef("Result      :")
			}
			return printResult(s, id, result)
		})
	}
	return cmd
}

func readSQL(args []string, file string) (string, error) {
	switch {
	case (file == "") == (len(args) == 0):
		return "", errors.New("give the SQL either as one argument, in quotes, or with -q FILE")
	case file != "":
		return cli.ReadText(file, httpio.MaxBodyBytes)
	case args[0] == "-":
		text, err := io.ReadAll(io.LimitReader(os.Stdin, httpio.MaxBodyBytes))
		return string(text), err
	default:
		return args[0], nil
	}
}
