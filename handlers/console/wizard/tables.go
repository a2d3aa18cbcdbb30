package wizard

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
	"sluice/jobs/source/tableset"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

// picker is a request for the page on which a source of many tables is made.
// The page's fields are kept as those of Data Placement, and the connector's as those of Source Table.
type picker struct {
	*visit
	options option.Set
	// members is nil if the tables could not be listed. failure then says why, unless an option is at fault.
	members []*tableset.Member
	failure string
}

// pick is serve for a draft of many tables.
func pick(handle func(*picker) error) func(*visit) error {
	return func(v *visit) error {
		return handle(&picker{visit: v, options: runner.SourceOptions(v.connector, true)})
	}
}

func (p *picker) show() error {
	if err := p.prepare(); err != nil {
		return err
	}
	return p.render(p.c.QueryParams().Has(checkParam))
}

func (p *picker) submit() error {
	pressed := p.c.FormValue(view.ButtonField)
	if pressed == view.Cancel {
		return respond.Done(p.c, p.origin(), "", p.Sources.DiscardDraft(p.ctx, p.actor, p.draft))
	}
	p.keepForm()
	if pressed == view.ListAgain {
		p.draft.Listing = nil
	}
	if err := p.Sources.SaveDraft(p.ctx, p.actor, p.draft); err != nil {
		return err
	}
	if table, err := url.QueryUnescape(p.c.FormValue(view.ColumnsButton)); table != "" && err == nil {
		return respond.Redirect(p.c, view.ColumnsPath(p.draft.ID, table))
	}
	if err := p.prepare(); err != nil {
		return err
	}
	switch {
	case respond.IsPartial(p.c):
		return p.render(true)
	case pressed != view.Save && pressed != view.SaveAndRun, len(p.mistakes) > 0, p.members == nil:
		return respond.Redirect(p.c, view.TablesPath(p.draft.ID)+"?"+checkParam)
	case p.hasUnseenTables():
		return respond.Done(p.c, view.TablesPath(p.draft.ID), "These settings bring more tables. Look them over, and then save.", nil)
	}
	route.LogAs(p.c, catalog.AuditChange, "save the source {name}", "database")
	route.Of(p.c).Name = p.change.Name
	err := p.Sources.FinishDraft(p.ctx, p.actor, p.draft, p.change, pressed == view.SaveAndRun)
	if p.draft.SourceID == 0 {
		return respond.Done(p.c, view.TablesPath(p.draft.ID), "", err)
	}
	if err != nil {
		err = fmt.Errorf("The source is saved, but did not start: %w", err)
	}
	return respond.Done(p.c, fmt.Sprint("/sources/", p.draft.SourceID), "Saved "+p.change.Name+".", err)
}

// These keep, among the typed steps, the names that were ticked and those that there were to tick.
const (
	ticksKey = "ticks"
	seenKey  = "seen"
)

func (p *picker) keepForm() {
	form, own, placed := p.c.Request().PostForm, url.Values{}, url.Values{}
	for name, sent := range form {
		if strings.HasPrefix(name, view.OptionPrefix) {
			own[name] = sent
		} else if name != kit.CSRFField && name != view.TickedField {
			placed.Set(name, kit.Chosen(sent))
		}
	}
	p.draft.Typed[string(view.SourceStep)], p.draft.Typed[string(view.PlacementStep)] = own, placed
	if form.Has(view.ListedField) && p.draft.Listing != nil {
		ticks := url.Values{}
		for _, table := range p.draft.Listing.Tables {
			if table.Unavailable == "" {
				ticks.Add(seenKey, table.Name)
			}
		}
		for _, escaped := range form[view.TickedField] {
			name, _ := url.QueryUnescape(escaped) // What is not escaped is no table's name.
			ticks.Add(view.TickedField, name)
		}
		p.draft.Typed[ticksKey] = ticks
	}
}

func (p *picker) hasUnseenTables() bool {
	seen := p.draft.Typed[ticksKey][seenKey]
	return slices.ContainsFunc(p.members, func(m *tableset.Member) bool {
		return m.State == tableset.Chosen && m.Unavailable == "" && !slices.Contains(seen, m.Name)
	})
}

