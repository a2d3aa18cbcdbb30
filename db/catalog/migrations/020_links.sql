-- The addresses at which saved queries' results are published. Only a hash of each token is kept.
CREATE TABLE links (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    query_id     INTEGER NOT NULL REFERENCES saved_queries ON DELETE CASCADE,
    user_id      INTEGER NOT NULL REFERENCES users,
    hash         BLOB NOT NULL UNIQUE,
    created_at   INTEGER NOT NULL,
    last_used_at INTEGER
) STRICT;
