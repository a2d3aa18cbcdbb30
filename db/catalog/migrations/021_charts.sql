-- How a saved query's result is drawn, and whether its database's page shows it.
CREATE TABLE charts (
    query_id INTEGER PRIMARY KEY REFERENCES saved_queries ON DELETE CASCADE,
    kind     TEXT NOT NULL,
    pinned   INTEGER NOT NULL
) STRICT;
