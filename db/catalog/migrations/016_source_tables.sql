-- What a source of many tables remembers of each.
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

-- The job of one such table names the run that it is a part of.
ALTER TABLE jobs ADD COLUMN parent_id INTEGER NOT NULL DEFAULT 0;
CREATE INDEX jobs_by_parent ON jobs (parent_id) WHERE parent_id != 0;

INSERT INTO settings (name, value) VALUES ('hash_key', json_quote(hex(randomblob(32))));

-- With no mode, a source now merges if it has a key, and stops if it reads a snapshot. Those that are saved go on appending.
UPDATE sources SET config = json_set(config, '$.out.mode', 'append')
WHERE type IN ('batch', 'shopify', 'http', 'postgresql', 'mysql') AND config ->> '$.out.mode' IS NULL;
