// Package audit keeps the log of who did what, and shows it to admins.
package audit

import (
	"context"
	"log/slog"
	"maps"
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
	repeatWindow = time.Hour
	longestText  = 2000
)

type Service struct {
	Catalog *catalog.Catalog
	Clock   clockwork.Clock

	mu sync.Mutex
	// recent has the routine calls of the last window, and when each was recorded.
	recent map[routine]time.Time
}

// routine is what the repeats of a call have in common.
type routine struct {
	who, client, action, target string
	outcome                     catalog.AuditOutcome
}

// Record adds an entry. What it tells of has happened, so a failure is only logged.
func (s *Service) Record(ctx context.Context, entry catalog.AuditEntry) {
	entry.At = s.Clock.Now()
	entry.Target = shorten(entry.Target)
	for i, field := range entry.Fields {
		entry.Fields[i].From = shorten(field.From)
		entry.Fields[i].To = shorten(field.To)
	}
	if err := s.Catalog.AddAuditEntry(context.WithoutCancel(ctx), entry); err != nil {
		slog.Error("write the audit log", "who", entry.Who, "action", entry.Action, "error", err)
	}
}

func shorten(text string) string {
	if len(text) > longestText {
		text = text[:longestText] + "…"
	}
	return strings.ToValidUTF8(text, "")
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
	call := routine{who: entry.Who, client: entry.Client, action: entry.Action, target: entry.Target, outcome: entry.Outcome}
	now := s.Clock.Now()
	if now.Sub(s.recent[call]) < repeatWindow {
		return false
	}
	if s.recent == nil {
		s.recent = map[routine]time.Time{}
	}
	maps.DeleteFunc(s.recent, func(_ routine, at time.Time) bool { return now.Sub(at) >= repeatWindow })
	s.recent[call] = now
	return true
}

// Account returns the user that a sign-in named, or "". What names none stays
// out of the log, since it may be a password in the wrong box.
func (s *Service) Account(ctx context.Context, typed string) string {
	user, _ := s.Catalog.UserByEmail(ctx, strings.TrimSpace(typed))
	return user.Email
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
	columns := []record.Column{
		{Name: "at"}, {Name: "who"}, {Name: "via"}, {Name: "client"}, {Name: "kind"}, {Name: "action"}, {Name: "target"}, {Name: "outcome"}, {Name: "sentence"},
	}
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
			for i, text := range []string{e.At.Format(time.RFC3339), e.Who, e.Via, e.Client, string(e.Kind), e.Action, e.Target, string(e.Outcome), Sentence(e)} {
				batch.Vectors[i].Cells = append(batch.Vectors[i].Cells, batch.Store(record.Text, []byte(text)))
			}
		}
		if err := write(&batch); err != nil {
			return err
		}
		filter.Before = page[len(page)-1].ID
	}
}
