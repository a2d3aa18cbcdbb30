// Package loads has the command load.
package loads

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/connectors/file"
	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/handlers/api"
	"sluice/handlers/httpio"
	"sluice/jobs/source/config"
)

func Command(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load FILE... DB.TABLE",
		Short: "Load files into a table, creating what is missing",
		Long: `Load files into a table, creating the database and the table if they are missing.
The format, the layout and the columns' types are guessed, unless a flag says.
A FILE of - is standard input, and a folder stands for all files below it.
All the files load together or not at all.`,
		Example: `  sluice load orders.csv shop.orders
  sluice load prices.jsonl.gz shop.prices --mode merge --merge-keys sku
  sluice load report.xlsx shop.sales --sheet Q3 --totals-row skip --column-type zip:string
  cat events.csv | sluice load - web.events --time-column seen_at`,
		Args: cli.Arguments(2, -1),
	}
	addLoadFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "read all of the input, say what loading it would do, and change nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target := args[len(args)-1]
		database, table, ok := strings.Cut(target, ".")
		if !ok {
			return fmt.Errorf("the last argument says where the rows go, as DB.TABLE; %q has no dot", target)
		}
		// Forgetting the table must not turn the last file's name into one.
		if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() {
			return fmt.Errorf("%s is a file, but the last argument says where the rows go, as DB.TABLE", target)
		}
		c, err := configFromFlags(cmd)
		if err != nil {
			return terms().Explain(err)
		}
		files, err := gather(args[:len(args)-1])
		defer files.DiscardCopies()
		if err != nil {
			return err
		}
		err = g.With(cmd, func(s *cli.Session) error { return loadFiles(s, c, files, database, table, *dryRun) })
		return terms().Explain(err)
	}
	return cmd
}

func loadFiles(s *cli.Session, c config.Config, files cli.Inputs, database, table string, dryRun bool) (err error) {
	s.Terms = terms()
	params := client.Params{"database": database, "table": table, "title": title(files)}
	if s.Reach != cli.Remote && files.ReadableInPlace() {
		paths := strings.Join(cli.NamesOf(files, func(in cli.Input) string { return in.Name }), "\n")
		if len(paths) > config.MaxBytes {
			return fmt.Errorf("%d files are too many to name one by one; give their folder", len(files))
		}
		c.In.Type, c.In.Options = file.LocalType, option.Values{file.PathsOption: paths}
		params["directory"], err = os.Getwd()
	} else {
		var ids []string
		ids, err = uploadFiles(s, files, c.In.Parser)
		c.In.Type, c.In.Options = file.UploadType, option.Values{file.UploadsOption: strings.Join(ids, ",")}
	}
	if err != nil {
		return err
	}
	params["config"] = c
	if dryRun {
		return rehearse(s, params, database+"."+table)
	}
	job, err := s.Complete("/api/loads", params)
	if err != nil {
		return err
	}
	fates := ""
	if job.Counts.Compared() {
		fates = ": " + job.Counts.Fates()
	}
	fmt.Printf("Loaded %s into %s.%s (job %d)%s.\n", cli.RowCount(job.Counts.Loaded), database, table, job.ID, fates)
	return nil
}

// rehearse prints what a load would do, and fails if the load would.
func rehearse(s *cli.Session, params client.Params, target string) error {
	job, err := s.Complete("/api/dry-runs", params)
	if err != nil {
		return err
	}
	dryRun, err := cli.Get[api.DryRun](s, fmt.Sprint("/api/dry-runs/", job.ID))
	if err != nil {
		return err
	}
	for _, note := range dryRun.Log {
		s.Terms.Tell(note)
	}
	fmt.Printf("Loading into %s:\n", target)
	for _, change := range dryRun.Changes {
		fmt.Printf("  %s\n", output.Printable(change.Text))
	}
	fmt.Println("Nothing was changed.")
	if dryRun.Refusal != "" {
		return fault.New(fault.Invalid, "the load would fail: %s", dryRun.Refusal).WithRemedy(dryRun.Remedies...)
	}
	return nil
}

func uploadFiles(s *cli.Session, files cli.Inputs, parser format.Settings) ([]string, error) {
	files, err := expandFolders(files)
	if err != nil {
		return nil, err
	}
	bar := cli.NewProgressBar()
	defer bar.Clear()
	ids := make([]string, len(files))
	for i, in := range files {
		content, err := os.Open(in.Path)
		if err != nil {
			return nil, err
		}
		name := filepath.Base(in.Name)
		if parser.FileNameColumn != "" || len(parser.Partitions(in.Name)) > 0 {
			name = filepath.ToSlash(in.Name) // The path gives the rows some of their values.
		}
		body := bar.Watch("Sending "+name, content, in.Size)
		upload, err := client.Send[httpio.Upload](s.Ctx, s.Client, http.MethodPost, "/api/uploads?name="+url.QueryEscape(name), body)
		_ = content.Close() // it was only read
		if err != nil {
			return nil, err
		}
		ids[i] = upload.ID
	}
	return ids, nil
}

func title(all cli.Inputs) string {
	if len(all) > 1 {
		return fmt.Sprintf("%s and %d more", filepath.Base(all[0].Name), len(all)-1)
	}
	return filepath.Base(all[0].Name)
}
