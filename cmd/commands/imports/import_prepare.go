package imports

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice/cmd/cli"
	"sluice/cmd/output"
	"sluice/connectors/format"
	"sluice/jobs/bulk/prepare"
	"sluice/jobs/load/filter"
	"sluice/jobs/source/spool"
)

const (
	defaultPartKB      = 16384
	maxPrepareParallel = 96
)

// prepareFlags are the options of import:prepare, which import:upload takes too.
type prepareFlags struct {
	*pflag.FlagSet
	options               prepare.Options
	format, quote, onFlaw cli.Choice
	escape                string
	partKB                int64
}

func addPrepareFlags(cmd *cobra.Command, folder string) *prepareFlags {
	f := &prepareFlags{
		FlagSet: pflag.NewFlagSet("prepare", pflag.ContinueOnError), format: importFormats(),
		quote:  cli.Choice{Allowed: []string{"DOUBLE", "SINGLE", "NONE"}},
		onFlaw: cli.Choice{Value: "abort", Allowed: []string{"abort", "skip"}},
	}
	o := &f.options
	f.VarP(&f.format, "format", "f", "format of the files (default: guessed)")
	f.StringVarP(&o.Parser.Charset, "encoding", "e", "", "encoding of a text file, such as Windows-1252 (default UTF-8)")
	f.StringVar(&o.Parser.Delimiter, "delimiter", "", "what separates the fields (default: guessed)")
	f.Var(&f.quote, "quote", "what encloses a field (default: guessed)")
	f.StringVar(&f.escape, "escape", "", "what escapes a quote (default: guessed)")
	f.BoolVar(&o.Header, "column-header", false, "the first line holds the names (default: unless it looks like data)")
	f.StringSliceVar(&o.Columns, "columns", nil, "the columns' names: a,b")
	f.StringSliceVar(&o.Types, "column-types", nil, "the columns' types in order: string,long,double")
	f.StringArrayVar(&o.TypeOf, "column-type", nil, "one column's type, as NAME:TYPE; can be repeated")
	f.BoolVarP(&o.AllText, "all-string", "S", false, "guess no types")
	f.StringVar(&o.DateOrder, "date-order", "", "dmy or mdy, for dates that could be either")
	f.StringVar(&o.NumberFormat, "number-format", "", "1,234.5 or 1.234,5, for numbers that could be either")
	f.StringSliceVar(&o.Only, "only-columns", nil, "keep only these columns: a,b")
	f.StringSliceVar(&o.Exclude, "exclude-columns", nil, "leave out these columns: a,b")
	f.StringVarP(&o.TimeColumn, "time-column", "t", "", "column that fills time (default: one named time, else the present moment)")
	f.StringVarP(&o.TimeFormat, "time-format", "T", "", "strftime pattern of the time column")
	f.StringVar(&o.TimeValue, "time-value", "", "Unix time for all rows; with T,HOURS one second more for each, through that many hours")
	f.StringVarP(&o.Folder, "output", "o", folder, "folder for the parts")
	f.Int64VarP(&f.partKB, "split-size", "s", defaultPartKB, "size of a part, in KB")
	f.Var(&f.onFlaw, "error-records-handling", "what an invalid row does")
	f.StringVar(&o.ErrorFolder, "error-records-output", "error-records", "folder for the rows that are skipped")
	f.IntVar(&o.Parallel, "prepare-parallel", min(runtime.NumCPU(), 4), fmt.Sprintf("how many files to prepare at once, up to %d", maxPrepareParallel))
	f.Lookup("prepare-parallel").DefValue = "one a core, up to 4"
	f.VarP(&cli.Choice{Allowed: []string{"auto", "gzip", "none"}}, "compress", "C", "no effect: compression is detected")
	f.Var(&cli.Choice{Allowed: []string{"CRLF", "LF", "CR"}}, "newline", "no effect: every line ending is read")
	f.Var(&cli.Choice{Allowed: []string{"warn", "autofix"}}, "invalid-columns-handling", "no effect: the table respells names")
	f.Bool("empty-as-null-if-numeric", false, "no effect: an empty number is always null")
	cmd.Flags().AddFlagSet(f.FlagSet)
	return f
}

func importFormats() cli.Choice {
	return cli.Choice{Allowed: []string{format.CSV, format.TSV, format.JSON, format.JSONLines, format.MessagePack, format.Excel, format.Parquet}}
}

func (f *prepareFlags) given() (some bool) {
	f.VisitAll(func(flag *pflag.Flag) { some = some || flag.Changed })
	return some
}

func (f *prepareFlags) resolved() (prepare.Options, error) {
	o := f.options
	if f.partKB < 1 || f.partKB > spool.MaxUploadBytes>>10 || o.Parallel < 1 || o.Parallel > maxPrepareParallel {
		return o, fmt.Errorf("--split-size must be from 1 to %d, and --prepare-parallel from 1 to %d", spool.MaxUploadBytes>>10, maxPrepareParallel)
	}
	o.Parser.Type, o.PartBytes, o.SkipInvalid = f.format.Value, f.partKB<<10, f.onFlaw.Value == "skip"
	if f.quote.Value != "" {
		o.Parser.Quote = new(map[string]string{"DOUBLE": `"`, "SINGLE": "'", "NONE": "none"}[f.quote.Value])
	}
	if f.Changed("escape") {
		o.Parser.Escape = &f.escape
	}
	return o, nil
}

