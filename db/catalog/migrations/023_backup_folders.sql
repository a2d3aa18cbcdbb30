-- The folders that backups went to before the present one, which may still have some.
ALTER TABLE backup_plan ADD COLUMN earlier_folders TEXT NOT NULL DEFAULT '[]';
