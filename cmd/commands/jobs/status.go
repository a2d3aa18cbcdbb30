package jobs

import (
	"fmt"
	"net/url"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/tdapi"
)

// StatusCommand returns status, which prints four lists.
func StatusCommand(g *cli.Globals) *cobra.Command {
	sections := []struct {
		title   string
		columns []string
		fill    func(*cli.Session, *cli.Listing) error
	}{
		{"Schedules", []string{"Name", "Cron", "Result", "Query"}, addSchedules},
		{"Jobs", []string{"JobID", "Status", "Start", "Elapsed", "Result", "Query"}, addNewestJobs},
		{"Tables", []string{"Database", "Table", "Count", "Size"}, addTables},
		{"Results", []string{"Name", "URL"}, addResultURLs},
	}
	return &cobra.Command{
		Use: "status", Aliases: []string{"s"}, Short: "List saved queries, the newest jobs, tables and result URLs",
		Example: "  sluice status", Args: cli.Arguments(0, 0),
		RunE: g.Run(func(s *cli.Session, _ []string) error {
			for _, section := range sections {
				// The format's flag goes to a command that nobody runs, since four lists make no one CSV.
				list := cli.NewListing(&cobra.Command{}, section.columns...)
				if err := section.fill(s, list); err != nil {
					return err
				}
				fmt.Printf("[%s]\n", section.title)
				if err := list.Print(); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func addSchedules(s *cli.Session, list *cli.Listing) error {
	all, err := cli.Get[tdapi.ScheduleList](s, "/v3/schedule/list")
	for _, one := range all.Schedules {
		list.Add(one.Name, cronOf(one), one.Result, excerpt(one.Query))
	}
	return err
}

func addNewestJobs(s *cli.Session, list *cli.Listing) error {
	newest, err := listJobs(s, url.Values{}, 0, 5)
	for _, job := range newest {
		list.Add(job.JobID, job.Status, cli.LocalTime(job.StartAt.Time), elapsed(job), job.Result, excerpt(cli.Bare(job.Query)))
	}
	return err
}

func addTables(s *cli.Session, list *cli.Listing) error {
	all, err := cli.Get[tdapi.DatabaseList](s, "/v3/database/list")
	if err != nil {
		return err
	}
	for _, database := range all.Databases {
		found, err := cli.Get[tdapi.TableList](s, client.Path("/v3/table/list/%s", database.Name))
		if err != nil {
			cli.Notef("The tables of %s cannot be listed: %v", database.Name, err)
		}
		for _, table := range found.Tables {
			list.Add(database.Name, table.Name, table.Count, humanize.Bytes(uint64(max(table.EstimatedStorageSize, 0))))
		}
	}
	return nil
}

func addResultURLs(s *cli.Session, list *cli.Listing) error {
	all, err := cli.Get[tdapi.ResultURLs](s, "/v3/result/list")
	for _, result := range all.Results {
		list.Add(result.Name, result.URL)
	}
	return err
}
