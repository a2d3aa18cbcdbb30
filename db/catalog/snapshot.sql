-- What the first migrations leave in a new catalog, made in a tenth of their time.
-- Later ones run after it, so it need not change with them.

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
    updated_at        INTEGER NOT NULL
) STRICT;
CREATE INDEX sources_by_authentication ON sources (authentication_id);
CREATE INDEX sources_by_table ON sources (database, table_name);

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
    problems           TEXT NOT NULL,
    flagged          INTEGER NOT NULL,
    counts           TEXT NOT NULL,
    phases           TEXT NOT NULL,
    report           TEXT NOT NULL,
    retry_id         INTEGER NOT NULL,
    schedule_id INTEGER NOT NULL DEFAULT 0,
    parent_id INTEGER NOT NULL DEFAULT 0,
    causes TEXT NOT NULL DEFAULT 'null'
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
    text   TEXT NOT NULL,
    remedies TEXT NOT NULL DEFAULT 'null'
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

CREATE TABLE alert_channels (
    type         TEXT PRIMARY KEY,
    options      TEXT NOT NULL,
    secrets      BLOB,
    last_error   TEXT NOT NULL DEFAULT '',
    last_sent_at INTEGER,
    failures     INTEGER NOT NULL DEFAULT 0,
    retry_at     INTEGER
) STRICT;

CREATE TABLE alerts (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    channel         TEXT NOT NULL REFERENCES alert_channels ON DELETE CASCADE,
    event           TEXT NOT NULL,
    job_id          INTEGER NOT NULL,
    raised_at       INTEGER NOT NULL,
    last_success_at INTEGER,
    schedule_id INTEGER REFERENCES schedules ON DELETE CASCADE
) STRICT;
CREATE INDEX alerts_by_channel ON alerts (channel);

CREATE TABLE saved_queries (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    name          TEXT NOT NULL UNIQUE COLLATE NOCASE,
    database      TEXT NOT NULL,
    spec          TEXT NOT NULL,
    saved_by      INTEGER NOT NULL REFERENCES users,
    saved_locally INTEGER NOT NULL,
    follows TEXT NOT NULL DEFAULT 'null'
) STRICT;

