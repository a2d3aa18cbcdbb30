// Package sources has the connector:* commands, which run a load config once or save it as a source.
package sources

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/handlers/httpio"
	"sluice/jobs/source/config"
)

func Commands(g *cli.Globals) []*cobra.Command {
	return slices.Concat([]*cobra.Command{guessCommand(g), previewCommand(g), issueCommand(g), tablesCommand(g)}, savedCommands(g), runCommands(g))
}

// configParams sends a config as the text it is, so that errors can name its lines.
func configParams(s *cli.Session, path string) (client.Params, error) {
	text, err := cli.ReadText(path, config.MaxBytes+1)
	params := client.Params{"config": text, "environment": cli.EnvironmentFor(text)}
	if err == nil && s.Reach != cli.Remote {
		params["directory"], err = os.Getwd()
	}
	return params, err
}

func previewCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "connector:preview CONFIG", Short: "Show the first rows that a load config would store",
		Example: "  sluice connector:preview load.yml", Args: cli.Arguments(1, 1),
	}
	list := cli.NewListing(cmd)
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		params, err := configParams(s, args[0])
		if err != nil {
			return err
		}
		params["infer_time"] = true
		job, err := s.Complete("/api/previews", params)
		if err != nil {
			return err
		}
		preview, err := cli.Get[httpio.Preview](s, fmt.Sprint("/api/previews/", job.ID))
		if err != nil {
			return err
		}
		return printPreview(preview, list)
	})
	return cmd
}

func printPreview(preview httpio.Preview, list *cli.Listing) error {
	for _, note := range preview.Notes {
		cli.Notef("  %s", note)
	}
	for _, column := range preview.Schema {
		list.Titles = append(list.Titles, fmt.Sprintf("%s:%s", column.Name, column.Type))
	}
	for _, record := range preview.Records {
		row := make([]any, len(record))
		for i, value := range record {
			// The table shows each value's kind: text in quotes, and NULL as nil.
			switch {
			case list.Format.Value != output.Table:
				row[i] = value
			case string(value) == "null":
				row[i] = "nil"
			default:
				row[i] = string(value)
			}
		}
		list.Add(row...)
	}
	return list.Print()
}

func issueCommand(g *cli.Globals) *cobra.Command {
	var database, table, timeColumn string
	var create bool
	cmd := &cobra.Command{
		Use: "connector:issue CONFIG --database DB --table TABLE", Short: "Run a load config once",
		Long:    "Run a load config once. It starts from no cursor; connector:create saves a source that goes on from one.",
		Example: "  sluice connector:issue load.yml --database shop --table orders --time-column created_at --auto-create-table -w",
		Args:    cli.Arguments(1, 1),
	}
	cmd.Flags().StringVar(&database, "database", "", "database to load into (required)")
	cmd.Flags().StringVar(&table, "table", "", "table to load into (required)")
	cmd.Flags().StringVar(&timeColumn, "time-column", "", "long or timestamp column that fills the table's time")
	cmd.Flags().BoolVar(&create, "auto-create-table", false, "create the database and the table if they are missing")
	wait := cli.WaitSwitch(cmd)
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		if database == "" || table == "" {
			return errors.New("say where the rows go with --database and --table")
		}
		params, err := configParams(s, args[0])
		if err != nil {
			return err
		}
		params["table"], params["auto_create_table"] = table, create
		if timeColumn != "" {
			params["time_column"] = timeColumn
		}
		err = s.Queue(client.Path("/v3/job/issue/bulkload/%s", database), params, *wait)
		if client.HasStatus(err, http.StatusNotFound) {
			return fmt.Errorf("%w; add --auto-create-table to create it", err)
		}
		return err
	})
	return cmd
}
