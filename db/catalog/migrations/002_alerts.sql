CREATE TABLE alert_channels (
    type         TEXT PRIMARY KEY,
    options      TEXT NOT NULL,
    secrets      BLOB,
    last_error   TEXT NOT NULL DEFAULT '',
    last_sent_at INTEGER,
    failures     INTEGER NOT NULL DEFAULT 0,
    retry_at     INTEGER
) STRICT;

-- The alerts that are still to be sent, one row for each channel.
CREATE TABLE alerts (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    channel         TEXT NOT NULL REFERENCES alert_channels ON DELETE CASCADE,
    event           TEXT NOT NULL,
    source_id       INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    job_id          INTEGER NOT NULL,
    raised_at       INTEGER NOT NULL,
    last_success_at INTEGER
) STRICT;

CREATE INDEX alerts_by_channel ON alerts (channel);

CREATE INDEX sources_not_found_stale ON sources (stale_at) WHERE stale_at IS NOT NULL AND found_stale_at IS NULL;

-- An alert commits with the change that it tells of, so none is lost or doubled,
-- whichever process ran the job.
CREATE TRIGGER alert_on_run AFTER UPDATE OF failures ON sources BEGIN
    INSERT INTO alerts (channel, event, source_id, job_id, raised_at, last_success_at)
    SELECT alert_channels.type, events.name, new.id, jobs.id, jobs.ended_at, old.last_success_at
    FROM jobs, alert_channels, (SELECT 'failed' AS name UNION ALL SELECT 'recovered' UNION ALL SELECT 'shrank') AS events
    WHERE jobs.id = new.last_job_id AND CASE events.name
        WHEN 'failed' THEN old.failures = 0 AND new.failures > 0
        WHEN 'recovered' THEN new.failures = 0 AND (old.failures > 0 OR old.found_stale_at IS NOT NULL)
        WHEN 'shrank' THEN new.failures = 0 AND jobs.report ->> 'shrank'
    END;
    UPDATE sources SET found_stale_at = NULL WHERE id = new.id AND new.failures = 0 AND found_stale_at IS NOT NULL;
END;

CREATE TRIGGER alert_on_stale AFTER UPDATE OF found_stale_at ON sources WHEN new.found_stale_at IS NOT NULL BEGIN
    INSERT INTO alerts (channel, event, source_id, job_id, raised_at, last_success_at)
    SELECT type, 'stale', new.id, new.last_job_id, new.found_stale_at, new.last_success_at FROM alert_channels;
END;
