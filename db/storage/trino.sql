-- The further tables of a file whose rows are in Trino.

CREATE TABLE _sluice_cluster (
    name TEXT NOT NULL, -- of the warehouse
    tag  TEXT NOT NULL  -- sets this database's staged files apart
);

-- At most one row: the change that is being published.
CREATE TABLE _sluice_pending (
    table_id INTEGER NOT NULL,
    step     TEXT NOT NULL, -- JSON: the table's snapshot before it, and the statement's id
    entry    TEXT NOT NULL  -- JSON: the writes that add it to the ledger
);
