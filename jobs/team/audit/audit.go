// Package audit keeps the log of who did what, and shows it to admins.
package audit

import (
	"context"
	"log/slog"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/jobs/export/encode"
	"sluice/jobs/team/access"
)

const (
	// repeatWindow is how long one entry stands for the repeats of a routine call.
	repeatWindow  = time.Hour
	longestTarget = 2000
)

type Service struct {
	Catalog *catalog.Catalog
	Clock   clockwork.Clock

	mu sync.Mutex
	// recent has the routine calls of the last window, and when each was recorded.
	recent map[catalog.AuditEntry]time.Time
}

// Record adds an entry. What it tells of has happened, so a failure is only logged.
func (s *Service) Record(ctx context.Context, entry catalog.AuditEntry) {
	if len(entry.Target) > longestTarget {
		entry.Target = entry.Target[:longestTarget] + "…"
	}
	entry.At, entry.Target = s.Clock.Now(), strings.ToValidUTF8(entry.Target, "")
	if err := s.Catalog.AddAuditEntry(context.WithoutCancel(ctx), entry); err != nil {
		slog.Error("write the audit log", "who", entry.Who, "action", entry.Action, "error", err)
	}
}

// RecordRoutine is Record for what a program may do every second.
func (s *Service) RecordRoutine(ctx context.Context, entry catalog.AuditEntry) {
	if s.firstInWindow(entry) {
		s.Record(ctx, entry)
	}
}

func (s *Service) firstInWindow(entry catalog.AuditEntry) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.Clock.Now()
	if now.Sub(s.recent[entry]) < repeatWindow {
		return false
	}
	if s.recent == nil {
		s.recent = map[catalog.AuditEntry]time.Time{}
	}
	maps.DeleteFunc(s.recent, func(_ catalog.AuditEntry, at time.Time) bool { return now.Sub(at) >= repeatWindow })
	s.recent[entry] = now
	return true
}

// Account returns the user that a sign-in named, or "". What names none stays
// out of the log, since it may be a password in the wrong box.
func (s *Service) Account(ctx context.Context, typed string) string {
	user, _ := s.Catalog.UserByEmail(ctx, strings.TrimSpace(typed))
	return user.Email
}

// Name returns the name of one of some things, such as sources, or "".
func (s *Service) Name(ctx context.Context, things, idText string) string {
	id, _ := strconv.ParseInt(idText, 10, 64)
	switch things {
	case "sources":
		found, _ := s.Catalog.Source(ctx, id)
		return found.Name
	case "authentications":
		found, _ := s.Catalog.Authentication(ctx, id)
		return found.Name
	case "keys":
		found, _ := s.Catalog.APIKey(ctx, id)
		return found.Name
	}
	return ""
}

func (s *Service) Search(ctx context.Context, actor access.Actor, filter catalog.AuditFilter) ([]catalog.AuditEntry, error) {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return nil, err
	}
	return s.Catalog.AuditEntries(ctx, filter)
}

// Export writes a header and every entry that matches.
func (s *Service) Export(ctx context.Context, actor access.Actor, filter catalog.AuditFilter, write encode.Writer) error {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	columns := []record.Column{{Name: "at"}, {Name: "who"}, {Name: "via"}, {Name: "client"}, {Name: "kind"}, {Name: "action"}, {Name: "target"}, {Name: "outcome"}}
	if err := write(encode.Header(columns)); err != nil {
		return err
	}
	for filter.Limit = 500; ; {
		page, err := s.Catalog.AuditEntries(ctx, filter)
		if err != nil || len(page) == 0 {
			return err
		}
		batch := record.Batch{Vectors: make([]record.Vector, len(columns)), Lines: make([]int64, len(page))}
		for _, e := range page {
			for i, text := range []string{e.At.Format(time.RFC3339), e.Who, e.Via, e.Client, string(e.Kind), e.Action, e.Target, e.Outcome} {
				batch.Vectors[i].Cells = append(batch.Vectors[i].Cells, batch.Store(record.Text, []byte(text)))
			}
		}
		if err := write(&batch); err != nil {
			return err
		}
		filter.Before = page[len(page)-1].ID
	}
}
