-- It has one row. The tag tells this Sluice's backups from others in a shared folder.
CREATE TABLE backup_plan (
    id            INTEGER PRIMARY KEY CHECK (id = 1),
    tag           TEXT NOT NULL,
    folder        TEXT NOT NULL DEFAULT '',
    keep          INTEGER NOT NULL DEFAULT 7,
    saved_by      INTEGER NOT NULL DEFAULT 1 REFERENCES users,
    saved_locally INTEGER NOT NULL DEFAULT 0,

    cron          TEXT NOT NULL DEFAULT '',
    timezone      TEXT NOT NULL DEFAULT '',
    delay         INTEGER NOT NULL DEFAULT 0,
    paused        INTEGER NOT NULL DEFAULT 0,
    due_at        INTEGER,
    stale_after   INTEGER NOT NULL DEFAULT 0,
    stale_at      INTEGER
) STRICT;

INSERT INTO backup_plan (id, tag) VALUES (1, lower(hex(randomblob(3))));

-- Running totals, so that metrics never count the jobs.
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
