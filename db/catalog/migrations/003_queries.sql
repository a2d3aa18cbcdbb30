CREATE TABLE saved_queries (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    name          TEXT NOT NULL UNIQUE COLLATE NOCASE,
    database      TEXT NOT NULL,
    spec          TEXT NOT NULL,
    saved_by      INTEGER NOT NULL REFERENCES users,
    saved_locally INTEGER NOT NULL,

    cron          TEXT NOT NULL,
    timezone      TEXT NOT NULL,
    delay         INTEGER NOT NULL,
    paused        INTEGER NOT NULL,
    due_at        INTEGER,
    stale_after   INTEGER NOT NULL,
    stale_at      INTEGER,

    last_job_id   INTEGER NOT NULL DEFAULT 0,
    last_tick     INTEGER
) STRICT;

CREATE INDEX saved_queries_by_due_time ON saved_queries (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE saved_query_runs (
    job_id   INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    query_id INTEGER NOT NULL REFERENCES saved_queries ON DELETE CASCADE
) STRICT;

CREATE INDEX saved_query_runs_by_query ON saved_query_runs (query_id);
