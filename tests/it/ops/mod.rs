//! The command line, the database's life, backups and faults.

mod database;
