package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/handlers/tdapi"
)

func jobListCommand(g *cli.Globals) *cobra.Command {
	var page, skip, slow int
	statuses := map[string]*bool{}
	cmd := &cobra.Command{
		Use: "job:list [MAX]", Aliases: []string{"jobs"}, Short: "List the newest jobs, 20 unless MAX says otherwise",
		Example: "  sluice jobs\n  sluice job:list 100 --error -f csv", Args: cli.Arguments(0, 1),
	}
	list := cli.NewListing(cmd, "JobID", "Status", "Start", "Elapsed", "CPUTime", "ResultSize", "Priority", "Result", "Type", "Database", "Query", "Duration")
	cmd.Flags().IntVarP(&page, "page", "p", 0, "skip this many pages of MAX jobs")
	cmd.Flags().IntVarP(&skip, "skip", "s", 0, "skip this many jobs")
	for _, status := range []string{"running", "success", "error"} {
		statuses[status] = cmd.Flags().BoolP(status, strings.ToUpper(status[:1]), false, "only the jobs whose status is "+status)
	}
	cmd.MarkFlagsMutuallyExclusive("running", "success", "error")
	cmd.Flags().IntVar(&slow, "slow", 0, "only the jobs that ran for this many seconds (3600 if no number follows)")
	cli.ValueIfBare(cmd, "slow", "3600")

	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		most, err := strconv.Atoi(append(args, "20")[0])
		if err != nil || most < 1 || page < 0 || skip < 0 {
			return errors.New("MAX must be a number above 0, and --page and --skip may not be negative")
		}
		filter := url.Values{"slower_than": {strconv.Itoa(slow)}}
		for status, chosen := range statuses {
			if *chosen {
				filter.Set("status", status)
			}
		}
		jobs, err := listJobs(s, filter, skip+page*most, most)
		if err != nil {
			return err
		}
		for _, job := range jobs {
			list.Add(job.JobID, job.Status, cli.LocalTime(job.StartAt.Time), elapsed(job), "", resultSize(job),
				priority(job.Priority).String(), job.Result, job.Type, job.Database, excerpt(cli.Bare(job.Query)), *cmp.Or(job.Duration, new(int64)))
		}
		return list.Print()
	})
	return cmd
}

// listJobs asks again for as long as the server cuts the list short.
func listJobs(s *cli.Session, filter url.Values, from, count int) ([]tdapi.Job, error) {
	var jobs []tdapi.Job
	for at := from; at < from+count; at += tdapi.LongestJobList {
		page, err := cli.Get[tdapi.JobList](s, fmt.Sprintf("/v3/job/list%s&from=%d&to=%d&%s", tdapi.WithDetails, at, from+count-1, filter.Encode()))
		jobs = append(jobs, page.Jobs...)
		if err != nil || len(page.Jobs) == 0 {
			return jobs, err
		}
	}
	return jobs, nil
}

func elapsed(job tdapi.Job) string {
	if job.StartAt.IsZero() {
		return ""
	}
	return cmp.Or(job.EndAt.Time, time.Now()).Sub(job.StartAt.Time).Truncate(time.Second).String()
}

func resultSize(job tdapi.Job) string {
	if job.HiveResultSchema == nil || job.ResultSize == nil {
		return ""
	}
	return humanize.Bytes(uint64(*job.ResultSize))
}

func excerpt(text string) string {
	const longest = 50
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > longest {
		return string(line[:longest]) + " ..."
	}
	return string(line)
}

func IDs(s *cli.Session) ([]string, error) {
	jobs, err := listJobs(s, url.Values{}, 0, 20)
	return cli.NamesOf(jobs, func(job tdapi.Job) string { return job.JobID + "\t" + job.Type + ", " + string(job.Status) }), err
}
