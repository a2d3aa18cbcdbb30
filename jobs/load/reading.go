package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs/load/filter"
)

// reading is the path that Commit and Preview share.
type reading struct {
	request Request
	table   *storage.Table
	// files has the members of archives in their place.
	files   []format.File
	schema  *schema
	overlap *overlap
	repeats *repeats
	// limit, if positive, is about how many bytes of values are read.
	limit int64
	// spare is how many more bytes may be read in vain, by passes that end early.
	spare int64
	// again says that a column has asked for one more pass than the present one.
	again bool
	// widens says that the sink can make a long column a double without being given its rows again.
	widens bool
	// settleFirst makes the first pass write nothing.
	settleFirst bool
}

// spareShare is the part of the input that passes which end early may read between them.
var spareShare = 0.5

// sink is where rows end.
type sink interface {
	take(*chunk) error
	// restart drops what was taken, before the input is read again.
	restart() error
}

func newReading(request Request, table *storage.Table) (*reading, error) {
	r := &reading{request: request, table: table, files: request.Files}
	copied := false // the list is shared until an archive changes it
	for i, file := range request.Files {
		members, err := membersOf(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		if !copied && members[0].Name != file.Name {
			r.files, copied = slices.Clone(r.files[:i]), true
		}
		if copied {
			r.files = append(r.files, members...)
		}
	}
	var err error
	if r.schema, err = newSchema(request.Output, table); err != nil {
		return r, err
	}
	r.schema.trueNulls = request.Shape.TrueNulls
	return r, nil
}

func membersOf(file format.File) ([]format.File, error) {
	if file.Batches != nil {
		return []format.File{file}, nil
	}
	return format.Expand(file)
}

func (r *reading) size() (bytes int64) {
	for _, file := range r.files {
		bytes += file.Size
	}
	return bytes
}

// spend reports whether a pass may end after some bytes. Each takes half of
// what is spare at least, so that there are few.
func (r *reading) spend(bytes int64) bool {
	if bytes > r.spare {
		return false
	}
	r.spare -= max(bytes, r.spare/2) + 1
	return true
}

// run reads the input until one pass holds from end to end, and returns that pass.
func (r *reading) run(ctx context.Context, to sink) (*pass, error) {
	r.spare = int64(spareShare * float64(r.size()))
	if r.settleFirst {
		r.spare = -1
	}
	for settled, forgotten := false, false; ; {
		chain, err := filter.NewChain(r.request.Filters, filter.Input{Fields: r.request.Shape.Fields, Start: r.request.Start, Zone: r.schema.zone})
		if err != nil {
			return nil, err
		}
		r.overlap.rewind()
		r.again = false
		p := &pass{reading: r, chain: chain, newest: newNewest(r.request), settled: settled, markers: map[*column]int64{}}
		p.void, r.settleFirst = r.settleFirst, false
		err = flow(ctx, p.read, to.take)
		// A connector's records may lack a field in one run and have it in the next.
		if err == nil && !p.partial && !r.request.Records {
			err = cmp.Or(chain.Unmatched(), p.checkMergedFiles(), p.checkNumberFormats())
		}
		inexact, isInexact := errors.AsType[*storage.InexactError](err)
		switch {
		case isInexact && r.schema.narrow.claim(inexact.Column):
			r.schema.forget()
			settled = false
		case errors.Is(err, errStartOver):
		case err != nil || !p.void:
			return p, err
		case settled && !r.again || r.schema.stale && forgotten:
			return p, fault.New(fault.Conflict, "The input changed while it was being read, so nothing was loaded. Load it again once it is complete")
		case r.schema.stale:
			r.schema.forget()
			forgotten = true
		default:
			settled = true
		}
		if err := to.restart(); err != nil {
			return p, err
		}
	}
}
