-- This finds the runs that were started in a saved query's editor. Erasing a person can leave a spec that is not JSON.
CREATE INDEX jobs_by_saved_query ON jobs (CASE WHEN json_valid(spec) THEN spec ->> '$.saved_id' END) WHERE kind = 'query';
