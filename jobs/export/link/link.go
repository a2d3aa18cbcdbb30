// Package link publishes the newest result of a saved query as CSV, at an
// address that needs no login, for spreadsheets to read.
package link

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/export/download"
	"sluice/jobs/export/encode"
	"sluice/jobs/query"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

// touchEvery keeps a spreadsheet that polls from writing to the catalog each time.
const touchEvery = time.Minute

type Service struct {
	Catalog   *catalog.Catalog
	Accounts  *access.Accounts
	Queries   *query.Service
	Downloads *download.Service
	Audit     *audit.Service
	Clock     clockwork.Clock
}

// Link is a link as its list shows it.
type Link struct {
	catalog.Link
	QueryName, Publisher string
	// ResultAt is when the query last succeeded.
	ResultAt time.Time
}

func hashOf(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Publish makes a link and returns its token, which nothing can show again.
func (s *Service) Publish(ctx context.Context, actor access.Actor, queryID int64) (token string, err error) {
	saved, err := s.editable(ctx, actor, queryID)
	if err != nil {
		return "", err
	}
	// The link should have rows at once, but publishing must not write to a table or a destination.
	if saved.LastJobID == 0 && saved.ResultURL() == "" {
		if _, err := s.Queries.Run(ctx, actor, queryID); err != nil {
			return "", err
		}
	}
	token = rand.Text()
	link := catalog.Link{QueryID: queryID, UserID: actor.UserID, Hash: hashOf(token), CreatedAt: s.Clock.Now()}
	if err := s.Catalog.CreateLink(ctx, &link); err != nil {
		return "", err
	}
	audit.Note(ctx, "link", link.ID)
	return token, nil
}

// editable returns a saved query that the actor may change.
func (s *Service) editable(ctx context.Context, actor access.Actor, queryID int64) (query.Saved, error) {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return query.Saved{}, err
	}
	return s.Queries.Find(ctx, actor, queryID)
}

// List returns the links of the queries that the actor may change, which for an admin is all of them.
func (s *Service) List(ctx context.Context, actor access.Actor) ([]Link, error) {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return nil, err
	}
	all, err := s.Catalog.Links(ctx)
	if err != nil {
		return nil, err
	}
	var links []Link
	for _, link := range all {
		saved, err := s.Queries.Find(ctx, actor, link.QueryID)
		if fault.KindOf(err) == fault.NotFound {
			continue
		}
		if err != nil {
			return nil, err
		}
		publisher, err := s.Catalog.User(ctx, link.UserID)
		if err != nil {
			return nil, err
		}
		links = append(links, Link{Link: link, QueryName: saved.Name, Publisher: publisher.Email, ResultAt: saved.LastSuccessAt})
	}
	return links, nil
}

// Revoke ends a link at once.
func (s *Service) Revoke(ctx context.Context, actor access.Actor, id int64) error {
	link, err := s.Catalog.Link(ctx, id)
	if err != nil {
		return err
	}
	saved, err := s.editable(ctx, actor, link.QueryID)
	if err != nil {
		return access.Hide(err, fmt.Sprint("Link ", id))
	}
	audit.Note(ctx, "query", saved.Name)
	return s.Catalog.DeleteLink(ctx, id)
}

// errNotPermitted names nobody and nothing, since a stranger reads it.
var errNotPermitted = fault.New(fault.Forbidden, "this link has stopped, since whoever published or saved its query is no longer permitted to")

// Send writes the stored result of the query's newest successful run. It runs no SQL.
func (s *Service) Send(ctx context.Context, token, client string, to download.Receiver) error {
	link, err := s.Catalog.LinkByHash(ctx, hashOf(token))
	if err != nil {
		return err
	}
	saved, err := s.Catalog.SavedQuery(ctx, link.QueryID)
	if err != nil {
		return err
	}
	runs, err := s.Catalog.Jobs(ctx, catalog.JobFilter{ScheduleID: saved.ScheduleID, Statuses: []catalog.Status{catalog.Success}, Limit: 1})
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		return fault.New(fault.NotFound, "the query of this link has no result yet; run it in Sluice")
	}
	// Whoever last changed the SQL must be able to read the result too, or the link would lend them its publisher's rights.
	if _, err := s.reader(ctx, saved.SavedBy, runs[0]); err != nil {
		return err
	}
	publisher, err := s.reader(ctx, catalog.Principal{UserID: link.UserID}, runs[0])
	if err != nil {
		return err
	}
	if !publisher.Can(access.Write, access.Object{}) {
		return errNotPermitted
	}
	s.recordUse(ctx, link, catalog.AuditEntry{Who: publisher.Email, Client: client, Target: saved.Name})
	return s.Downloads.Result(ctx, publisher, runs[0].ID, download.Request{Format: encode.CSV, ForSpreadsheets: true}, to)
}

// reader returns someone as an actor, if they may still read a job's result.
func (s *Service) reader(ctx context.Context, who catalog.Principal, job catalog.Job) (access.Actor, error) {
	actor, err := s.Accounts.ByPrincipal(ctx, who)
	if err == nil {
		err = s.Queries.Kinds.MayReadDatabases(actor, job)
	}
	if kind := fault.KindOf(err); kind == fault.Forbidden || kind == fault.NotFound {
		return actor, errNotPermitted
	}
	return actor, err
}

func (s *Service) recordUse(ctx context.Context, link catalog.Link, entry catalog.AuditEntry) {
	entry.Via, entry.Kind, entry.Action, entry.Outcome = "link", catalog.AuditExport, "read a link of the query", catalog.AuditDone
	s.Audit.RecordRoutine(ctx, entry)
	now := s.Clock.Now()
	if now.Sub(link.LastUsedAt) < touchEvery {
		return
	}
	if err := s.Catalog.TouchLink(ctx, link.ID, now); err != nil {
		slog.Error("record the use of a link", "error", err)
	}
}
