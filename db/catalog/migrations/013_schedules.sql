-- Everything that can run by itself has one row here, even while it has no cron line.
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
    UNIQUE (subject, subject_id)
) STRICT;

CREATE INDEX schedules_by_due_time ON schedules (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX schedules_not_found_stale ON schedules (stale_at) WHERE stale_at IS NOT NULL AND found_stale_at IS NULL;

INSERT INTO schedules (subject, subject_id, cron, timezone, delay, paused, due_at, stale_after, stale_at, found_stale_at, last_success_at, failures)
SELECT 'source', id, cron, timezone, delay, paused, due_at, stale_after, stale_at, found_stale_at, last_success_at, failures FROM sources
UNION ALL
SELECT 'query', id, cron, timezone, delay, paused, due_at, stale_after, stale_at, found_stale_at, last_success_at, failures FROM saved_queries
UNION ALL
SELECT 'workflow', id, cron, timezone, delay, paused, due_at, stale_after, stale_at, found_stale_at, last_success_at, failures FROM workflows
UNION ALL
SELECT 'backup', id, cron, timezone, delay, paused, due_at, stale_after, stale_at, found_stale_at, last_success_at, failures FROM backup_plan;

-- A job that is a run of something names its schedule.
ALTER TABLE jobs ADD COLUMN schedule_id INTEGER NOT NULL DEFAULT 0;

UPDATE jobs SET schedule_id = s.schedule_id FROM schedules s
WHERE subject = 'source' AND subject_id = jobs.source_id;

UPDATE jobs SET schedule_id = s.schedule_id FROM saved_query_runs r, schedules s
WHERE r.job_id = jobs.id AND subject = 'query' AND subject_id = r.query_id;

UPDATE jobs SET schedule_id = s.schedule_id FROM workflow_runs r, workflows w, schedules s
WHERE r.job_id = jobs.id AND r.pushed AND w.project_id = r.project_id AND w.name = r.workflow AND subject = 'workflow' AND subject_id = w.id;

UPDATE jobs SET schedule_id = s.schedule_id FROM schedules s
WHERE subject = 'backup' AND jobs.kind = 'backup';

CREATE INDEX jobs_by_schedule ON jobs (schedule_id);

UPDATE schedules SET last_job_id = coalesce((SELECT max(id) FROM jobs WHERE jobs.schedule_id = schedules.schedule_id), 0);

DROP TRIGGER alert_on_stale;
ALTER TABLE alerts ADD COLUMN schedule_id INTEGER REFERENCES schedules ON DELETE CASCADE;
UPDATE alerts SET schedule_id = coalesce(
    (SELECT schedule_id FROM schedules WHERE subject = 'source' AND subject_id = alerts.source_id),
    (SELECT nullif(schedule_id, 0) FROM jobs WHERE jobs.id = alerts.job_id));
DELETE FROM alerts WHERE schedule_id IS NULL;
ALTER TABLE alerts DROP COLUMN source_id;

CREATE TRIGGER alert_on_stale AFTER UPDATE OF found_stale_at ON schedules WHEN new.found_stale_at IS NOT NULL BEGIN
    INSERT INTO alerts (channel, event, schedule_id, job_id, raised_at, last_success_at)
    SELECT type, 'stale', new.schedule_id, new.last_job_id, new.found_stale_at, new.last_success_at FROM alert_channels;
END;

-- A schedule goes with its subject.
CREATE TRIGGER unschedule_source AFTER DELETE ON sources BEGIN
    DELETE FROM schedules WHERE subject = 'source' AND subject_id = old.id;
END;

CREATE TRIGGER unschedule_query AFTER DELETE ON saved_queries BEGIN
    DELETE FROM schedules WHERE subject = 'query' AND subject_id = old.id;
END;

CREATE TRIGGER unschedule_workflow AFTER DELETE ON workflows BEGIN
    DELETE FROM schedules WHERE subject = 'workflow' AND subject_id = old.id;
END;

DROP TABLE saved_query_runs;
DROP INDEX sources_by_due_time;
DROP INDEX sources_by_stale_time;
DROP INDEX sources_not_found_stale;
DROP INDEX saved_queries_by_due_time;
DROP INDEX workflows_by_due_time;

ALTER TABLE sources DROP COLUMN cron;
ALTER TABLE sources DROP COLUMN timezone;
ALTER TABLE sources DROP COLUMN delay;
ALTER TABLE sources DROP COLUMN paused;
ALTER TABLE sources DROP COLUMN due_at;
ALTER TABLE sources DROP COLUMN stale_after;
ALTER TABLE sources DROP COLUMN stale_at;
ALTER TABLE sources DROP COLUMN found_stale_at;
ALTER TABLE sources DROP COLUMN last_success_at;
ALTER TABLE sources DROP COLUMN failures;
ALTER TABLE sources DROP COLUMN last_job_id;

ALTER TABLE saved_queries DROP COLUMN cron;
ALTER TABLE saved_queries DROP COLUMN timezone;
ALTER TABLE saved_queries DROP COLUMN delay;
ALTER TABLE saved_queries DROP COLUMN paused;
ALTER TABLE saved_queries DROP COLUMN due_at;
ALTER TABLE saved_queries DROP COLUMN stale_after;
ALTER TABLE saved_queries DROP COLUMN stale_at;
ALTER TABLE saved_queries DROP COLUMN found_stale_at;
ALTER TABLE saved_queries DROP COLUMN last_success_at;
ALTER TABLE saved_queries DROP COLUMN failures;
ALTER TABLE saved_queries DROP COLUMN last_job_id;

ALTER TABLE workflows DROP COLUMN cron;
ALTER TABLE workflows DROP COLUMN timezone;
ALTER TABLE workflows DROP COLUMN delay;
ALTER TABLE workflows DROP COLUMN paused;
ALTER TABLE workflows DROP COLUMN due_at;
ALTER TABLE workflows DROP COLUMN stale_after;
ALTER TABLE workflows DROP COLUMN stale_at;
ALTER TABLE workflows DROP COLUMN found_stale_at;
ALTER TABLE workflows DROP COLUMN last_success_at;
ALTER TABLE workflows DROP COLUMN failures;

ALTER TABLE backup_plan DROP COLUMN cron;
ALTER TABLE backup_plan DROP COLUMN timezone;
ALTER TABLE backup_plan DROP COLUMN delay;
ALTER TABLE backup_plan DROP COLUMN paused;
ALTER TABLE backup_plan DROP COLUMN due_at;
ALTER TABLE backup_plan DROP COLUMN stale_after;
ALTER TABLE backup_plan DROP COLUMN stale_at;
ALTER TABLE backup_plan DROP COLUMN found_stale_at;
ALTER TABLE backup_plan DROP COLUMN last_success_at;
ALTER TABLE backup_plan DROP COLUMN failures;
ALTER TABLE backup_plan DROP COLUMN name;
