package prepare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load"
	"sluice/jobs/load/filter"
	"sluice/jobs/load/part"
)

// conversion is the making of one file's parts. It observes the load.
type conversion struct {
	*Result
	plan   *plan
	draft  string
	writer part.Writer
	// met has the names from options that the file has as columns.
	met         map[string]bool
	rejects     *os.File
	firstReject *record.Reject
}

func (c *conversion) run(ctx context.Context, file format.File, run string) (err error) {
	c.writer, c.met = part.Writer{Run: run, Size: c.plan.PartBytes, Private: c.plan.Temporary, Next: c.nextPart}, map[string]bool{}
	request := c.plan.request
	request.Files = []format.File{file}
	if err := c.Restart(); err != nil {
		return err
	}
	c.Counts, err = load.Stream(ctx, request, nil, c, c.take)
	// One cell that is no time makes the whole column text. Read cell by cell, only its row is invalid.
	if problem, ok := errors.AsType[*fault.Error](err); ok && problem.Field == "time_column" && c.plan.SkipInvalid && c.plan.TimeFormat == "" {
		from := &filter.FromColumn{Name: c.plan.TimeColumn, TimestampFormat: c.plan.DateOrder}
		request.Output.TimeColumn, request.Filters = "", []filter.Spec{{Type: "add_time", ToColumn: timeColumn, FromColumn: from}}
		if err = c.Restart(); err == nil {
			c.Counts, err = load.Stream(ctx, request, nil, c, c.take)
		}
	}
	if err == nil && c.Counts.Loaded == 0 && c.Counts.Rejected > 0 {
		err = fault.New(fault.Invalid, "Every row is invalid. The first of %d: %s", c.Counts.Rejected, c.firstReject).
			WithRemedy(c.firstReject.Remedies...)
	}
	return errors.Join(err, c.close())
}

func (c *conversion) take(rows part.Rows) error {
	for name := range c.plan.named {
		c.met[name] = c.met[name] || slices.ContainsFunc(rows.Columns, func(column part.Column) bool { return isNamed(column, name) })
	}
	rows.Columns = c.plan.shape(rows.Columns)
	if c.Sample == "" && len(rows.Time) > 0 {
		c.Sample = sample(rows)
	}
	return c.writer.Write(rows)
}

func sample(rows part.Rows) string {
	var text strings.Builder
	for _, column := range rows.Columns {
		fmt.Fprintf(&text, "%s:%s,", record.Value{Kind: record.Text, Text: column.Name}.JSON(), rows.Batch.AppendJSON(nil, column.Converted[0]))
	}
	return fmt.Sprintf("{%s%q:%d}", text.String(), record.TimeColumn, rows.Time[0].Int())
}

func (c *conversion) nextPart() (io.WriteCloser, error) {
	path := filepath.Join(c.draft, fmt.Sprintf("%s_%d%s", c.Stem, len(c.Parts), Ending))
	c.Parts = append(c.Parts, path)
	return os.Create(path)
}

func (c *conversion) errorPath() string {
	return filepath.Join(c.plan.ErrorFolder, c.Stem+".error-records.txt")
}

func (c *conversion) Reject(rejects []record.Reject) (err error) {
	if c.firstReject == nil {
		c.firstReject = new(rejects[0])
	}
	if !c.plan.SkipInvalid {
		return fault.New(fault.Invalid, "%s", c.firstReject).WithRemedy(load.SkipInvalidRows).WithRemedy(c.firstReject.Remedies...)
	}
	if c.rejects == nil {
		if err := os.MkdirAll(c.plan.ErrorFolder, 0o777); err != nil {
			return err
		}
		if c.rejects, err = os.Create(c.errorPath()); err != nil {
			return err
		}
		c.ErrorFile = c.errorPath()
	}
	var text []byte
	for _, reject := range rejects {
		text = fmt.Appendf(text, "# %s\n%s\n", reject, reject.Record)
	}
	_, err = c.rejects.Write(text)
	return err
}

// Restart forgets all that was made. The next parts overwrite those in the draft.
func (c *conversion) Restart() error {
	err := c.close()
	c.Parts, c.Notes, c.Sample, c.ErrorFile, c.firstReject = nil, nil, "", "", nil
	if c.plan.SkipInvalid {
		_ = os.Remove(c.errorPath()) // there may be none
	}
	return err
}

func (c *conversion) close() error {
	err := c.writer.Close()
	if c.rejects != nil {
		err, c.rejects = errors.Join(err, c.rejects.Close()), nil
	}
	return err
}

func (c *conversion) Log(note fault.Note) { c.Notes = append(c.Notes, note) }

func (c *conversion) Flag(note fault.Note) {
	note.Text = "Warning: " + note.Text
	c.Log(note)
}

func (c *conversion) Logf(format string, args ...any)  { c.Log(fault.Notef(format, args...)) }
func (c *conversion) Flagf(format string, args ...any) { c.Flag(fault.Notef(format, args...)) }
func (c *conversion) Reading(_, _, _ int64)            {}
