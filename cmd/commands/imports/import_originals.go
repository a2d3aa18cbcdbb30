package imports

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/connectors/format"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/tdapi"
	"sluice/jobs/bulk"
	"sluice/jobs/bulk/prepare"
	"sluice/jobs/load"
)

// Files of fewer bytes than this are first prepared on trial. That takes no time worth
// saving, and finds a malformed one before a session or a table is made.
const smallInput = 1 << 20

const forceUsage = "load what Sluice would ask about, such as a file that the table already holds"

// originals are files that go to a session as they are, so that the server reads them
// once and knows them again. That is all or nothing: setting rows aside takes prepared parts.
type originals struct {
	bulk.Originals
	inputs cli.Inputs
}

// errNeedsParts says that the table is as it was, and that the files have to go as prepared parts.
var errNeedsParts = errors.New("the files were not loaded as they are")

// asOriginals returns nil if the files have to be prepared, which is also what tells of a wrong option.
func asOriginals(ctx context.Context, inputs cli.Inputs, options prepare.Options, force bool) *originals {
	files, filesErr := localFiles(inputs)
	_, optionsErr := options.Request()
	var size int64
	for _, in := range inputs {
		size += in.Size
	}
	leavesOut := options.SkipInvalid || len(options.Only)+len(options.Exclude) > 0
	if leavesOut || filesErr != nil || optionsErr != nil || slices.ContainsFunc(inputs, isPart) {
		return nil
	}
	if size < smallInput && !prepareToRows(ctx, files, options) {
		return nil
	}
	o := &originals{Originals: bulk.Originals{Reading: options.Reading, Force: force}, inputs: inputs}
	// Under these names a later upload of the files replaces any that is left behind.
	for i, part := range prepare.FirstPartNames(files) {
		o.Files = append(o.Files, bulk.Original{Part: part, Name: inputs[i].Name})
	}
	return o
}

func prepareToRows(ctx context.Context, files []format.File, options prepare.Options) bool {
	results, err := prepare.Files(ctx, files, options)
	return err == nil && slices.ContainsFunc(results, func(r prepare.Result) bool { return r.Counts.Loaded > 0 })
}

// commit loads the files through a session that has no parts, and returns the number
// of rows. If they are refused, it leaves the session as it found it.
func (o *originals) commit(s *cli.Session, session string, terms cli.Terms) (int64, error) {
	queued, err := o.queue(s, session)
	if err != nil {
		return 0, o.withdraw(s, session, needsParts(s.Ctx, err))
	}
	worded := *s
	worded.Terms = terms
	job, err := worded.Follow(strconv.FormatInt(queued.JobID, 10), s.Reach == cli.InMemory)
	switch {
	case job.Status != catalog.Failed:
		return job.Counts.Loaded, err
	case isOfInvalidRow(err):
		return 0, o.withdraw(s, session, needsParts(s.Ctx, err))
	}
	return 0, o.withdraw(s, session, terms.Explain(err))
}

func (o *originals) queue(s *cli.Session, session string) (reply tdapi.BulkImportName, err error) {
	for i, file := range o.Files {
		// There is no retry: a proxy may refuse so large a body, and parts are cheaper to send again.
		reply, _, err = putFile[tdapi.BulkImportName](s.Ctx, s.Client, importPath("upload_part", session, file.Part), o.inputs[i], 0)
		if err != nil {
			return reply, err
		}
	}
	if err := postImport(s.Ctx, s, "freeze", session); err != nil {
		return reply, err
	}
	return cli.Post[tdapi.BulkImportName](s, importPath("commit_files", session), client.Params{"originals": o.Originals})
}

// withdraw takes the files out of the session, and returns the outcome if it could. No rows
// are ever loaded twice, since a session that is committing or committed cannot be unfrozen.
func (o *originals) withdraw(s *cli.Session, session string, outcome error) error {
	ctx := context.WithoutCancel(s.Ctx)
	if err := postImport(ctx, s, "unfreeze", session); err != nil {
		return err
	}
	for _, file := range o.Files {
		if err := postImport(ctx, s, "delete_part", session, file.Part); err != nil && !client.HasStatus(err, http.StatusNotFound) {
			return err
		}
	}
	return outcome
}

func needsParts(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return cause
	}
	cli.Notef("The files could not be loaded as they are, so they go as prepared parts.")
	return errNeedsParts
}

func isOfInvalidRow(err error) bool {
	return slices.ContainsFunc(fault.RemediesOf(err), func(remedy fault.Remedy) bool {
		return slices.Equal(remedy.Settings, load.SkipInvalidRows.Settings)
	})
}

// postImport changes a session, and prints nothing.
func postImport(ctx context.Context, s *cli.Session, verb string, names ...string) error {
	_, err := client.Post[tdapi.BulkImportName](ctx, s.Client, importPath(verb, names...), nil)
	return err
}
