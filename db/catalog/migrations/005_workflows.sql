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
    cron        TEXT NOT NULL,
    timezone    TEXT NOT NULL,
    delay       INTEGER NOT NULL,
    paused      INTEGER NOT NULL,
    due_at      INTEGER,
    stale_after INTEGER NOT NULL,
    stale_at    INTEGER,
    UNIQUE (project_id, name)
) STRICT;

CREATE INDEX workflows_by_due_time ON workflows (due_at) WHERE due_at IS NOT NULL;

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
