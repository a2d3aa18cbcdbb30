-- This finds the runs that were started in a saved query's editor. The guard keeps a spec that is not JSON from failing a write.
CREATE INDEX jobs_by_saved_query ON jobs (CASE WHEN json_valid(spec) THEN spec ->> '$.saved_id' END) WHERE kind = 'query';
