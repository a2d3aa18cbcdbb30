-- A session's status follows from its two jobs.
CREATE TABLE bulk_imports (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    name           TEXT NOT NULL UNIQUE,
    database       TEXT NOT NULL,
    table_name     TEXT NOT NULL,
    load_id        TEXT NOT NULL,
    frozen         INTEGER NOT NULL,
    perform_job_id INTEGER NOT NULL,
    commit_job_id  INTEGER NOT NULL,
    created_at     INTEGER NOT NULL
) STRICT;

CREATE TABLE bulk_parts (
    import_id   INTEGER NOT NULL REFERENCES bulk_imports ON DELETE CASCADE,
    name        TEXT NOT NULL,
    file        TEXT NOT NULL,
    size        INTEGER NOT NULL,
    uploaded_at INTEGER NOT NULL,
    PRIMARY KEY (import_id, name)
) STRICT;

CREATE INDEX commit_jobs_by_load ON jobs (load_id) WHERE kind = 'commit';
