package setup

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/jobs/health/alert"
	"sluice/jobs/maintenance/backup"
	"sluice/jobs/schedule"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

const (
	alertsFolder = "alerts"
	backupsFile  = "backups" + yamlEnding
)

// channelThing is a way to send alerts. Its file is named after its type, and holds its options.
type channelThing struct {
	entry
	channel alert.Channel
	values  option.Values
}

func newChannel(channel alert.Channel) *channelThing {
	return &channelThing{entry: entry{family: "alert", noun: "alert channel", name: channel.Type, folder: alertsFolder}, channel: channel}
}

func (s *Service) storedChannels(ctx context.Context, actor access.Actor) (things []thing, _ error) {
	if !actor.Can(access.Administer, access.Object{}) {
		return nil, nil
	}
	for _, channel := range alert.Channels {
		saved, err := s.Catalog.AlertChannel(ctx, channel.Type)
		if fault.KindOf(err) == fault.NotFound {
			continue
		}
		if err != nil {
			return nil, err
		}
		t := newChannel(channel)
		t.values, t.secrets = saved.Options, s.opened(actor, actor.UserID, saved.Secrets)
		things = append(things, t)
	}
	return things, nil
}

func (r *reader) channel(file string) (_ thing, err error) {
	var names []string
	for _, channel := range alert.Channels {
		names = append(names, path.Join(alertsFolder, channel.Type+yamlEnding))
	}
	at := slices.Index(names, file)
	if at < 0 {
		return nil, fault.New(fault.Invalid, "the files of alerts are %s", strings.Join(names, " and "))
	}
	t := newChannel(alert.Channels[at])
	t.lines, err = r.parse(file, &t.values)
	return t, err
}

func (t *channelThing) write(w *writer) {
	w.yaml(alertSchema(t.channel), w.options(t.channel.Options, t.values))
}

func (t *channelThing) prepare(a *applier, present thing) (err error) {
	if err := a.actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	t.values, err = a.fill("", t.channel.Options, t.values, present)
	return err
}

func (t *channelThing) save(ctx context.Context, a *applier, _ thing) error {
	return a.Alerts.Save(ctx, a.actor, t.channel.Type, t.values)
}

func (t *channelThing) remove(ctx context.Context, a *applier) error {
	return a.Alerts.Remove(ctx, a.actor, t.channel.Type)
}

// usualBackups is the plan of a new Sluice, which needs no file.
var usualBackups = backup.Plan{Keep: 7}

type backupsSettings struct {
	Schedule scheduleFile `yaml:"schedule"`
	Folder   string       `yaml:"folder" help:"A full path on the server. The default is in the data directory."`
	Keep     *int         `yaml:"keep" help:"How many backups stay. The default is 7."`
}

type backupsThing struct {
	entry
	plan backup.Plan
}

func newBackups(plan backup.Plan) *backupsThing {
	return &backupsThing{entry: entry{family: "backups", noun: "backup plan", label: stemOf(backupsFile)}, plan: plan}
}

func (s *Service) storedBackups(ctx context.Context, actor access.Actor) ([]thing, error) {
	if !actor.Can(access.Administer, access.Object{}) {
		return nil, nil
	}
	stored, err := s.Catalog.BackupPlan(ctx)
	plan := backup.Plan{Plan: schedule.PlanOf(stored.Timing), Folder: stored.Folder, Keep: stored.Keep}
	if err != nil || plan.Cron == "" && plan.Folder == "" && plan.Keep == usualBackups.Keep {
		return nil, err
	}
	return []thing{newBackups(plan)}, nil
}

func (r *reader) backups(file string) (thing, error) {
	var parsed backupsSettings
	lines, err := r.parse(file, &parsed)
	if err != nil {
		return nil, err
	}
	plan, err := parsed.Schedule.plan()
	t := newBackups(backup.Plan{Plan: plan, Folder: parsed.Folder, Keep: *cmp.Or(parsed.Keep, &usualBackups.Keep)})
	t.lines = lines
	return t, inFile(file, lines, err)
}

func (t *backupsThing) write(w *writer) {
	var b config.Block
	b.Add("schedule", scheduleBlock(t.plan.Plan))
	b.Add("folder", t.plan.Folder)
	if t.plan.Keep != usualBackups.Keep {
		b.Add("keep", t.plan.Keep)
	}
	w.yaml(backupsSchema, b)
}

func (t *backupsThing) save(ctx context.Context, a *applier, _ thing) error {
	return a.Backups.Save(ctx, a.actor, t.plan)
}

func (t *backupsThing) remove(ctx context.Context, a *applier) error {
	return a.Backups.Save(ctx, a.actor, usualBackups)
}