// prepare works out the change that the draft stands for, and its mistakes.
func (p *picker) prepare() error {
	p.change = p.draft.Base
	in := &p.change.Config.In
	if typed := p.typed(view.SourceStep); typed != nil {
		_, others := p.shownOptions().Split(in.Options)
		in.Options = others.With(kit.ReadOptions(p.shownOptions(), view.OptionPrefix, typed))
	}
	if err := p.list(); err != nil {
		return err
	}
	if err := p.applyPlace(); err != nil {
		return err
	}
	if p.draft.Listing != nil {
		p.applyTicks()
	}
	_, err := p.Sources.Check(p.ctx, p.actor, p.change)
	if err != nil && fault.KindOf(err) == fault.Internal {
		return err
	}
	p.blameAll(err)
	return nil
}

// shownOptions leaves out the one that does not apply to sheets, which are always read whole.
func (p *picker) shownOptions() option.Set {
	return p.options.Where(func(f option.Field) bool { return !f.Internal && f.Name != connectors.Incremental })
}

func (p *picker) blameAll(err error) {
	for _, problem := range fault.All(err) {
		name, isOption := strings.CutPrefix(problem.Field, view.OptionPrefix)
		hasField := isOption && slices.Contains(p.shownOptions().Names(), name) ||
			problem.Field == view.NameField || problem.Field != view.TableField && slices.Contains(placementFields, problem.Field)
		if !hasField {
			problem = fault.New(problem.Kind, "%w", problem)
		}
		p.mistakes.add(view.PlacementStep, problem)
	}
}

// list asks the connector for its tables, unless the draft has them for these options.
func (p *picker) list() error {
	own, _ := p.options.Split(p.change.Config.In.Options)
	resolved, err := p.options.Resolve(own)
	if err != nil {
		p.draft.Listing = nil
		return nil //nolint:nilerr // Checking the change reports it beside its field.
	}
	if listedFor := runner.Sum(resolved); p.draft.Listing == nil || p.draft.ListedFor != listedFor {
		p.draft.Listing, p.draft.ListedFor = nil, listedFor
		listing, err := p.Sources.ListTables(p.ctx, p.actor, p.change)
		if err != nil {
			_, p.failure = httpio.Explain(p.c, err)
			return nil
		}
		p.draft.Listing = &listing
		return p.Sources.SaveDraft(p.ctx, p.actor, p.draft)
	}
	return nil
}

func (p *picker) applyPlace() error {
	p.place = place{values: option.Values{}, suggested: url.Values{}}
	base, out := p.draft.Base, &p.change.Config.Out
	name, database := base.Name, base.Database
	if base.ID == 0 {
		name, database = p.suggestPlace()
	}
	p.change.Name, p.change.Database = cmp.Or(p.placed(view.NameField, name), name), p.placed(view.DatabaseField, database)
	zone := out.DefaultTimezone
	if p.draft.Listing != nil && base.Name == "" {
		zone = p.draft.Listing.Timezone
	}
	out.DefaultTimezone = changedZone(out.DefaultTimezone, p.placed(view.StorageZoneField, zone))
	followed := out.FollowDeletes == nil || *out.FollowDeletes
	if chosen := p.placed(view.DeletesField, strconv.FormatBool(followed)) == "true"; chosen != followed {
		out.FollowDeletes = &chosen
	}
	p.placed(view.NewTablesField, strconv.FormatBool(tableset.TakesNewTables(base.Config.In.Selection)))
	if !p.readsUploads() {
		p.applySchedule()
	}
	databases, err := p.Tables.Databases(p.ctx, p.actor)
	for _, known := range databases {
		p.place.databases = append(p.place.databases, known.Name)
	}
	return err
}

// suggestPlace names a new source after its authentication or its file, and gives
// it a database of its own, so that its tables meet no others.
func (p *picker) suggestPlace() (name, database string) {
	subject, database := p.frame().Authentication, p.connector.Type
	if files := p.uploads(); len(files) > 0 {
		subject = stem(files[0].Name)
		database = cmp.Or(spellName("database", subject), "uploads")
	}
	if p.draft.Base.CloneOf != 0 {
		subject = p.suggestedName()
	}
	name = unused(cmp.Or(subject, p.connector.Name), " ", func(name string) bool {
		_, err := p.Sources.ByName(p.ctx, p.actor, name)
		return err == nil || fault.KindOf(err) == fault.Forbidden
	})
	database = unused(database, "_", func(name string) bool {
		tables, _ := p.Tables.Tables(p.ctx, p.actor, name) // A database that is missing has none.
		sources, _ := p.Sources.Count(p.ctx, p.actor, catalog.SourceFilter{Database: name})
		return len(tables)+sources > 0
	})
	return name, database
}

