package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/connectors/file"
	"sluice/connectors/option"
	"sluice/handlers/api"
	"sluice/handlers/wire"
	"sluice/jobs/config"
)

func loadCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load FILE... DB.TABLE",
		Short: "Load files into a table, creating what is missing",
		Long: `Load files into a table, creating the database and the table if they are missing.
The format, the layout and the columns' types are guessed, unless a flag says.
A FILE of - is standard input. All the files load together or not at all.`,
		Example: `  sluice load orders.csv shop.orders
  sluice load prices.jsonl.gz shop.prices --mode merge --merge-keys sku
  sluice load report.xlsx shop.sales --sheet Q3 --totals-row skip --column-type zip:string
  cat events.csv | sluice load - web.events --time-column seen_at`,
		Args: arguments(2, -1),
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
			return errors.New(inFlagTerms(err.Error()))
		}
		inputs, err := gather(args[:len(args)-1])
		defer inputs.discardCopies()
		if err != nil {
			return err
		}
		return g.run(func(s *session, _ []string) error { return s.load(c, inputs, database, table, *dryRun) })(cmd, args)
	}
	return cmd
}

func (s *session) load(c config.Config, files inputs, database, table string, dryRun bool) (err error) {
	s.reword = inFlagTerms
	params := client.Params{"database": database, "table": table, "title": files.title()}
	if s.reach != remote && files.readableInPlace() {
		c.In.Type, c.In.Options = file.LocalType, option.Values{file.PathsOption: strings.Join(files.names(), "\n")}
		params["directory"], err = os.Getwd()
	} else {
		var ids []string
		ids, err = s.upload(files)
		c.In.Type, c.In.Options = file.UploadType, option.Values{file.UploadsOption: strings.Join(ids, ",")}
	}
	if err != nil {
		return err
	}
	params["config"] = c
	if dryRun {
		return s.rehearse(params, database+"."+table)
	}
	issued, err := client.Post[api.Issued](s.ctx, s.Client, "/api/loads", params)
	if err != nil {
		return err
	}
	job, err := s.follow(strconv.FormatInt(issued.JobID, 10), true)
	if err == nil {
		fmt.Printf("Loaded %s into %s.%s (job %d).\n", rows(job.Counts.Loaded), database, table, job.ID)
	}
	return err
}

// rehearse prints what a load would do, and fails if the load would.
func (s *session) rehearse(params client.Params, target string) error {
	issued, err := client.Post[api.Issued](s.ctx, s.Client, "/api/dry-runs", params)
	if err != nil {
		return err
	}
	id := strconv.FormatInt(issued.JobID, 10)
	if _, err := s.follow(id, true); err != nil {
		return err
	}
	dryRun, err := client.Get[api.DryRun](s.ctx, s.Client, client.Path("/api/dry-runs/%s", id))
	if err != nil {
		return err
	}
	for _, note := range dryRun.Notes {
		notef("  %s", s.reword(note))
	}
	fmt.Printf("Loading into %s:\n", target)
	for _, change := range dryRun.Changes {
		fmt.Printf("  %s\n", change.Text)
	}
	fmt.Println("Nothing was changed.")
	if dryRun.Refusal != "" {
		return fmt.Errorf("the load would fail: %s", s.reword(dryRun.Refusal))
	}
	return nil
}

func rows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return humanize.Comma(n) + " rows"
}

func (s *session) upload(files inputs) ([]string, error) {
	bar := newProgressBar()
	defer bar.clear()
	ids := make([]string, len(files))
	for i, in := range files {
		content, err := os.Open(in.path)
		if err != nil {
			return nil, err
		}
		name := filepath.Base(in.name)
		body := &watchedReader{Reader: content, report: func(sent int64) { bar.show("Sending "+name, sent, in.size) }}
		upload, err := client.Send[wire.Upload](s.ctx, s.Client, http.MethodPost, "/api/uploads?name="+url.QueryEscape(name), body)
		_ = content.Close() // it was only read
		if err != nil {
			return nil, err
		}
		ids[i] = upload.ID
	}
	return ids, nil
}

// watchedReader reports each few megabytes that pass.
type watchedReader struct {
	io.Reader
	read   int64
	report func(read int64)
}

func (w *watchedReader) Read(buffer []byte) (int, error) {
	const step = 4 << 20
	n, err := w.Reader.Read(buffer)
	if w.read += int64(n); w.read%step < int64(n) {
		w.report(w.read)
	}
	return n, err
}
