//! SQL for backups and forgetting.
