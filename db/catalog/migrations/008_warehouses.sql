-- Trino clusters that databases can live in. A database's own file names its warehouse.
CREATE TABLE warehouses (
    id         INTEGER PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    options    TEXT NOT NULL, -- JSON, with a mask in place of each secret
    secrets    BLOB,
    tested_at  INTEGER,
    test_error TEXT NOT NULL
) STRICT;
