-- A request to erase a person. Its secrets hold the key that its identifiers were hashed with.
CREATE TABLE erasures (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    token       TEXT NOT NULL UNIQUE,
    name        TEXT NOT NULL,
    secrets     BLOB,
    treatment   TEXT NOT NULL,
    places      TEXT NOT NULL,
    row_count   INTEGER NOT NULL,
    asked_by    TEXT NOT NULL,
    asked_at    INTEGER NOT NULL,
    finished_at INTEGER,
    lifted_at   INTEGER
) STRICT;

CREATE TABLE erased_identifiers (
    erasure_id  INTEGER NOT NULL REFERENCES erasures ON DELETE CASCADE,
    database    TEXT NOT NULL,
    table_name  TEXT NOT NULL,
    column_name TEXT NOT NULL,
    hash        BLOB NOT NULL,
    hint        INTEGER NOT NULL,
    length      INTEGER NOT NULL,
    telling     INTEGER NOT NULL,
    UNIQUE (erasure_id, database, table_name, column_name, hash)
) STRICT;

-- An identifier follows its table's rename. It also stays with the former name, which an older backup has.
CREATE TRIGGER keep_erased_name AFTER UPDATE ON erased_identifiers BEGIN
    INSERT OR IGNORE INTO erased_identifiers
    VALUES (old.erasure_id, old.database, old.table_name, old.column_name, old.hash, old.hint, old.length, old.telling);
END;

-- The stamp tells a load, with one small read, whether the list has changed.
CREATE TRIGGER stamp_added_identifier AFTER INSERT ON erased_identifiers BEGIN
    DELETE FROM settings WHERE name = 'erasure_stamp';
    INSERT INTO settings VALUES ('erasure_stamp', json_quote(hex(randomblob(8))));
END;

CREATE TRIGGER stamp_removed_identifier AFTER DELETE ON erased_identifiers BEGIN
    UPDATE settings SET value = json_quote(hex(randomblob(8))) WHERE name = 'erasure_stamp';
END;
