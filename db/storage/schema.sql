-- Sluice's own tables in a database file. Times are Unix microseconds.

CREATE TABLE _sluice_database (created_at INTEGER NOT NULL);

CREATE TABLE _sluice_tables (
    id          INTEGER PRIMARY KEY,
    name        TEXT UNIQUE,  -- null once deleted
    description TEXT NOT NULL -- JSON
);

CREATE TABLE _sluice_ledger (
    id            INTEGER PRIMARY KEY,
    table_id      INTEGER NOT NULL,
    change        TEXT NOT NULL,
    at            INTEGER NOT NULL,
    load_id       TEXT UNIQUE,
    job_id        INTEGER NOT NULL,
    source        TEXT NOT NULL,
    mode          TEXT NOT NULL,
    detail        TEXT NOT NULL, -- JSON, as are counts, added, widened, cursor and undo
    counts        TEXT NOT NULL,
    updated       INTEGER NOT NULL,
    rows_before   INTEGER NOT NULL,
    rows_after    INTEGER NOT NULL,
    added         TEXT NOT NULL,
    widened       TEXT NOT NULL,
    cursor        TEXT,          -- null if the entry left the cursor standing
    remember_from INTEGER NOT NULL,
    kept          TEXT,          -- what the table _sluice_kept_<id> holds: 'table' or 'rows'
    kept_bytes    INTEGER NOT NULL,
    undo          TEXT,          -- null once the entry is final
    undone        INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX _sluice_ledger_table ON _sluice_ledger (table_id);
CREATE INDEX _sluice_ledger_cursor ON _sluice_ledger (table_id, source) WHERE cursor IS NOT NULL;
CREATE INDEX _sluice_ledger_reset ON _sluice_ledger (table_id, source) WHERE change = 'cursor';
CREATE INDEX _sluice_ledger_kept ON _sluice_ledger (table_id, kept) WHERE kept IS NOT NULL;
CREATE INDEX _sluice_ledger_undo ON _sluice_ledger (at) WHERE undo IS NOT NULL;

CREATE TABLE _sluice_files (
    table_id  INTEGER NOT NULL,
    entry_id  INTEGER NOT NULL,
    name      TEXT NOT NULL,
    size      INTEGER NOT NULL,
    hash      BLOB NOT NULL,
    version   TEXT NOT NULL,
    set_aside INTEGER NOT NULL
);
CREATE INDEX _sluice_files_table ON _sluice_files (table_id, entry_id);

CREATE TABLE _sluice_seen (
    table_id   INTEGER NOT NULL,
    source     TEXT NOT NULL,
    entry_id   INTEGER NOT NULL,
    newest     INTEGER NOT NULL,
    identities BLOB NOT NULL -- 16 bytes each
);
CREATE INDEX _sluice_seen_source ON _sluice_seen (table_id, source, newest);
