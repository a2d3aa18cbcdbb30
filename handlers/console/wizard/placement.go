package wizard

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/handlers/httpio"
	"sluice/jobs/load"
	"sluice/jobs/source"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

var placementFields = []string{
	view.DatabaseField, view.DeletesField, view.TableField, view.ModeField, view.KeysField, view.RepeatsField, view.TimeField, view.StorageZoneField,
	view.SkipHeldField, kit.CronField, kit.DelayField, kit.ScheduleZoneField,
}

// place is the form of Data Placement, and the tables of the database in it.
type place struct {
	values    option.Values
	suggested url.Values
	databases []string
	tables    []storage.Table
}

func (p place) table(name string) (storage.Table, bool) {
	if i := slices.IndexFunc(p.tables, func(t storage.Table) bool { return t.Name == name }); i >= 0 {
		return p.tables[i], true
	}
	return storage.Table{}, false
}

// placed returns what was typed in a field of Data Placement, or else its default.
func (v *visit) placed(name, fallback string) string {
	v.place.values[name] = fallback
	if typed := v.typed(view.PlacementStep)[name]; len(typed) > 0 {
		v.place.values[name] = strings.TrimSpace(typed[0])
	}
	return v.place.values[name]
}

// suggest is placed, for a default that follows the earlier steps.
func (v *visit) suggest(name, suggestion string) string {
	v.place.suggested.Set(name, suggestion)
	return v.placed(name, suggestion)
}

func (v *visit) applyPlacement() error {
	v.place = place{values: option.Values{}, suggested: url.Values{}}
	v.change.Database = v.suggest(view.DatabaseField, v.suggestedDatabase())
	if err := v.listTables(); err != nil {
		return err
	}
	v.change.Table = v.suggest(view.TableField, v.suggestedTable(func(name string) bool {
		_, exists := v.place.table(name)
		return exists
	}))
	v.applyMethod()
	v.applyTime()
	if !v.readsUploads() {
		v.applySchedule()
	}
	return nil
}

func (v *visit) listTables() error {
	databases, err := v.Tables.Databases(v.ctx, v.actor)
	for _, database := range databases {
		v.place.databases = append(v.place.databases, database.Name)
		if database.Name == v.change.Database && database.Problem == "" {
			v.place.tables, err = v.Tables.Tables(v.ctx, v.actor, database.Name)
		}
	}
	return err
}

// offersOwnKey reports whether the source may leave its mode unset, and so merge on a key that it finds itself.
func (v *visit) offersOwnKey() bool {
	base := v.draft.Base
	if base.Name != "" {
		return base.Config.Out.Mode == "" && (v.reads.MergesUnasked() || base.Config.Out.FollowsDeletes())
	}
	return v.reads.MergesUnasked() && len(v.reads.Shape().Key) == 0
}

func (v *visit) suggestedMode() record.Mode {
	base, shape := v.draft.Base, v.reads.Shape()
	table, _ := v.place.table(v.change.Table)
	switch {
	case v.offersOwnKey():
		return view.OwnKeyMode
	case base.Name != "":
		return cmp.Or(base.Config.Out.Mode, record.Append)
	case shape.Whole && table.Rows == 0:
		return record.Replace
	case len(shape.Key) > 0 && v.reads.MergesUnasked():
		return record.Merge
	}
	return record.Append
}

func (v *visit) applyMode() {
	out := &v.change.Config.Out
	chosen := record.Mode(v.suggest(view.ModeField, string(v.suggestedMode())))
	deletes := v.placed(view.DeletesField, strconv.FormatBool(out.FollowsDeletes())) == "true"
	if deletes = deletes && (chosen == record.Merge || chosen == view.OwnKeyMode); deletes != out.FollowsDeletes() {
		out.FollowDeletes = &deletes
	}
	skips := v.placed(view.SkipHeldField, strconv.FormatBool(out.SkipHeldRows)) == "true"
	out.SkipHeldRows = skips && (chosen == record.Append || chosen == view.OwnKeyMode)
	switch {
	case chosen == view.OwnKeyMode:
		out.Mode = ""
	case chosen != record.Append || out.Mode != "" || v.reads.MergesUnasked():
		out.Mode = chosen
	}
}

func (v *visit) applyMethod() {
	out := &v.change.Config.Out
	keys := out.MergeKeys
	if len(keys) == 0 {
		keys = v.reads.Shape().Key
	}
	v.applyMode()
	var suggested []string
	for _, key := range keys {
		suggested = append(suggested, v.refer(key))
	}
	v.suggest(view.KeysField, strings.Join(suggested, ","))
	repeats := v.placed(view.RepeatsField, strings.TrimPrefix(out.RepeatedKeys, load.StopOnRepeats))
	out.MergeKeys, out.RepeatedKeys = nil, ""
	if out.Mode != record.Merge {
		return
	}
	out.RepeatedKeys = repeats
	for _, ticked := range v.place.values.List(view.KeysField) {
		out.MergeKeys = append(out.MergeKeys, v.identify(view.KeysField, ticked).identity())
	}
	if len(out.MergeKeys) == 0 {
		v.mistakes.add(view.PlacementStep, fault.Field(view.KeysField, "Tick the columns that identify a row."))
	}
}

