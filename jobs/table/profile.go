package table

import (
	"context"
	"maps"
	"sync"

	"sluice/db/storage"
	"sluice/db/storage/browse"
	"sluice/jobs/team/access"
)

// maxProfiledTables bounds the memory that profiles take.
const maxProfiledTables = 100

// Profiles are those of a table's columns, by name, as far as they are known.
type Profiles struct {
	Columns map[string]browse.Profile
	// Working is set while some are missing, or from before the last change.
	Working bool
	Failure error
}

// profiles is a cache that quotes people's values, and so is never written to disk.
type profiles struct {
	mu     sync.Mutex
	tables map[profileKey]*profiling
	// reading lets one column be read at a time.
	reading sync.Mutex
}

type profileKey struct {
	database string
	table    int64
}

type profiling struct {
	Profiles
	version int64
	cancel  context.CancelFunc
}

// Profiles returns at once, and works on what is missing or old in the background.
func (s *Service) Profiles(ctx context.Context, actor access.Actor, database, name string) (Profiles, error) {
	db, err := s.Open(ctx, actor, access.Read, database)
	if err != nil {
		return Profiles{}, err
	}
	table, err := db.Table(ctx, name)
	if err != nil {
		return Profiles{}, err
	}
	cache, key := &s.profiles, profileKey{database, table.ID}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	p := cache.find(key)
	if !p.Working && p.version != table.Version {
		background, cancel := context.WithCancel(context.WithoutCancel(ctx))
		p.Working, p.version, p.cancel = true, table.Version, cancel
		go func() {
			defer cancel()
			cache.fill(background, p, db, table)
		}()
	}
	known := p.Profiles
	known.Columns = maps.Clone(p.Columns)
	if p.Failure != nil {
		// It is told once, and the next visit tries again.
		delete(cache.tables, key)
	}
	return known, nil
}

func (c *profiles) find(key profileKey) *profiling {
	if c.tables == nil {
		c.tables = map[profileKey]*profiling{}
	}
	if c.tables[key] == nil {
		if len(c.tables) >= maxProfiledTables {
			maps.DeleteFunc(c.tables, func(_ profileKey, p *profiling) bool { return !p.Working })
		}
		c.tables[key] = &profiling{Profiles: Profiles{Columns: map[string]browse.Profile{}}}
	}
	return c.tables[key]
}

func (c *profiles) fill(ctx context.Context, p *profiling, db *storage.Database, table storage.Table) {
	for i, column := range table.Columns {
		c.reading.Lock()
		profile, err := db.Profile(ctx, table.Name, column.Name)
		c.reading.Unlock()

		c.mu.Lock()
		p.Failure, p.Working = err, err == nil && i < len(table.Columns)-1
		if err == nil {
			p.Columns[column.Name] = profile
		}
		c.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// ForgetProfiles drops a database's profiles, and stops the work on them.
func (s *Service) ForgetProfiles(database string) {
	s.profiles.mu.Lock()
	defer s.profiles.mu.Unlock()
	for key, p := range s.profiles.tables {
		if key.database == database {
			p.cancel()
			delete(s.profiles.tables, key)
		}
	}
}
