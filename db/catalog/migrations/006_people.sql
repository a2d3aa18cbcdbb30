ALTER TABLE users ADD COLUMN state TEXT NOT NULL DEFAULT 'active';
ALTER TABLE users ADD COLUMN subject TEXT;
ALTER TABLE users ADD COLUMN signed_in_at INTEGER;
ALTER TABLE api_keys ADD COLUMN import_only INTEGER NOT NULL DEFAULT 0;
ALTER TABLE authentications ADD COLUMN shared INTEGER NOT NULL DEFAULT 0;

CREATE UNIQUE INDEX users_by_subject ON users (subject);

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
