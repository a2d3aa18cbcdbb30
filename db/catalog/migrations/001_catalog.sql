-- Times are Unix milliseconds. Ids are never reused, since ledgers and links name them.

CREATE TABLE users (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    email         TEXT NOT NULL UNIQUE COLLATE NOCASE,
    role          TEXT NOT NULL,
    state         TEXT NOT NULL DEFAULT 'active',
    password_hash TEXT NOT NULL,
    subject       TEXT UNIQUE, -- who they are to the single sign-on provider
    created_at    INTEGER,
    signed_in_at  INTEGER
) STRICT;

-- Commands act as this user, who has no password and so cannot sign in.
INSERT INTO users (id, email, role, password_hash) VALUES (1, 'owner', 'admin', '');

CREATE TABLE sessions (
    hash       BLOB PRIMARY KEY,
    user_id    INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE api_keys (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id      INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    name         TEXT NOT NULL,
    hash         BLOB NOT NULL UNIQUE,
    import_only  INTEGER NOT NULL DEFAULT 0,
    created_at   INTEGER NOT NULL,
    last_used_at INTEGER
) STRICT;

CREATE TABLE authentications (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT NOT NULL UNIQUE COLLATE NOCASE,
    type       TEXT NOT NULL,
    options    TEXT NOT NULL,
    secrets    BLOB,
    trusted    INTEGER NOT NULL,
    shared     INTEGER NOT NULL DEFAULT 0,
    owner_id   INTEGER NOT NULL REFERENCES users,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    tested_at  INTEGER,
    test_error TEXT NOT NULL
) STRICT;

CREATE TABLE sources (
    id                INTEGER PRIMARY KEY AUTOINCREMENT,
    key               TEXT NOT NULL UNIQUE,
    name              TEXT NOT NULL UNIQUE COLLATE NOCASE,
    type              TEXT NOT NULL,
    authentication_id INTEGER REFERENCES authentications,
    config            TEXT NOT NULL,
    secrets           BLOB,
    infer_time        INTEGER NOT NULL,
    database          TEXT NOT NULL,
    table_name        TEXT NOT NULL,
    owner_id          INTEGER NOT NULL REFERENCES users,
    saved_by          INTEGER NOT NULL REFERENCES users,
    saved_locally     INTEGER NOT NULL,
    created_at        INTEGER NOT NULL,
    updated_at        INTEGER NOT NULL,

    cron              TEXT NOT NULL,
    timezone          TEXT NOT NULL,
    delay             INTEGER NOT NULL,
    paused            INTEGER NOT NULL,
    due_at            INTEGER,
    stale_after       INTEGER NOT NULL,
    stale_at          INTEGER,
    found_stale_at    INTEGER,

    last_job_id       INTEGER NOT NULL DEFAULT 0,
    last_success_at   INTEGER,
    failures          INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX sources_by_authentication ON sources (authentication_id);
CREATE INDEX sources_by_table ON sources (database, table_name);
CREATE INDEX sources_by_due_time ON sources (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX sources_by_stale_time ON sources (stale_at) WHERE stale_at IS NOT NULL;

CREATE TABLE jobs (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    kind             TEXT NOT NULL,
    status           TEXT NOT NULL,
    title            TEXT NOT NULL,
    owner_id         INTEGER NOT NULL REFERENCES users,
    local            INTEGER NOT NULL,
    source_id        INTEGER NOT NULL,
    database         TEXT NOT NULL,
    table_name       TEXT NOT NULL,
    load_id          TEXT NOT NULL,
    domain_key       TEXT,
    spec             TEXT NOT NULL,
    secrets          BLOB,
    attempt          INTEGER NOT NULL,
    created_at       INTEGER NOT NULL,
    scheduled_at     INTEGER,
    first_started_at INTEGER,

    started_at       INTEGER,
    ended_at         INTEGER,
    wait_reason      TEXT NOT NULL,
    wait_until       INTEGER,
    error            TEXT NOT NULL,
    remedy           TEXT NOT NULL,
    flagged          INTEGER NOT NULL,
    counts           TEXT NOT NULL,
    phases           TEXT NOT NULL,
    report           TEXT NOT NULL,
    retry_id         INTEGER NOT NULL
) STRICT;

CREATE INDEX jobs_by_status ON jobs (status);
CREATE INDEX jobs_by_kind ON jobs (kind);
CREATE INDEX jobs_by_kind_and_status ON jobs (kind, status);
CREATE INDEX jobs_by_source ON jobs (source_id);
CREATE INDEX jobs_by_source_and_status ON jobs (source_id, status);
CREATE INDEX jobs_by_time ON jobs (created_at);
CREATE UNIQUE INDEX jobs_by_domain_key ON jobs (domain_key) WHERE domain_key IS NOT NULL;

CREATE TABLE job_logs (
    id     INTEGER PRIMARY KEY,
    job_id INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    level  TEXT NOT NULL,
    text   TEXT NOT NULL
) STRICT;

CREATE INDEX job_logs_by_job ON job_logs (job_id);

CREATE TABLE rejects (
    id          INTEGER PRIMARY KEY,
    job_id      INTEGER NOT NULL,
    file        TEXT NOT NULL,
    line        INTEGER NOT NULL,
    column_name TEXT NOT NULL,
    cause       TEXT NOT NULL,
    record      TEXT NOT NULL
) STRICT;

CREATE INDEX rejects_by_job ON rejects (job_id);

CREATE TABLE uploads (
    id         TEXT PRIMARY KEY,
    owner_id   INTEGER NOT NULL REFERENCES users,
    name       TEXT NOT NULL,
    size       INTEGER NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE drafts (
    id         TEXT PRIMARY KEY,
    owner_id   INTEGER NOT NULL REFERENCES users,
    state      TEXT NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT;

CREATE TABLE slots (
    key      BLOB PRIMARY KEY,
    taken_at INTEGER NOT NULL
) STRICT;

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
