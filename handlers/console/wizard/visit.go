package wizard

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/source"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

// visit is one request for a step of a draft.
type visit struct {
	*Handlers
	c         echo.Context
	ctx       context.Context
	actor     access.Actor
	draft     *source.Draft
	step      view.Step
	connector connectors.Spec

	// prepare fills in the rest.
	change   source.Edit
	mistakes mistakes
	// reads has the connector's resolved options, once they are valid.
	reads runner.Checked
	// sampling is the change with only what decides how the input is read.
	sampling source.Edit
	sample   trial
	fields   []field
	place    place
}

// serve holds the draft for the length of a request.
func (h *Handlers) serve(handle func(*visit) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		// The page of many tables is no step, and keeps its fields as the last one's.
		forMany := c.Param("step") == ""
		v := &visit{Handlers: h, c: c, step: cmp.Or(view.Step(c.Param("step")), view.PlacementStep), mistakes: mistakes{}}
		if v.step.Index() < 0 {
			return echo.ErrNotFound
		}
		v.ctx, v.actor = httpio.Caller(c)
		draft, release, err := h.Sources.HoldDraft(v.ctx, v.actor, c.Param("draft"))
		if err != nil {
			return err
		}
		defer release()
		v.draft = draft
		if draft.SourceID != 0 {
			return respond.Redirect(c, v.outcome())
		}
		if draft.ManyTables() != forMany {
			return respond.Redirect(c, firstPage(draft))
		}
		connector, err := h.Connectors.Find(draft.Base.Config.In.Type)
		if err != nil {
			return err
		}
		v.connector = connector.Spec()
		return handle(v)
	}
}

// typed returns a step's fields, or nil if its form has never been sent.
func (v *visit) typed(step view.Step) url.Values { return v.draft.Typed[string(step)] }

// keep lays the form over the step's earlier fields, since those that are
// hidden or on another page are not sent. A field that holds its suggestion is
// kept without a value, so that it follows the next one, unless the form is final.
func (v *visit) keep(final bool) error {
	form, typed := v.c.Request().PostForm, v.typed(v.step)
	// An empty list of files or ticks is not sent either, so Source Table starts afresh.
	if typed == nil || v.step == view.SourceStep {
		typed = url.Values{}
	}
	for name, sent := range form {
		if name == kit.CSRFField || strings.HasPrefix(name, view.SuggestedPrefix) {
			continue
		}
		switch {
		case name == view.KeysField:
			sent = []string{strings.Trim(strings.Join(sent, ","), ",")}
		case v.step != view.SourceStep:
			sent = []string{kit.Chosen(sent)}
		}
		typed[name] = sent
		if !final && slices.Equal(sent, form[view.SuggestedPrefix+name]) {
			typed[name] = nil
		}
	}
	redirectAnswers(typed)
	if v.step == view.SourceStep && v.connector.ReadsFiles && v.dropsAFile(typed) {
		forgetAnswers(v.typed(view.SettingsStep))
	}
	v.draft.Typed[string(v.step)] = typed
	return v.Sources.SaveDraft(v.ctx, v.actor, v.draft)
}

// prepare works out the change that the draft stands for, and its mistakes.
// With sampling, it takes a sample if one is due.
func (v *visit) prepare(sampling bool) error {
	v.change = v.draft.Base
	v.applySource()
	v.applyParser()
	v.applySample(sampling)
	v.applyColumns()
	if err := v.applyName(); err != nil {
		return err
	}
	if err := v.applyPlacement(); err != nil {
		return err
	}
	_, err := v.Sources.Check(v.ctx, v.actor, v.change)
	if err != nil && fault.KindOf(err) == fault.Internal {
		return err
	}
	for _, problem := range fault.All(err) {
		v.blame(problem)
	}
	return nil
}

func (v *visit) frame() view.Frame {
	frame := view.Frame{
		DraftID: v.draft.ID, At: v.step, Connector: v.connector.Name, Summary: v.connector.Summary,
		Kept: v.kept(), Errors: kit.Errors{}, Suggested: url.Values{},
	}
	if v.draft.Base.ID != 0 {
		frame.Editing = v.draft.Base.Name
	}
	if id := v.change.Config.In.Authentication; id != "" {
		saved, _ := v.Authentications.Find(v.ctx, v.actor, id) // if it has gone, Source Table says so
		frame.Authentication = cmp.Or(saved.Name, "Deleted")
	}
	return frame
}

// kept names what a source from a load config has that the wizard has no field for.
func (v *visit) kept() (kept []string) {
	add := func(has bool, what string) {
		if has {
			kept = append(kept, what)
		}
	}
	base := v.draft.Base.Config
	inline, _ := v.connector.Authentication.Split(base.In.Options)
	add(len(inline) > 0, "its own credentials")
	for _, declared := range v.connector.Source {
		add(declared.Internal && !v.readsUploads() && base.In.Options[declared.Name] != "", declared.Name)
	}
	add(len(base.In.Parser.Columns) > 0, "the parser's "+kit.Plural(int64(len(base.In.Parser.Columns)), "declared column"))
	add(len(base.Filters) > 0, kit.Plural(int64(len(base.Filters)), "filter"))
	for _, key := range slices.Sorted(maps.Keys(base.Out.ColumnOptions)) {
		add(base.Out.ColumnOptions[key].Timezone != "", "the time zone of "+key)
	}
	add(base.Out.DateOrder != "", "date_order: "+base.Out.DateOrder)
	add(base.Out.NumberFormat != "", "number_format: "+base.Out.NumberFormat)
	add(base.Out.UnixTimestampUnit != "", "unix_timestamp_unit: "+base.Out.UnixTimestampUnit)
	add(base.Out.Force, "force: true")
	return kept
}
