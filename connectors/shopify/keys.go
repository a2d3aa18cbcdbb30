package shopify

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"sluice/connectors/remote"
)

// listKeys tells the tables that follow deletions which records still exist.
// Rows inside an order go only with it, so one listing of ids serves all its tables.
func (r *reader) listKeys(ctx context.Context) error {
	var following []*table
	selected := &selection{}
	for _, t := range r.tables {
		switch {
		case t.run.Keys == nil, t.failed():
		case len(t.existence) == 0:
			t.run.Logf("Rows of %s stay in the table after Shopify removes them", t.name)
		case t.oldOrdersHidden(r.granted):
			t.run.Logf("Deletions from %s are not followed: without the read_all_orders scope, old orders look deleted", t.name)
		default:
			following = append(following, t)
			selected.add(t.existence, r.granted)
		}
	}
	if len(following) == 0 {
		return nil
	}
	existing, err := r.listAll(ctx, selected)
	if errors.Is(err, errListingShort) {
		r.run.Flagf("Deletions were not followed in this run, since Shopify listed fewer %s than it counts", r.noun)
		return nil
	}
	if err != nil {
		return err
	}
	for _, t := range following {
		if err := t.writeKeys(existing); err != nil {
			return err
		}
	}
	return nil
}

var errListingShort = errors.New("the listing is shorter than the count")

// listAll returns the values of the existence columns of every record. The
// reader's tables differ only in the names of those columns.
func (r *reader) listAll(ctx context.Context, selected *selection) ([][]any, error) {
	expected, err := r.count(ctx, "")
	if err != nil {
		return nil, err
	}
	l := r.list(selected)
	l.pageSize, l.search = largestPage, r.everything
	if r.counted {
		// No edit changes this order, so no record can slip between two pages.
		l.arguments = append(l.arguments, "sortKey: ID")
	}
	var existing [][]any
	existence := r.tables[0].existence
	err = r.eachRecord(ctx, l, func(listed node) error {
		if len(existing)%largestPage == 0 {
			r.run.Progress("Looking for deleted "+r.noun, min(int64(len(existing)), expected), expected)
		}
		key := make([]any, len(existence))
		for i, c := range existence {
			var err error
			if key[i], err = c.value(c.pick(listed)); err != nil {
				return err
			}
		}
		existing = append(existing, key)
		return nil
	})
	if err != nil || int64(len(existing)) >= expected {
		return existing, err
	}
	// Records may have been deleted since they were counted.
	expected, err = r.count(ctx, "")
	if err == nil && int64(len(existing)) < expected {
		err = errListingShort
	}
	return existing, err
}

func (t *table) writeKeys(existing [][]any) error {
	names := t.existence.names()
	err := remote.WritePart(t.run.Keys, "keys of "+t.name, func(part io.Writer) error {
		encoder, line := json.NewEncoder(part), row{}
		for _, key := range existing {
			for i, name := range names {
				line[name] = key[i]
			}
			if err := encoder.Encode(line); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		t.listed = names
	}
	return err
}
