-- A saved query that runs when its tables change has them here, with the state in which it last found each.
ALTER TABLE saved_queries ADD COLUMN follows TEXT NOT NULL DEFAULT 'null';

-- A derived table is defined in its database's file. Its row here gives it a schedule, and so a history and a health.
CREATE TABLE derived_tables (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    database   TEXT NOT NULL,
    table_name TEXT NOT NULL
) STRICT;

CREATE TRIGGER unschedule_derived AFTER DELETE ON derived_tables BEGIN
    DELETE FROM schedules WHERE subject = 'derived' AND subject_id = old.id;
END;
