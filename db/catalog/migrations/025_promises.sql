-- Promised marks a job whose client has been told that it will be done.
ALTER TABLE jobs ADD COLUMN promised INTEGER NOT NULL DEFAULT 0;
