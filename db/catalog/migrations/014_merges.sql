-- A key that repeats within a file now stops a merge. Saved sources go on keeping its last row.
UPDATE sources SET config = json_set(config, '$.out.repeated_keys', 'last')
    WHERE config ->> '$.out.mode' = 'merge' AND type NOT IN ('batch', 'mysql', 'postgresql', 'shopify');

-- The rows that a merge overwrote are now among a job's counts.
UPDATE jobs SET counts = json_set(counts, '$.changed', report ->> '$.entry.Updated') WHERE report ->> '$.entry.Updated' > 0;