CREATE TABLE bulk_imports (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    name           TEXT NOT NULL UNIQUE,
    database       TEXT NOT NULL,
    table_name     TEXT NOT NULL,
    load_id        TEXT NOT NULL,
    frozen         INTEGER NOT NULL,
    perform_job_id INTEGER NOT NULL,
    commit_job_id  INTEGER NOT NULL,
    created_at     INTEGER NOT NULL,
    owner_id INTEGER NOT NULL DEFAULT 0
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

CREATE TABLE workflow_projects (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    name           TEXT NOT NULL UNIQUE COLLATE NOCASE,
    owner_id       INTEGER NOT NULL REFERENCES users,
    files          BLOB,
    params         BLOB,
    directory      TEXT NOT NULL,
    pushed_by      INTEGER REFERENCES users,
    pushed_locally INTEGER NOT NULL,
    pushed_at      INTEGER
) STRICT;

CREATE TABLE workflow_secrets (
    project_id INTEGER NOT NULL REFERENCES workflow_projects ON DELETE CASCADE,
    name       TEXT NOT NULL,
    sealed     BLOB NOT NULL,
    address    TEXT NOT NULL,
    set_at     INTEGER NOT NULL,
    PRIMARY KEY (project_id, name)
) STRICT;

CREATE TABLE workflows (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id  INTEGER NOT NULL REFERENCES workflow_projects ON DELETE CASCADE,
    name        TEXT NOT NULL,
    UNIQUE (project_id, name)
) STRICT;

CREATE TABLE workflow_runs (
    job_id       INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    project_id   INTEGER NOT NULL REFERENCES workflow_projects ON DELETE CASCADE,
    workflow     TEXT NOT NULL,
    session_time INTEGER NOT NULL,
    scheduled    INTEGER NOT NULL,
    pushed       INTEGER NOT NULL,
    session_id   INTEGER NOT NULL,
    rerun_id     INTEGER NOT NULL,
    files        BLOB,
    params       BLOB,
    directory    TEXT NOT NULL
) STRICT;
CREATE INDEX workflow_runs_by_project ON workflow_runs (project_id);
CREATE INDEX workflow_runs_by_workflow ON workflow_runs (project_id, workflow);
CREATE INDEX workflow_runs_by_session ON workflow_runs (project_id, workflow, session_time) WHERE scheduled;

CREATE TABLE workflow_tasks (
    id         INTEGER PRIMARY KEY,
    run_id     INTEGER NOT NULL REFERENCES workflow_runs ON DELETE CASCADE,
    name       TEXT NOT NULL,
    operator   TEXT NOT NULL,
    status     TEXT NOT NULL,
    started_at INTEGER,
    ended_at   INTEGER,
    tries      INTEGER NOT NULL,
    error      TEXT NOT NULL,
    outcome    TEXT NOT NULL
) STRICT;
CREATE INDEX workflow_tasks_by_run ON workflow_tasks (run_id);

CREATE TABLE invitations (
    user_id    INTEGER PRIMARY KEY REFERENCES users,
    hash       BLOB NOT NULL UNIQUE,
    sender_id  INTEGER NOT NULL REFERENCES users,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE restrictions (
    database TEXT PRIMARY KEY,
    members  TEXT NOT NULL
) STRICT;

CREATE TABLE audit (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    at      INTEGER NOT NULL,
    who     TEXT NOT NULL,
    via     TEXT NOT NULL,
    client  TEXT NOT NULL,
    kind    TEXT NOT NULL,
    action  TEXT NOT NULL,
    target  TEXT NOT NULL,
    outcome TEXT NOT NULL,
    fields TEXT NOT NULL DEFAULT 'null'
) STRICT;
CREATE INDEX audit_by_kind ON audit (kind);

CREATE TABLE backup_plan (
    id            INTEGER PRIMARY KEY CHECK (id = 1),
    tag           TEXT NOT NULL,
    folder        TEXT NOT NULL DEFAULT '',
    keep          INTEGER NOT NULL DEFAULT 7,
    saved_by      INTEGER NOT NULL DEFAULT 1 REFERENCES users,
    saved_locally INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE job_totals (
    kind   TEXT NOT NULL,
    status TEXT NOT NULL,
    jobs   INTEGER NOT NULL,
    loaded INTEGER NOT NULL,
    PRIMARY KEY (kind, status)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER total_new_job AFTER INSERT ON jobs BEGIN
    INSERT INTO job_totals VALUES (new.kind, new.status, 1, 0) ON CONFLICT DO UPDATE SET jobs = jobs + 1;
END;

CREATE TRIGGER total_moved_job AFTER UPDATE OF status ON jobs WHEN new.status != old.status BEGIN
    UPDATE job_totals SET jobs = jobs - 1 WHERE kind = old.kind AND status = old.status;
    INSERT INTO job_totals VALUES (new.kind, new.status, 1, coalesce(new.counts ->> 'loaded', 0))
    ON CONFLICT DO UPDATE SET jobs = jobs + 1, loaded = loaded + excluded.loaded;
END;

CREATE TRIGGER total_deleted_job AFTER DELETE ON jobs BEGIN
    UPDATE job_totals SET jobs = jobs - 1 WHERE kind = old.kind AND status = old.status;
END;

CREATE TABLE warehouses (
    id         INTEGER PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    options    TEXT NOT NULL, -- JSON, with a mask in place of each secret
    secrets    BLOB,
    tested_at  INTEGER,
    test_error TEXT NOT NULL
) STRICT;
CREATE INDEX audit_by_time ON audit (at);

CREATE TABLE schedules (
    schedule_id     INTEGER PRIMARY KEY AUTOINCREMENT,
    subject         TEXT NOT NULL,
    subject_id      INTEGER NOT NULL,

    cron            TEXT NOT NULL,
    timezone        TEXT NOT NULL,
    delay           INTEGER NOT NULL,
    paused          INTEGER NOT NULL,
    due_at          INTEGER,
    stale_after     INTEGER NOT NULL,
    stale_at        INTEGER,
    found_stale_at  INTEGER,

    last_job_id     INTEGER NOT NULL DEFAULT 0,
    last_success_at INTEGER,
    failures        INTEGER NOT NULL DEFAULT 0,
    causes TEXT NOT NULL DEFAULT 'null',
    troubled_job_id INTEGER NOT NULL DEFAULT 0,
    UNIQUE (subject, subject_id)
) STRICT;
CREATE INDEX schedules_by_due_time ON schedules (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX schedules_not_found_stale ON schedules (stale_at) WHERE stale_at IS NOT NULL AND found_stale_at IS NULL;
CREATE INDEX jobs_by_schedule ON jobs (schedule_id);

CREATE TRIGGER alert_on_stale AFTER UPDATE OF found_stale_at ON schedules WHEN new.found_stale_at IS NOT NULL BEGIN
    INSERT INTO alerts (channel, event, schedule_id, job_id, raised_at, last_success_at)
    SELECT type, 'stale', new.schedule_id, new.last_job_id, new.found_stale_at, new.last_success_at FROM alert_channels;
END;

CREATE TRIGGER unschedule_source AFTER DELETE ON sources BEGIN
    DELETE FROM schedules WHERE subject = 'source' AND subject_id = old.id;
END;

CREATE TRIGGER unschedule_query AFTER DELETE ON saved_queries BEGIN
    DELETE FROM schedules WHERE subject = 'query' AND subject_id = old.id;
END;

CREATE TRIGGER unschedule_workflow AFTER DELETE ON workflows BEGIN
    DELETE FROM schedules WHERE subject = 'workflow' AND subject_id = old.id;
END;

CREATE TABLE source_tables (
    source_id       INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    name            TEXT NOT NULL,
    full_name       TEXT NOT NULL,
    state           TEXT NOT NULL,
    database        TEXT NOT NULL,
    table_name      TEXT NOT NULL,
    given_name      TEXT NOT NULL,
    key             TEXT NOT NULL,
    method          TEXT NOT NULL,
    why             TEXT NOT NULL,

    last_job_id     INTEGER NOT NULL,
    last_job_idle   INTEGER NOT NULL,
    last_success_at INTEGER,
    failing_since   INTEGER,

    PRIMARY KEY (source_id, name)
) STRICT;
CREATE INDEX source_tables_by_table ON source_tables (database, table_name);
CREATE INDEX jobs_by_parent ON jobs (parent_id) WHERE parent_id != 0;

CREATE TABLE deliveries (
    load_id TEXT PRIMARY KEY,
    state   TEXT NOT NULL,
    at      INTEGER NOT NULL
) STRICT;
CREATE INDEX deliveries_by_time ON deliveries (at);

CREATE TABLE result_options (
    authentication_id INTEGER PRIMARY KEY REFERENCES authentications ON DELETE CASCADE,
    options           TEXT NOT NULL
) STRICT;

CREATE TABLE checks (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    database       TEXT NOT NULL,
    table_name     TEXT NOT NULL,
    definition     TEXT NOT NULL,
    status         TEXT NOT NULL,
    problem        TEXT NOT NULL,
    checked_at     INTEGER,
    versions       TEXT NOT NULL,
    stopped_job_id INTEGER NOT NULL
) STRICT;
CREATE INDEX checks_by_database ON checks (database);

CREATE TRIGGER unschedule_check AFTER DELETE ON checks BEGIN
    DELETE FROM schedules WHERE subject = 'check' AND subject_id = old.id;
END;

CREATE TABLE derived_tables (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    database   TEXT NOT NULL,
    table_name TEXT NOT NULL
) STRICT;

CREATE TRIGGER unschedule_derived AFTER DELETE ON derived_tables BEGIN
    DELETE FROM schedules WHERE subject = 'derived' AND subject_id = old.id;
END;

CREATE TABLE links (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    query_id     INTEGER NOT NULL REFERENCES saved_queries ON DELETE CASCADE,
    user_id      INTEGER NOT NULL REFERENCES users,
    hash         BLOB NOT NULL UNIQUE,
    created_at   INTEGER NOT NULL,
    last_used_at INTEGER
) STRICT;

CREATE TABLE charts (
    query_id INTEGER PRIMARY KEY REFERENCES saved_queries ON DELETE CASCADE,
    kind     TEXT NOT NULL,
    pinned   INTEGER NOT NULL
) STRICT;

CREATE TABLE erasures (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    token       TEXT NOT NULL UNIQUE,
    name        TEXT NOT NULL,
    secrets     BLOB,
    treatment   TEXT NOT NULL,
    places      TEXT NOT NULL,
    row_count   INTEGER NOT NULL,
    asked_by    TEXT NOT NULL,
    asked_at    INTEGER NOT NULL,
    finished_at INTEGER,
    lifted_at   INTEGER
) STRICT;

CREATE TABLE erased_identifiers (
    erasure_id  INTEGER NOT NULL REFERENCES erasures ON DELETE CASCADE,
    database    TEXT NOT NULL,
    table_name  TEXT NOT NULL,
    column_name TEXT NOT NULL,
    hash        BLOB NOT NULL,
    hint        INTEGER NOT NULL,
    length      INTEGER NOT NULL,
    telling     INTEGER NOT NULL,
    UNIQUE (erasure_id, database, table_name, column_name, hash)
) STRICT;

CREATE TRIGGER keep_erased_name AFTER UPDATE ON erased_identifiers BEGIN
    INSERT OR IGNORE INTO erased_identifiers
    VALUES (old.erasure_id, old.database, old.table_name, old.column_name, old.hash, old.hint, old.length, old.telling);
END;

CREATE TRIGGER stamp_added_identifier AFTER INSERT ON erased_identifiers BEGIN
    DELETE FROM settings WHERE name = 'erasure_stamp';
    INSERT INTO settings VALUES ('erasure_stamp', json_quote(hex(randomblob(8))));
END;

CREATE TRIGGER stamp_removed_identifier AFTER DELETE ON erased_identifiers BEGIN
    UPDATE settings SET value = json_quote(hex(randomblob(8))) WHERE name = 'erasure_stamp';
END;

INSERT INTO users (id, email, role, password_hash) VALUES (1, 'owner', 'admin', '');
INSERT INTO settings (name, value) VALUES ('hash_key', json_quote(hex(randomblob(32))));
INSERT INTO backup_plan (id, tag) VALUES (1, lower(hex(randomblob(3))));
INSERT INTO schedules (subject, subject_id, cron, timezone, delay, paused, stale_after) VALUES ('backup', 1, '', '', 0, 0, 0);

PRAGMA user_version = 22;