// run prepares files and prints what became of each.
func (f *prepareFlags) run(ctx context.Context, files cli.Inputs) ([]prepare.Result, error) {
	o, err := f.resolved()
	if err != nil {
		return nil, err
	}
	results, err := prepareFiles(ctx, files, o, prepareTerms)
	for _, result := range results {
		if result.Sample != "" && err == nil {
			fmt.Println("sample row:", output.Printable(result.Sample))
		}
	}
	if len(results) > 0 {
		fmt.Println("\nPrepare status:")
	}
	for _, result := range results {
		printPrepared(result)
	}
	return results, err
}

func localFiles(all cli.Inputs) ([]format.File, error) {
	files, seen := make([]format.File, len(all)), map[string]bool{}
	for i, in := range all {
		path, err := filepath.Abs(in.Path)
		if err != nil || seen[path] {
			return nil, cmp.Or(err, fmt.Errorf("%s is named twice, which would double its rows", in.Name))
		}
		seen[path], files[i] = true, localFile(in)
	}
	return files, nil
}

// prepareFiles passes on what was decided about each file.
func prepareFiles(ctx context.Context, all cli.Inputs, options prepare.Options, terms cli.Terms) ([]prepare.Result, error) {
	files, err := localFiles(all)
	if err != nil {
		return nil, err
	}
	options.Start = time.Now()
	results, err := prepare.Files(ctx, files, options)
	for _, result := range results {
		for _, note := range result.Notes {
			terms.Tell(note)
		}
	}
	return results, terms.Explain(err)
}

var prepareTerms = cli.Terms{
	Flags: []cli.SettingFlag{
		{Name: "format", Key: "in.parser.type"},
		{Name: "encoding", Key: "in.parser.charset"},
		{Name: "delimiter", Key: "in.parser.delimiter"},
		{Name: "quote NONE", Key: "in.parser.quote", Sets: "none"},
		{Name: "escape", Key: "in.parser.escape"},
		{Name: "column-header", Key: "in.parser.header", Sets: "true"},
		{Name: "date-order", Key: "out.date_order"},
		{Name: "number-format", Key: "out.number_format"},
		{Name: "time-column", Key: "out.time_column"},
		{Name: "time-format", Key: filter.TimeFormatKey},
		{Name: "error-records-handling skip", Key: "out.stop_on_invalid_record", Sets: "false"},
		{Name: "force", Key: "out.force", Sets: "true"},
	},
	ColumnFlag: func(field, columnType, format string) string {
		switch format {
		case "":
			return "--column-type " + cli.ShellWord(field+":"+columnType)
		case cli.Unchosen:
			// Only the time column is asked for a format.
			return "--time-format " + cli.Unchosen
		}
		return ""
	},
}

func localFile(in cli.Input) format.File { return spool.LocalFile(in.Path, in.Name, in.Size) }

func printPrepared(result prepare.Result) {
	status := "SUCCESS"
	if result.Err != nil {
		status = "ERROR"
	}
	counts := result.Counts
	cli.Details(21, "  Source", result.Source, "    Status", status)
	if result.Err != nil {
		return
	}
	cli.Details(21, "    Read lines", fmt.Sprint(counts.Read), "    Valid rows", fmt.Sprint(counts.Loaded), "    Invalid rows", fmt.Sprint(counts.Rejected),
		"    Converted Files", strings.Join(result.Parts, "\n"+strings.Repeat(" ", 23)))
	if result.ErrorFile != "" {
		cli.Details(21, "    Error records", result.ErrorFile)
	}
}

func prepareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "import:prepare FILE...", Short: "Turn files into parts for a bulk import, on this machine",
		Example: `  sluice import:prepare logs.csv --format csv -o parts
  sluice import:prepare data_*.csv --time-column seen_at --error-records-handling skip`,
		Args: cli.Arguments(1, -1),
	}
	flags := addPrepareFlags(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, err := cli.Gather(args)
		defer files.DiscardCopies()
		if err != nil {
			return err
		}
		results, err := flags.run(cmd.Context(), files)
		if err != nil {
			return err
		}
		var patterns []string
		for _, result := range results {
			if len(result.Parts) > 0 {
				patterns = append(patterns, filepath.Join(flags.options.Folder, result.Stem+"_*"))
			}
		}
		if len(patterns) > 0 {
			fmt.Printf("\nNext steps:\n  sluice import:create NAME DB TABLE\n  sluice import:upload NAME %s\n", output.Printable(strings.Join(patterns, " ")))
		}
		return nil
	}
	return cmd
}

func partsOf(results []prepare.Result) (cli.Inputs, error) {
	var paths []string
	for _, result := range results {
		paths = slices.Concat(paths, result.Parts)
	}
	return cli.Gather(paths)
}

// scratchFolder holds parts that nobody asked to keep.
func scratchFolder() (folder string, remove func(), err error) {
	folder, err = os.MkdirTemp("", "sluice-parts-")
	return folder, func() { _ = os.RemoveAll(folder) }, err // the system clears its temporary folder too
}
