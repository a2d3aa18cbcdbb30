package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Source is a saved load: what to read, where to put it, and when.
type Source struct {
	ID int64
	// Key names the source in ledgers, which may outlive this catalog.
	Key              string
	Name             string
	Type             string
	AuthenticationID int64
	// Config is the load config, with a mask in place of each inline secret.
	Config  json.RawMessage
	Secrets []byte
	// InferTime applies the td commands' rule for a table's time.
	InferTime bool
	Database  string
	Table     string
	OwnerID   int64
	// SavedBy is who scheduled runs act as.
	SavedBy   Principal
	CreatedAt time.Time
	UpdatedAt time.Time
	Timing
	Standing
}

// Principal is who a stored piece of work acts as.
type Principal struct {
	UserID int64
	// Local is set when the data directory's owner asked, through a command.
	Local bool
}

func (s *Source) definition() columns {
	return columns{
		{"key", &s.Key}, {"name", &s.Name}, {"type", &s.Type}, {"authentication_id", nullable[int64]{&s.AuthenticationID}},
		{"config", document{&s.Config}}, {"secrets", &s.Secrets}, {"infer_time", &s.InferTime},
		{"database", &s.Database}, {"table_name", &s.Table},
		{"owner_id", &s.OwnerID}, {"saved_by", &s.SavedBy.UserID}, {"saved_locally", &s.SavedBy.Local},
		{"created_at", instant{&s.CreatedAt}}, {"updated_at", instant{&s.UpdatedAt}},
	}
}

func (s *Source) columns() columns {
	return slices.Concat(columns{{"id", &s.ID}}, s.definition(), s.Timing.columns(), s.Standing.columns())
}

var scheduledSources = withSchedules("sources", SourceSubject)

// CreateSource stores a source and its schedule.
func (c *Catalog) CreateSource(ctx context.Context, s *Source) error {
	err := c.transact(ctx, func(tx *sql.Tx) (err error) {
		s.ID, err = insert(ctx, tx, "sources", s.definition())
		if err != nil {
			return err
		}
		s.ScheduleID, err = setTiming(ctx, tx, SourceSubject, s.ID, s.Timing)
		return err
	})
	return nameTaken(err, "a source", s.Name)
}

// UpdateSource leaves the timing alone, since the scheduler may be moving it.
func (c *Catalog) UpdateSource(ctx context.Context, s *Source) error {
	return nameTaken(update(ctx, c.writes, "sources", s.definition(), s.ID), "a source", s.Name)
}

func (c *Catalog) Source(ctx context.Context, id int64) (Source, error) {
	return find[Source](ctx, c.reads, fmt.Sprint("Source ", id), scheduledSources+" WHERE id = ?", id)
}

func (c *Catalog) SourceByName(ctx context.Context, name string) (Source, error) {
	return find[Source](ctx, c.reads, "Source '"+name+"'", scheduledSources+" WHERE name = ?", name)
}

func (c *Catalog) DeleteSource(ctx context.Context, id int64) error {
	return c.exec(ctx, `DELETE FROM sources WHERE id = ?`, id)
}

// SourceFilter selects sources; its zero value selects all, by name.
type SourceFilter struct {
	// Search is part of the name, the connector's type or the table's name.
	Search           string
	AuthenticationID int64
	Database, Table  string
	// Except names databases whose sources are left out.
	Except          []string
	Failing, Paused bool
	// StaleAt selects the sources that are stale at that time.
	StaleAt time.Time
	// After and Limit page by name.
	After string
	Limit int
}

func (f SourceFilter) where() *filter {
	where := &filter{}
	where.addIf(f.Search != "", "instr(lower(name || ' ' || type || ' ' || database || '.' || table_name), lower(?))", f.Search)
	where.addIf(f.AuthenticationID != 0, "authentication_id = ?", f.AuthenticationID)
	where.addIf(f.Database != "", "database = ?", f.Database)
	where.addIf(len(f.Except) > 0, "database NOT IN (SELECT value FROM json_each(?))", document{f.Except})
	where.addIf(f.Table != "", "table_name = ?", f.Table)
	where.addIf(f.Failing, "failures > 0")
	where.addIf(f.Paused, "paused")
	where.addIf(!f.StaleAt.IsZero(), "stale_at <= ?", at(f.StaleAt))
	where.addIf(f.After != "", "name > ?", f.After)
	return where
}

func (c *Catalog) Sources(ctx context.Context, f SourceFilter) ([]Source, error) {
	return listSources[Source](ctx, c, f)
}

// SourceLabel is enough of a source to link to it, and far quicker to read.
type SourceLabel struct {
	ID                     int64
	Key, Name, Type, Table string
}

func (s *SourceLabel) columns() columns {
	return columns{{"id", &s.ID}, {"key", &s.Key}, {"name", &s.Name}, {"type", &s.Type}, {"table_name", &s.Table}}
}

func (c *Catalog) SourceLabels(ctx context.Context, f SourceFilter) ([]SourceLabel, error) {
	return listSources[SourceLabel](ctx, c, f)
}

func listSources[T any, P row[T]](ctx context.Context, c *Catalog, f SourceFilter) ([]T, error) {
	where := f.where()
	return list[T, P](ctx, c.reads, scheduledSources+where.String()+" ORDER BY name"+limit(f.Limit), where.args...)
}

func (c *Catalog) CountSources(ctx context.Context, f SourceFilter) (count int, err error) {
	where := f.where()
	err = c.reads.QueryRowContext(ctx, "SELECT count(*) FROM "+scheduledSources+where.String(), where.args...).Scan(&count)
	return count, err
}
