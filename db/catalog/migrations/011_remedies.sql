-- A job's error and the lines of its log keep their remedies as data.
ALTER TABLE jobs RENAME COLUMN remedy TO problems;
UPDATE jobs SET problems = json_array(json_object('text', error, 'remedies', json_array(json_object(
    'label', problems ->> 'label',
    'settings', json_array(json_object('key', problems ->> 'key', 'value', problems ->> 'value')),
    'once', json(iif(problems ->> 'once', 'true', 'false'))))))
    WHERE problems <> 'null';
UPDATE jobs SET problems = json_array(json_object('text', error)) WHERE problems = 'null' AND error <> '';

ALTER TABLE job_logs ADD COLUMN remedies TEXT NOT NULL DEFAULT 'null';
