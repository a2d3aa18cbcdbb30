package runner

import (
	"encoding/json"

	"github.com/dustin/go-humanize"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs"
)

// Report is what a load job did.
type Report struct {
	Entry  storage.Entry `json:"entry"`
	Window *record.Range `json:"window,omitempty"`
	// Shrank marks a scheduled replace that removed most of the table's rows.
	Shrank bool `json:"shrank,omitempty"`
	// Worse is catalog.RunNews.Worse. It marks the first load after a column has vanished at the source.
	Worse bool `json:"worse,omitempty"`
	// MayPass marks the failure of one table of many that is worth another try.
	MayPass bool `json:"may_pass,omitempty"`
}

// ReportOf returns a load job's report, which is zero until it has succeeded.
func ReportOf(job catalog.Job) Report {
	var report Report
	_ = json.Unmarshal(job.Report, &report)
	return report
}

func (r Report) encode() json.RawMessage {
	data, _ := json.Marshal(r) // plain values
	return data
}

func conclude(run *jobs.Run, report Report) {
	counts := report.Entry.Counts
	run.Report(counts, report.encode())
	if counts.Rejected > 0 {
		run.Flag(fault.Notef("Invalid rows set aside: %s.", humanize.Comma(counts.Rejected)).
			WithRemedy(fault.Do("See them", fault.ShowRejects, fault.Target{Job: run.ID})))
	}
	run.Logf("Rows: %s; %s.%s now has %s", counts.Summary(), run.Database, run.Table, humanize.Comma(report.Entry.RowsAfter))
}
