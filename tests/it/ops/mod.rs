//! Commands, the embedded database, backups and faults.
