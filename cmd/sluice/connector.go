package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/cmd/client"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
	"sluice/handlers/wire"
	"sluice/jobs/config"
)

// oneOffConnectorCommands run a load config without saving it.
func oneOffConnectorCommands(g *globals) []*cobra.Command {
	return []*cobra.Command{guessCommand(g), previewCommand(g), issueCommand(g)}
}

// configParams sends a config as the text it is, so that errors can name its lines.
func (s *session) configParams(path string) (client.Params, error) {
	text, err := readText(path, config.MaxBytes+1)
	params := client.Params{"config": text}
	if err == nil && s.reach != remote {
		params["directory"], err = os.Getwd()
	}
	return params, err
}

// readText reads up to a limit of a text file, minding a byte order mark.
func readText(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit))
	return string(text), err
}

func previewCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "connector:preview CONFIG", Short: "Show the first rows that a load config would store",
		Example: "  sluice connector:preview load.yml", Args: arguments(1, 1),
	}
	format := listingFormat(cmd)
	cmd.RunE = g.run(func(s *session, args []string) error {
		params, err := s.configParams(args[0])
		if err != nil {
			return err
		}
		params["infer_time"] = true
		issued, err := client.Post[api.Issued](s.ctx, s.Client, "/api/previews", params)
		if err != nil {
			return err
		}
		id := strconv.FormatInt(issued.JobID, 10)
		if _, err := s.follow(id, true); err != nil {
			return err
		}
		preview, err := client.Get[wire.Preview](s.ctx, s.Client, client.Path("/api/previews/%s", id))
		if err != nil {
			return err
		}
		return printPreview(preview, format)
	})
	return cmd
}

func printPreview(preview wire.Preview, format *choice) error {
	for _, note := range preview.Notes {
		notef("  %s", note)
	}
	titles := make([]string, len(preview.Schema))
	for i, column := range preview.Schema {
		titles[i] = fmt.Sprintf("%s:%s", column.Name, column.Type)
	}
	rows := make([][]cell, len(preview.Records))
	for i, record := range preview.Records {
		for _, value := range record {
			shown := cell(value)
			// The table shows each value's kind: text in quotes, and NULL as nil.
			if format.value == "table" && string(value) == "null" {
				shown = cellsOf("nil")[0]
			} else if format.value == "table" {
				shown = cellsOf(string(value))[0]
			}
			rows[i] = append(rows[i], shown)
		}
	}
	return list(format, titles, rows)
}

func issueCommand(g *globals) *cobra.Command {
	var database, table, timeColumn string
	var wait, create bool
	cmd := &cobra.Command{
		Use: "connector:issue CONFIG --database DB --table TABLE", Short: "Run a load config once",
		Long:    "Run a load config once. It keeps no cursor; connector:create saves a source that does.",
		Example: "  sluice connector:issue load.yml --database shop --table orders --time-column created_at --auto-create-table -w",
		Args:    arguments(1, 1),
	}
	cmd.Flags().StringVar(&database, "database", "", "database to load into (required)")
	cmd.Flags().StringVar(&table, "table", "", "table to load into (required)")
	cmd.Flags().StringVar(&timeColumn, "time-column", "", "long or timestamp column that fills the table's time")
	cmd.Flags().BoolVar(&create, "auto-create-table", false, "create the database and the table if they are missing")
	cmd.Flags().BoolVarP(&wait, "wait", "w", false, "wait for the job, and fail if it does")
	cmd.RunE = g.run(func(s *session, args []string) error {
		if database == "" || table == "" {
			return errors.New("say where the rows go with --database and --table")
		}
		params, err := s.configParams(args[0])
		if err != nil {
			return err
		}
		params["table"], params["auto_create_table"] = table, create
		if timeColumn != "" {
			params["time_column"] = timeColumn
		}
		issued, err := client.Post[tdapi.Issued](s.ctx, s.Client, client.Path("/v3/job/issue/bulkload/%s", database), params)
		if client.HasStatus(err, http.StatusNotFound) {
			return fmt.Errorf("%w; add --auto-create-table to create it", err)
		}
		if err != nil {
			return err
		}
		return s.queued(issued.JobID, wait)
	})
	return cmd
}