// applyTicks turns what was ticked, and chosen for single tables, into the config's selection.
func (p *picker) applyTicks() {
	listing, selection := *p.draft.Listing, &p.change.Config.In.Selection
	p.members, _ = p.Sources.ChooseTables(p.ctx, p.actor, p.change, listing) // It is asked again below.
	if ticks := p.draft.Typed[ticksKey]; ticks != nil {
		ticked, same := ticks[view.TickedField], true
		for _, m := range p.members[:min(len(p.members), len(listing.Tables))] {
			chosen := m.State == tableset.Chosen
			// A table that was not there to tick stays as the config has it.
			if chosen && m.Unavailable == "" && !slices.Contains(ticks[seenKey], m.Name) {
				ticked = append(slices.Clip(ticked), m.Name)
			}
			same = same && chosen == slices.Contains(ticked, m.Name)
		}
		withNew := p.place.values.Bool(view.NewTablesField)
		if !same || withNew != tableset.TakesNewTables(*selection) {
			*selection = tableset.Select(listing, *selection, ticked, withNew)
		}
		if len(ticked) == 0 {
			*selection = config.Selection{Tables: []string{config.AllTables}, Exclude: []string{config.AllTables}, Overrides: selection.Overrides}
			p.mistakes.add(view.PlacementStep, fault.New(fault.Invalid, "Tick at least one table."))
		}
	}
	p.applyOverrides()
	members, err := p.Sources.ChooseTables(p.ctx, p.actor, p.change, listing)
	p.members = members[:min(len(members), len(listing.Tables))]
	p.blameAll(err)
}

func (p *picker) render(withMistakes bool) error {
	frame := p.frame()
	if withMistakes {
		frame.Errors = p.mistakes.on(view.PlacementStep)
	}
	own, _ := p.options.Split(p.change.Config.In.Options)
	page := view.Tables{
		Failure: p.failure, Values: p.place.values, Databases: p.place.databases, Sheets: p.connector.Tables == nil,
		Options: kit.Options{Set: p.shownOptions(), Prefix: view.OptionPrefix, Values: own, Errors: frame.Errors}, OpenOptions: p.members == nil,
	}
	page.OpenOptions = page.OpenOptions && len(page.Options.Set) > 0
	if p.draft.Listing != nil && p.draft.Listing.Timezone != "" {
		page.ZoneHelp = fmt.Sprintf("%s's own is %s. ", p.connector.Name, p.draft.Listing.Timezone)
	}
	if !p.readsUploads() {
		page.Schedule = p.schedule()
	}
	for _, m := range p.members {
		page.Rows = append(page.Rows, tableRow(m))
	}
	return respond.Page(p.c, view.TablesPage(frame, page))
}

func tableRow(m *tableset.Member) view.TableRow {
	way := m.Way()
	row := view.TableRow{Name: m.Name, Ticked: m.State == tableset.Chosen, Method: string(way.Method), Why: way.Why, Rows: m.Rows, Unavailable: m.Unavailable}
	if m.Into != m.Name {
		row.Into = m.Into
	}
	var changes []string
	if hashed := m.Override.Hash; len(hashed) > 0 {
		changes = append(changes, "Hashed: "+strings.Join(hashed, ", ")+".")
	}
	if left := m.Override.LeaveOut; len(left) > 0 {
		changes = append(changes, "Left out: "+strings.Join(left, ", ")+".")
	}
	row.Changes = strings.Join(changes, " ")
	return row
}

// toManyTables leaves the five steps, keeping the files that were chosen.
func (v *visit) toManyTables() error {
	v.change = v.draft.Base
	v.applySource()
	if err := v.Sources.DraftManyTables(v.ctx, v.actor, v.draft, v.change.Config.In.Options); err != nil {
		return err
	}
	return respond.Redirect(v.c, view.TablesPath(v.draft.ID))
}
