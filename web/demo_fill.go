package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/console/activity"
	"sluice/jobs/load"
	"sluice/jobs/schedule"
	"sluice/jobs/source"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

// demoDatabase has the tables of both made-up services, so that their names need no prefix.
const demoDatabase = "pottery"

// demoZone is the made-up store's own.
const demoZone = "America/New_York"

// fillDemo loads each made-up service and adds its starters, unless an earlier start has.
func (f *features) fillDemo(ctx context.Context) {
	defer close(f.demoFilled)
	pinned, err := f.charts.Pinned(ctx, access.Owner, demoDatabase)
	if err == nil && len(pinned) == 0 {
		err = f.loadDemo(ctx)
	}
	if err != nil && ctx.Err() == nil {
		slog.Error("fill the demo", "error", err)
	}
}

func (f *features) loadDemo(ctx context.Context) error {
	var runs []catalog.Job
	for _, service := range demoServices {
		run, err := f.runDemoSource(ctx, service)
		if err != nil {
			return err
		}
		runs = append(runs, run)
	}
	// The store goes first, since one of Batch's starters reads its orders.
	for _, run := range slices.Backward(runs) {
		ended, err := f.queue.Await(ctx, run.ID)
		if err == nil && ended.Status != catalog.Success {
			err = fmt.Errorf("job %d ended with %s", ended.ID, ended.Status)
		}
		if err == nil {
			_, err = f.starters.Add(ctx, access.Owner, run.SourceID, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *features) runDemoSource(ctx context.Context, service demoService) (catalog.Job, error) {
	saved, err := f.sources.ByName(ctx, access.Owner, service.source)
	if fault.KindOf(err) == fault.NotFound {
		in := config.In{Type: service.connector, Authentication: service.name, Selection: config.Selection{Tables: []string{"*"}}}
		saved, err = f.sources.Save(ctx, access.Owner, source.Edit{Definition: source.Definition{
			Name: service.source, Config: config.Config{In: in, Out: load.Output{DefaultTimezone: demoZone}}, Database: demoDatabase, Table: config.AllTables,
			Schedule: schedule.Plan{Cron: service.cron, Timezone: demoZone},
		}})
	}
	if err != nil {
		return catalog.Job{}, err
	}
	run, err := f.sources.Run(ctx, access.Owner, saved.ID, source.RunOrder{})
	if busy, isBusy := errors.AsType[*catalog.BusyError](err); isBusy {
		return busy.Job, nil
	}
	return run, err
}

// DemoFilled is closed once the first loads of Config.FillDemo are over.
func (a *App) DemoFilled() <-chan struct{} { return a.demoFilled }

func (f *features) tour() *activity.Tour {
	if !f.FillDemo {
		return nil
	}
	return &activity.Tour{Database: demoDatabase, Charts: f.charts, Filled: f.demoFilled}
}
