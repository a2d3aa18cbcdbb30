-- A view or a derived table that is yet to be made, replaced or dropped in its database's file.
CREATE TABLE declared_views (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    database         TEXT NOT NULL,
    table_name       TEXT NOT NULL,
    sql              TEXT NOT NULL,
    materialized     INTEGER NOT NULL,
    replaces         TEXT NOT NULL,
    tried            TEXT NOT NULL,
    declared_by      INTEGER NOT NULL REFERENCES users,
    declared_locally INTEGER NOT NULL,
    UNIQUE (database, table_name)
) STRICT;

CREATE TRIGGER unschedule_declared_view AFTER DELETE ON declared_views BEGIN
    DELETE FROM schedules WHERE subject = 'view' AND subject_id = old.id;
END;

-- Halted tells a schedule that a restore paused from one that a person did.
ALTER TABLE schedules ADD COLUMN halted INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER unhalt_schedule AFTER UPDATE OF paused ON schedules WHEN new.halted AND NOT new.paused BEGIN
    UPDATE schedules SET halted = false WHERE schedule_id = new.schedule_id;
END;
