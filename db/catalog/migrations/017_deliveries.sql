-- What is known of each result that was sent out, so that none is sent twice.
CREATE TABLE deliveries (
    load_id TEXT PRIMARY KEY,
    state   TEXT NOT NULL,
    at      INTEGER NOT NULL
) STRICT;

CREATE INDEX deliveries_by_time ON deliveries (at);

-- What a named result URL says besides its address and secrets, which are an authentication.
CREATE TABLE result_options (
    authentication_id INTEGER PRIMARY KEY REFERENCES authentications ON DELETE CASCADE,
    options           TEXT NOT NULL
) STRICT;
