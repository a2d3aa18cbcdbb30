package runner

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"sluice/connectors"
	"sluice/connectors/window"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/jobs"
	"sluice/jobs/source/spool"
)

// Fetched is one table's share of a joint reading, which lies in its member's spool.
type Fetched struct {
	Result connectors.Result `json:"result"`
	// CursorVersion is that of the cursor that the reading went on from.
	CursorVersion int64 `json:"cursor_version"`
}

// Load is the load of one member, before it has a job.
type Load struct {
	Table string
	Spec  Spec
}

const sharesFile = "shares.json"

// FetchTogether has a parent job read several of its tables at once, into a folder
// of its spool. It gives each member its share, and returns for each the error
// that kept it from getting one. A retry finds the shares of a finished reading.
func (s *Service) FetchTogether(ctx context.Context, parent *jobs.Run, folder string, loads []Load) []error {
	path := filepath.Join(s.Dir.Spools(), folder, sharesFile)
	shares, failures := map[string]*Fetched{}, make([]error, len(loads))
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &shares)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = s.readTogether(ctx, parent, folder, loads, shares, failures)
	}
	for i, load := range loads {
		member := load.Spec.Member
		if err != nil {
			failures[i] = err
		} else if share := shares[member.Name]; share != nil {
			member.Spool, member.Fetched = folder, share
		}
	}
	return failures
}

func (s *Service) readTogether(ctx context.Context, parent *jobs.Run, folder string, loads []Load, shares map[string]*Fetched, failures []error) error {
	shared, err := spool.Open(filepath.Join(s.Dir.Spools(), folder))
	if err != nil {
		return err
	}
	var attempts []*attempt
	var runs []*connectors.Run
	for _, load := range loads {
		a, err := s.prepare(ctx, parent, load.Table, load.Spec)
		if err != nil {
			return err
		}
		a.parts = shared.Section(load.Spec.Member.Name)
		run, done, err := s.connect(ctx, a, 0)
		if err != nil {
			return err
		}
		defer done()
		attempts, runs = append(attempts, a), append(runs, run)
		run.HTTP = runs[0].HTTP
	}
	connector, err := s.Connectors.Find(attempts[0].checked.Connector.Type)
	if err != nil {
		return err
	}
	reader, ok := connector.(connectors.JointReader)
	if !ok {
		return fault.New(fault.Internal, "%s names a joint reading, but has none", connector.Spec().Name)
	}
	outcomes, err := reader.FetchTogether(ctx, runs)
	if err != nil {
		return window.ExplainFailure(runs[0], err)
	}
	for i, outcome := range outcomes {
		failures[i] = window.ExplainFailure(runs[i], outcome.Err)
		if outcome.Err == nil {
			shares[loads[i].Spec.Member.Name] = &Fetched{Result: outcome.Result, CursorVersion: attempts[i].position.Version}
		}
	}
	// This makes the parts durable, so that the members' jobs find them.
	if err := shared.MarkComplete(spool.Declared{}); err != nil {
		return err
	}
	data, err := json.Marshal(shares)
	if err != nil {
		return err
	}
	return datadir.WriteFile(filepath.Join(s.Dir.Spools(), folder, sharesFile), data)
}
