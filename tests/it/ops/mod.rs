//! The command line, the database's life, backups and faults.

mod backup;
mod commands;
mod database;
mod disk;
mod download;
mod embedded;
mod faults;
mod fixtures;
mod forget;
mod forget_figures;
mod forget_repo;
mod postgres;
mod releases;
mod replica;
mod restore;
mod stalls;
mod upgrade;
mod views;
