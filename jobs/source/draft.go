package source

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/url"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/access"
	"sluice/jobs/transfer"
)

// Draft is a source on its way through the wizard. It holds no secret.
type Draft struct {
	ID string `json:"-"`
	// Base is what the wizard started from: a connector and its authentication,
	// or a source to edit or clone. It keeps what the wizard has no field for.
	Base Change `json:"base"`
	// Typed is the wizard's fields as they were left, valid or not.
	Typed url.Values `json:"typed"`
	// PreviewID is the newest preview job, or 0.
	PreviewID int64 `json:"preview_id"`
}

// SaveDraft stores a draft, and gives a new one its id.
func (s *Service) SaveDraft(ctx context.Context, actor access.Actor, draft *Draft) error {
	err := actor.May(access.Write, access.Object{})
	if draft.ID == "" {
		draft.ID = rand.Text()
	} else if err == nil {
		_, err = s.Draft(ctx, actor, draft.ID)
	}
	if err != nil {
		return err
	}
	state, err := json.Marshal(draft)
	if err != nil {
		return err
	}
	return s.Catalog.SaveDraft(ctx, catalog.Draft{ID: draft.ID, OwnerID: actor.UserID, State: state, UpdatedAt: s.Clock.Now()})
}

func (s *Service) Draft(ctx context.Context, actor access.Actor, id string) (Draft, error) {
	draft := Draft{ID: id}
	stored, err := s.Catalog.Draft(ctx, id)
	if fault.KindOf(err) == fault.NotFound {
		err = fault.New(fault.NotFound, "this draft was finished, discarded or has expired; look under Sources, or start a new one")
	}
	if err == nil {
		err = actor.May(access.Use, access.OwnedBy(stored.OwnerID))
	}
	if err == nil {
		err = json.Unmarshal(stored.State, &draft)
	}
	return draft, err
}

func (s *Service) DiscardDraft(ctx context.Context, actor access.Actor, id string) error {
	if _, err := s.Draft(ctx, actor, id); err != nil {
		return err
	}
	return s.Catalog.DeleteDraft(ctx, id)
}

// Preview queues a preview of a change that is being drafted. Records are
// fetched once for a draft, and again only when what it reads changes.
func (s *Service) Preview(ctx context.Context, actor access.Actor, draftID string, change Change) (catalog.Job, error) {
	previous, err := s.previous(ctx, actor, change)
	if err != nil {
		return catalog.Job{}, err
	}
	order := transfer.PreviewOrder{Config: change.Config, Previous: previous.secrets(), InferTime: change.InferTime, Session: draftID}
	if transfer.CheckPlacement(actor, change.Database, change.Table) == nil {
		order.Database, order.Table = change.Database, change.Table
	}
	return s.Transfers.Preview(ctx, actor, order)
}
