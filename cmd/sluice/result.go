package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/handlers/tdapi"
)

// resultFlags say how a query's rows are printed.
type resultFlags struct {
	format                    *choice
	output, null              string
	header, vertical, exclude bool
	limit                     int
}

func addResultFlags(cmd *cobra.Command) *resultFlags {
	r := &resultFlags{format: &choice{allowed: []string{"table", "tsv", "csv", "json", "msgpack", "msgpack.gz"}}}
	cmd.Flags().VarP(r.format, "format", "f", "format of the rows (default: table, or tsv with -o)")
	cmd.Flags().StringVarP(&r.output, "output", "o", "", "write the rows to a file")
	cmd.Flags().BoolVarP(&r.header, "column-header", "c", false, "name the columns: a header row, or keys in JSON")
	cmd.Flags().IntVarP(&r.limit, "limit", "l", 0, "print at most this many rows")
	cmd.Flags().BoolVarP(&r.vertical, "vertical", "G", false, "print one value a line")
	cmd.Flags().BoolVarP(&r.exclude, "exclude", "x", false, "print no rows")
	cmd.Flags().StringVar(&r.null, "null", "null", "text that stands for NULL, except in JSON")
	return r
}

func (r *resultFlags) binary() bool { return strings.HasPrefix(r.format.value, "msgpack") }

func (r *resultFlags) check() error {
	if r.binary() && (r.output == "" || r.limit > 0) {
		return errors.New("-f " + r.format.value + " writes a whole result to a file: give -o FILE, and no -l")
	}
	return nil
}

func (s *session) printResult(id string, flags *resultFlags) (err error) {
	if flags.exclude {
		return nil
	}
	job, err := client.Get[tdapi.Job](s.ctx, s.Client, client.Path("/v3/job/show/%s", id))
	if err != nil || job.HiveResultSchema == nil {
		return err
	}
	format, download := flags.format.value, "json"
	if flags.binary() {
		download = format
	}
	body, err := s.Download(s.ctx, client.Path("/v3/job/result/%s", id)+"?format="+download)
	if err != nil {
		return err
	}
	defer body.Close()

	out := os.Stdout
	if flags.output != "" {
		if out, err = os.Create(flags.output); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, out.Close()) }()
		format = cmp.Or(format, "tsv")
	}
	if flags.binary() {
		_, err = io.Copy(out, body)
		return err
	}
	if format = cmp.Or(format, "table"); format == "table" && flags.vertical {
		format = "vertical"
	}
	var schema [][2]string
	if err := json.Unmarshal([]byte(*job.HiveResultSchema), &schema); err != nil {
		return err
	}
	titles := make([]string, len(schema))
	for i, column := range schema {
		titles[i] = column[0]
	}
	return printRows(newPrinter(out, format, titles, flags.header), json.NewDecoder(body), flags)
}

func printRows(p *printer, rows *json.Decoder, flags *resultFlags) error {
	null := cellsOf(flags.null)[0]
	for flags.limit <= 0 || p.count < flags.limit {
		var row []cell
		if err := rows.Decode(&row); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		for i, value := range row {
			if string(value) == "null" && p.format != "json" {
				row[i] = null
			}
		}
		p.print(row)
	}
	return p.end()
}
