package jobs

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/connectors/format/relay"
	"sluice/handlers/tdapi"
)

// resultFlags say how a query's rows are printed.
type resultFlags struct {
	format                    *cli.Choice
	output, null              string
	header, vertical, exclude bool
	limit                     int
}

func addResultFlags(cmd *cobra.Command) *resultFlags {
	r := &resultFlags{format: &cli.Choice{Allowed: []string{"table", "tsv", "csv", "json", "msgpack", "msgpack.gz"}}}
	cmd.Flags().VarP(r.format, "format", "f", "format of the rows (default: table, or tsv with -o)")
	cmd.Flags().StringVarP(&r.output, "output", "o", "", "write the rows to a file")
	cmd.Flags().BoolVarP(&r.header, "column-header", "c", false, "name the columns: a header row, or keys in JSON")
	cmd.Flags().IntVarP(&r.limit, "limit", "l", 0, "print at most this many rows")
	cmd.Flags().BoolVarP(&r.vertical, "vertical", "G", false, "print one value a line")
	cmd.Flags().BoolVarP(&r.exclude, "exclude", "x", false, "print no rows")
	cmd.Flags().StringVar(&r.null, "null", "null", "text that stands for NULL, except in JSON")
	return r
}

func (r *resultFlags) binary() bool { return strings.HasPrefix(r.format.Value, "msgpack") }

func (r *resultFlags) check() error {
	if r.limit < 0 {
		return errors.New("-l takes a number of rows, above 0")
	}
	if r.binary() && (r.output == "" || r.limit > 0) {
		return errors.New("-f " + r.format.Value + " writes a whole result to a file: give -o FILE, and no -l")
	}
	return nil
}

func (r *resultFlags) style() output.Style {
	style := output.Style{Format: r.format.Value, Header: r.header, Null: r.null}
	if r.output != "" {
		style.Format = cmp.Or(style.Format, output.TSV)
	}
	style.Format = cmp.Or(style.Format, output.Table)
	if style.Format == output.Table && r.vertical {
		style.Format = output.Vertical
	}
	return style
}

// printResult prints a query's rows. Other jobs have none.
func printResult(s *cli.Session, id string, flags *resultFlags) error {
	if flags.exclude {
		return nil
	}
	job, err := findJob(s, id)
	if err != nil || job.HiveResultSchema == nil {
		return err
	}
	// The result travels as it is stored, which costs the server nothing.
	stored, err := s.Download(s.Ctx, client.Path("/v3/job/result/%s", id)+"?format=msgpack.gz")
	if err != nil {
		return err
	}
	defer stored.Close()
	if flags.output == "" {
		return flags.write(cli.RowsOut(), job, stored)
	}
	file, err := os.Create(flags.output)
	if err != nil {
		return err
	}
	if err := errors.Join(flags.write(file, job, stored), file.Close()); err != nil {
		return err
	}
	cli.Notef("written to %s in %s format", flags.output, flags.style().Format)
	return nil
}

func (r *resultFlags) write(out io.Writer, job tdapi.Job, rows io.Reader) error {
	if r.format.Value != "msgpack.gz" {
		unzipped, err := gzip.NewReader(rows)
		if err != nil {
			return err
		}
		ahead := relay.NewReader(unzipped)
		defer ahead.Stop()
		rows = ahead.Reader
	}
	if r.binary() {
		_, err := io.Copy(out, rows)
		return err
	}
	var schema [][2]string
	if err := json.Unmarshal([]byte(*job.HiveResultSchema), &schema); err != nil {
		return err
	}
	titles := make([]string, len(schema))
	for i, column := range schema {
		titles[i] = column[0]
	}
	return output.NewPrinter(out, r.style(), titles).PrintResult(rows, r.limit)
}
