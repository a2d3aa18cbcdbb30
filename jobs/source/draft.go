package source

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"hash/crc32"
	"net/url"
	"strconv"
	"sync"

	"sluice/connectors"
	"sluice/connectors/file"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

// Draft is a source on its way through the wizard. It holds no secret.
type Draft struct {
	ID string `json:"-"`
	// Base is what the wizard started from: a connector and its authentication,
	// or a source to edit or clone. It keeps what the wizard has no field for.
	Base Edit `json:"base"`
	// Opened is the source that an edit started from. Base follows later changes to it.
	Opened *Definition `json:"opened,omitempty"`
	// Typed has each step's fields as they were left, valid or not.
	Typed map[string]url.Values `json:"typed"`
	// Sample shows the input as it comes, and Preview as it would be stored.
	Sample  Trial `json:"sample"`
	Preview Trial `json:"preview"`
	// Listing has the tables of a draft of many, as ListedFor, a sum of the connector's options, gave them.
	Listing   *connectors.Listing `json:"listing,omitempty"`
	ListedFor string              `json:"listed_for,omitempty"`
	// SourceID is set once the draft is finished, and JobID if it was also run.
	SourceID int64 `json:"source_id"`
	JobID    int64 `json:"job_id"`
}

// ManyTables reports whether the draft is of a source of many tables.
func (d *Draft) ManyTables() bool { return d.Base.Table == config.AllTables }

// Origin is what a draft starts from. One field is set, besides Many.
type Origin struct {
	Type           string `form:"type"`
	Authentication int64  `form:"authentication"`
	Edit           int64  `form:"edit"`
	Clone          int64  `form:"clone"`
	// Many starts a new source with all the tables that there are.
	Many bool `form:"many"`
}

// StartDraft stores a new draft.
func (s *Service) StartDraft(ctx context.Context, actor access.Actor, origin Origin) (*Draft, error) {
	base, err := s.base(ctx, actor, origin)
	if err != nil {
		return nil, err
	}
	draft := &Draft{ID: rand.Text(), Base: base, Typed: map[string]url.Values{}}
	if base.ID != 0 {
		draft.Opened = &base.Definition
	}
	if origin.Many {
		return draft, s.DraftManyTables(ctx, actor, draft, nil)
	}
	return draft, s.SaveDraft(ctx, actor, draft)
}

// DraftManyTables turns the draft of a new source into one of every table, each
// hour. files are the options that choose a workbook, whose sheets are then the tables.
func (s *Service) DraftManyTables(ctx context.Context, actor access.Actor, draft *Draft, files option.Values) error {
	base := &draft.Base
	if base.Name != "" {
		return fault.New(fault.Invalid, "a source of one table cannot become one of many; make a new one")
	}
	connector, err := s.Runner.Connectors.Find(base.Config.In.Type)
	if err != nil {
		return err
	}
	base.Table, base.Config.In.Tables, base.Config.In.Options = config.AllTables, []string{config.AllTables}, files
	if tables := connector.Spec().Tables; tables != nil {
		base.Config.In.Options = tables.Options.Presets()
	}
	if base.Config.In.Type != file.UploadType {
		base.Schedule.Cron = "@hourly"
	}
	draft.Typed = map[string]url.Values{}
	return errors.Join(s.stop(ctx, draft.Sample, draft.Preview), s.SaveDraft(ctx, actor, draft))
}

func (s *Service) base(ctx context.Context, actor access.Actor, origin Origin) (Edit, error) {
	if origin.Edit != 0 || origin.Clone != 0 {
		change := Edit{ID: origin.Edit}
		if change.ID == 0 {
			change.CloneOf = origin.Clone
		}
		previous, err := s.previous(ctx, actor, change)
		change.Definition = previous.Definition
		return change, err
	}
	var change Edit
	in := &change.Config.In
	in.Type = origin.Type
	if origin.Authentication != 0 {
		saved, err := s.Runner.Authentications.Get(ctx, actor, origin.Authentication)
		if err != nil {
			return change, err
		}
		in.Type, in.Authentication = saved.Type, strconv.FormatInt(saved.ID, 10)
	}
	connector, err := s.Runner.Connectors.Find(in.Type)
	if err != nil {
		return change, err
	}
	spec := connector.Spec()
	if in.Authentication == "" && len(spec.Authentication) > 0 {
		return change, fault.New(fault.Invalid, "a %s source needs an authentication; create one from the Catalog, and press New Source on it", spec.Name)
	}
	in.Options = spec.Source.Presets()
	return change, nil
}

// draftLocks are shared among all drafts, by their random ids.
var draftLocks [256]sync.Mutex

// HoldDraft returns a draft that no other request can read or change until it
// is released. A draft is changed only while it is held.
func (s *Service) HoldDraft(ctx context.Context, actor access.Actor, id string) (draft *Draft, release func(), err error) {
	lock := &draftLocks[uint8(crc32.ChecksumIEEE([]byte(id)))]
	lock.Lock()
	draft = &Draft{ID: id}
	stored, err := s.Catalog.Draft(ctx, id)
	if fault.KindOf(err) == fault.NotFound {
		err = fault.New(fault.NotFound, "this draft was cancelled or has expired; look under Sources, or start a new one")
	}
	if err == nil {
		err = actor.May(access.Use, access.OwnedBy(stored.OwnerID))
	}
	if err == nil {
		err = json.Unmarshal(stored.State, draft)
	}
	// An edit lies over the source as it is now, so that it does not undo what has happened since.
	if err == nil && draft.Base.ID != 0 {
		var saved catalog.Source
		if saved, err = s.get(ctx, actor, access.Write, draft.Base.ID); err == nil {
			draft.Base.Definition, err = DefinitionOf(saved)
		}
	}
	if err != nil {
		lock.Unlock()
		return nil, nil, err
	}
	return draft, lock.Unlock, nil
}

// SaveDraft stores a draft, even if the browser has already left the page.
func (s *Service) SaveDraft(ctx context.Context, actor access.Actor, draft *Draft) error {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return err
	}
	state, err := json.Marshal(draft)
	if err != nil {
		return err
	}
	return s.Catalog.SaveDraft(context.WithoutCancel(ctx), catalog.Draft{ID: draft.ID, OwnerID: actor.UserID, State: state, UpdatedAt: s.Clock.Now()})
}

// DiscardDraft removes a draft and cancels its jobs.
func (s *Service) DiscardDraft(ctx context.Context, actor access.Actor, draft *Draft) error {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return err
	}
	if err := s.stop(ctx, draft.Sample, draft.Preview); err != nil {
		return err
	}
	return s.Catalog.DeleteDraft(ctx, draft.ID)
}

// FinishDraft saves the change that a draft has become, and runs it if asked.
// The draft stays, to tell a repeated request what the first one made.
func (s *Service) FinishDraft(ctx context.Context, actor access.Actor, draft *Draft, change Edit, run bool) error {
	ctx = context.WithoutCancel(ctx) // the second click of two cuts the first request off
	if draft.Opened != nil {
		if err := checkMeanwhile(*draft.Opened, draft.Base.Definition, change.Definition); err != nil {
			return err
		}
	}
	saved, err := s.Save(ctx, actor, change)
	if err != nil {
		return err
	}
	draft.SourceID = saved.ID
	if err = s.stop(ctx, draft.Sample, draft.Preview); err == nil && run {
		var job catalog.Job
		job, err = s.Run(ctx, actor, saved.ID, RunOrder{})
		draft.JobID = job.ID
	}
	return errors.Join(err, s.SaveDraft(ctx, actor, draft))
}
