//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/cmd/client"
	"sluice/db/catalog"
	"sluice/handlers/api"
)

// checkedLane loads a table whose checks stop some loads, and warn of others.
type checkedLane struct{ fileLane }

// large is the least value that the lane's warning is about. No dice make one.
const large = 5_000_000

func newCheckedLane(at place, table string) *checkedLane {
	l := &checkedLane{fileLane{at, newModel(table), false}}
	must(l, l.load(l.Context(), "append", l.rows(3)))
	l.run("check:add", l.db, table, "--unique", "id", "--not-null", "value", "--sql", "SELECT id FROM "+table+" WHERE value < 0")
	l.run("check:add", l.db, table, "--warn", "--sql", fmt.Sprintf("SELECT id FROM %s WHERE value >= %d", table, large))
	return l
}

func (l *checkedLane) load(ctx context.Context, mode string, input rows) error {
	next := state{rows: l.now.rows.loaded(mode, input), successes: l.now.successes + 1}
	return l.change(next, func() error { return l.send(ctx, mode, input.csv()) })
}

func (l *checkedLane) step(ctx context.Context) error {
	mode, input := pick(l.dice, "append", "append", "merge", "replace"), l.someRows()
	held := pick(l.dice, l.now.rows...)
	switch l.IntN(6) {
	case 0:
		return l.expectStop(ctx, "append", append(input, held))
	case 1:
		return l.expectStop(ctx, mode, append(input, row{held.id, -1}))
	case 2:
		input[0].value = large
	}
	return l.load(ctx, mode, input)
}

// expectStop leaves the model as it is, so any row of the load that stays is found.
func (l *checkedLane) expectStop(ctx context.Context, mode string, input rows) error {
	before := l.value(l.catalog(), "SELECT max(stopped_job_id) FROM checks")
	err := l.send(ctx, mode, input.csv())
	if err == nil {
		return errors.New("rows that fail a check were loaded")
	}
	if l.value(l.catalog(), "SELECT max(stopped_job_id) FROM checks") == before {
		return err
	}
	l.outcomes["stopped by a check"]++
	return nil
}

// settle also waits until each check's stored result is true of the table.
func (l *checkedLane) settle(seen observation) error {
	if err := l.model.settle(seen); err != nil {
		return err
	}
	warns := slices.ContainsFunc(l.now.rows, func(r row) bool { return r.value >= large })
	eventually(l, func() error {
		listed, err := client.Get[api.CheckList](l.Context(), l.api, "/api/checks?database="+l.db+"&table="+l.table)
		if err == nil && len(listed.Checks) != 4 {
			err = fmt.Errorf("%d checks are left", len(listed.Checks))
		}
		for _, c := range listed.Checks {
			if fails := c.Warn && warns; c.Outdated || (c.Status == catalog.CheckFailing) != fails {
				err = fmt.Errorf("the check '%s' is %s, and outdated is %t", c.Description, c.Status, c.Outdated)
			}
		}
		return err
	})
	return nil
}
