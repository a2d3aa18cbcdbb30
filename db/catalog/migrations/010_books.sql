-- Whatever has a schedule keeps how its runs have gone, as sources do.
ALTER TABLE saved_queries ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE saved_queries ADD COLUMN last_success_at INTEGER;
ALTER TABLE saved_queries ADD COLUMN found_stale_at INTEGER;
UPDATE saved_queries SET last_success_at = (SELECT max(ended_at) FROM saved_query_runs JOIN jobs ON jobs.id = job_id
    WHERE query_id = saved_queries.id AND status = 'success');

ALTER TABLE workflows ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE workflows ADD COLUMN last_success_at INTEGER;
ALTER TABLE workflows ADD COLUMN found_stale_at INTEGER;
UPDATE workflows SET last_success_at = (SELECT max(ended_at) FROM workflow_runs r JOIN jobs ON jobs.id = job_id
    WHERE pushed AND r.project_id = workflows.project_id AND workflow = workflows.name AND status = 'success');

ALTER TABLE backup_plan ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backup_plan ADD COLUMN last_success_at INTEGER;
ALTER TABLE backup_plan ADD COLUMN found_stale_at INTEGER;
UPDATE backup_plan SET last_success_at = (SELECT max(ended_at) FROM jobs WHERE kind = 'backup' AND status = 'success');

ALTER TABLE backup_plan ADD COLUMN name TEXT NOT NULL DEFAULT 'Backup';
ALTER TABLE saved_queries DROP COLUMN last_tick;

DROP TRIGGER alert_on_run;
ALTER TABLE alerts ALTER COLUMN source_id DROP NOT NULL;

CREATE INDEX audit_by_time ON audit (at);
