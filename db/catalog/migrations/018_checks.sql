-- A check belongs to a table's name, so it also holds for a table that is made again.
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

-- What is wrong with a schedule's runs, so that something else going wrong alerts again.
ALTER TABLE schedules ADD COLUMN causes TEXT NOT NULL DEFAULT 'null';
ALTER TABLE schedules ADD COLUMN troubled_job_id INTEGER NOT NULL DEFAULT 0;
UPDATE schedules SET troubled_job_id = last_job_id WHERE failures > 0;
ALTER TABLE jobs ADD COLUMN causes TEXT NOT NULL DEFAULT 'null';
