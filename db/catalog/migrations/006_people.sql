-- The one-time link with which a user chooses a password.
CREATE TABLE invitations (
    user_id    INTEGER PRIMARY KEY REFERENCES users,
    hash       BLOB NOT NULL UNIQUE,
    sender_id  INTEGER NOT NULL REFERENCES users,
    expires_at INTEGER NOT NULL
) STRICT;

-- A restriction is on a name, and outlives the database: its jobs, results and
-- sources do too, and a source would make it again.
CREATE TABLE restrictions (
    database TEXT PRIMARY KEY,
    members  TEXT NOT NULL
) STRICT;

CREATE TABLE audit (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    at      INTEGER NOT NULL,
    who     TEXT NOT NULL,
    via     TEXT NOT NULL,
    client  TEXT NOT NULL,
    kind    TEXT NOT NULL,
    action  TEXT NOT NULL,
    target  TEXT NOT NULL,
    outcome TEXT NOT NULL
) STRICT;

CREATE INDEX audit_by_kind ON audit (kind);