func (v *visit) applyTime() {
	base, out := v.draft.Base, &v.change.Config.Out
	chosen := v.placed(view.TimeField, v.refer(out.TimeColumn))
	out.TimeColumn = ""
	if chosen != "" {
		f := v.identify(view.TimeField, chosen)
		out.TimeColumn = f.identity()
		if f.storedAs() == record.String {
			v.mistakes.add(view.PlacementStep, fault.Field(view.TimeField, "%s is text. Choose another column, or change its type in Data Settings.", f.name()))
		}
	}
	zone := v.placed(view.StorageZoneField, out.DefaultTimezone)
	switch _, exists := v.place.table(v.change.Table); {
	case !exists:
		out.DefaultTimezone = changedZone(out.DefaultTimezone, zone)
	case v.change.Database != base.Database || v.change.Table != base.Table:
		out.DefaultTimezone = ""
	}
}

// changedZone keeps the saved spelling of UTC, so that an edit changes only what was changed.
func changedZone(saved, picked string) string {
	if picked == cmp.Or(saved, "UTC") {
		return saved
	}
	return picked
}

// refer turns a column's name in the saved config into its value in a form: its
// field's key, which outlasts renaming.
func (v *visit) refer(name string) string {
	saved := v.draft.Base.Config.Out.ColumnOptions
	for _, matches := range []func(field) bool{
		func(f field) bool { return cmp.Or(saved[f.optionKey].Name, f.Key) == name },
		func(f field) bool { return f.Column == name },
	} {
		if i := slices.IndexFunc(v.fields, matches); i >= 0 {
			return url.QueryEscape(v.fields[i].Key)
		}
	}
	return url.QueryEscape(name)
}

// identify is the reverse of refer, for the value of an input.
func (v *visit) identify(input, value string) (f field) {
	f.Key, _ = url.QueryUnescape(value) // what is not escaped is no field's key
	f.Column, f.chosen = f.Key, v.change.Config.Out.ColumnOptions[f.Key]
	i := slices.IndexFunc(v.fields, func(known field) bool { return known.Key == f.Key })
	if i >= 0 {
		f = v.fields[i]
	}
	saved := v.draft.Base.Config.Out
	missing := i < 0 && v.readsUploads() && v.sample.Done && f.Key != saved.TimeColumn && !slices.Contains(saved.MergeKeys, f.Key)
	if missing || f.chosen.Drop {
		v.mistakes.add(view.PlacementStep, fault.Field(input, "The column %s is not among those that are loaded. Choose another.", f.name()))
	}
	return f
}

func (v *visit) placementPage(frame view.Frame, refusal error) templ.Component {
	frame.Suggested = v.place.suggested
	page := view.Placement{Values: v.place.values, Storage: v.storage()}
	if !v.readsUploads() {
		page.Schedule = v.schedule()
	}
	if fault.KindOf(refusal) == fault.Unconfirmed {
		page.Confirm = v.confirm(kit.ErrorsOf(refusal, ""))
	} else if refusal != nil {
		_, frame.Errors[""] = httpio.Explain(v.c, refusal)
	}
	return view.PlacementPage(frame, page)
}

func (v *visit) storage() view.Storage {
	s := view.Storage{
		Databases: v.place.databases, Truncates: v.draft.Base.Config.Out.Mode == record.Truncate,
		Times: []option.Item{{Label: v.defaultTime()}}, Unsampled: !v.sample.Done, Target: v.target(), ReadsFiles: v.connector.ReadsFiles,
		OffersOwnKey: v.offersOwnKey(),
	}
	for _, table := range v.place.tables {
		s.Tables = append(s.Tables, table.Name)
	}
	for _, f := range v.loaded() {
		item := option.Item{Value: url.QueryEscape(f.Key), Label: f.name()}
		s.Keys = append(s.Keys, item)
		if slices.Contains([]record.Type{record.Long, record.Timestamp, record.Date}, f.storedAs()) {
			s.Times = append(s.Times, item)
		}
	}
	return s
}

// defaultTime says what fills the table's time if no column is chosen.
func (v *visit) defaultTime() string {
	for _, f := range v.loaded() {
		switch {
		case f.storedAs() == record.String:
		case f.Key == v.reads.Shape().TimeField:
			return f.name() + " (the connector's own)"
		case f.Column == v.sample.found.TimeFrom && f.chosen.Name == "", f.chosen.Name == record.TimeColumn:
			return f.Key + " (found in the data)"
		}
	}
	return "Upload time"
}

func (v *visit) target() view.Target {
	table, exists := v.place.table(v.change.Table)
	return view.Target{
		Source: v.change.Name, Database: v.change.Database, Table: v.change.Table,
		NewDatabase: !slices.Contains(v.place.databases, v.change.Database), Exists: exists,
		Rows: table.Rows, Columns: len(table.Columns), Timezone: cmp.Or(table.Timezone, "UTC"), Replaced: v.change.Config.Out.Mode.Replaces(),
		Effect: v.effect(),
	}
}

func (v *visit) confirm(asked kit.Errors) view.Confirm {
	question := func(name string, answers ...kit.Radio) view.Question {
		return view.Question{Field: name, Text: asked[name], Value: v.c.FormValue(name), Answers: answers}
	}
	return view.Confirm{Mode: question(source.ConfirmMode), Cursor: question(source.ConfirmCursor,
		kit.Radio{Value: string(source.KeepCursor), Label: "Keep the cursor", Help: "Go on from where the last run ended."},
		kit.Radio{Value: string(source.ResetCursor), Label: "Reset the cursor", Help: "Read again from the configured start."},
	)}
}
