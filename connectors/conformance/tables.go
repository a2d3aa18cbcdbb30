package conformance

import (
	"context"
	"errors"
	"strconv"

	"sluice/connectors"
)

// ListTables lists as a source of many tables would. The harness's options are
// the authentication's and those of Spec.Tables. It fails the test on a table
// that is listed twice, or whose options and method do not make a source.
func (h *Harness) ListTables(ctx context.Context) (connectors.Listing, error) {
	h.T.Helper()
	run, err := h.authenticatedRun()
	if err != nil {
		return connectors.Listing{}, err
	}
	spec := h.Connector.Spec()
	_, given := spec.Authentication.Split(h.Options)
	own, err := spec.Tables.Options.Resolve(given)
	if err == nil && spec.Tables.Check != nil {
		err = spec.Tables.Check(own, run.Start)
	}
	if err != nil {
		return connectors.Listing{}, err
	}
	run.Options, run.Spool = run.Options.With(own), nil
	listing, err := h.Connector.(connectors.Lister).ListTables(ctx, run)
	seen := map[string]bool{}
	for _, table := range listing.Tables {
		if seen[table.Name] {
			h.T.Errorf("table %q is listed twice", table.Name)
		}
		seen[table.Name] = true
		if problem := h.checkTable(table); problem != nil {
			h.T.Errorf("table %q: %v", table.Name, problem)
		}
	}
	return listing, err
}

func (h *Harness) checkTable(table connectors.Table) error {
	if table.Unavailable != "" {
		return nil
	}
	run, err := h.ForTable(table).Run()
	switch {
	case err != nil:
		return err
	case table.Why == "":
		return errors.New("its method has no reason")
	case table.Method == connectors.Changes && len(table.Key) == 0:
		return errors.New("changes cannot be merged without a key")
	case run.Options.Bool(connectors.Incremental) == (table.Method == connectors.Whole):
		return errors.New("it must be incremental unless it is read whole")
	}
	return nil
}

// ForTable returns a harness for one listed table, with the same authentication, job and slots.
func (h *Harness) ForTable(table connectors.Table) *Harness {
	child := New(h.T, h.Connector)
	authentication, _ := h.Connector.Spec().Authentication.Split(h.Options)
	child.Options = authentication.With(table.Options)
	child.Job, child.Slots, child.Disk, child.FollowDeletes = h.Job, h.Slots, h.Disk, h.FollowDeletes
	return child
}

// FetchTogether runs one joint reading for harnesses from ForTable, and commits
// each table that succeeded. After an error the next call is a retry. A table
// that failed alone has a zero output, and its error is among those returned.
func (h *Harness) FetchTogether(ctx context.Context, tables ...*Harness) ([]Output, error) {
	if h.start.IsZero() {
		h.start = h.Now()
	}
	runs := make([]*connectors.Run, len(tables))
	for i, table := range tables {
		run, err := table.Run()
		if err != nil {
			return nil, err
		}
		run.Start, run.Spool = h.start, section{h.Spool, strconv.Itoa(i)}
		if run.Keys != nil {
			run.Keys = section{h.Spool, strconv.Itoa(i) + keysSection}
		}
		runs[i] = run
	}
	h.Spool.rewind()
	outcomes, err := h.Connector.(connectors.JointReader).FetchTogether(ctx, runs)
	if err != nil {
		return nil, err
	}
	outputs := make([]Output, len(tables))
	for i, outcome := range outcomes {
		if outcome.Err != nil {
			err = errors.Join(err, outcome.Err)
			continue
		}
		outputs[i] = readOutput(h.T, section{h.Spool, strconv.Itoa(i)}, outcome.Result)
		tables[i].commit(outputs[i])
	}
	h.Abandon()
	return outputs, err
}
