//! Checks the database server, or the data folder and the Postgres programs.

use std::path::Path;

use crate::cli::database::{Args, Location};
use crate::doctor::Findings;
use crate::store::embedded::inspect;
use crate::store::ops::inspect::inspect_server;

const DATABASE: &str = "Database";
const PROGRAMS: &str = "Postgres programs";

/// Gives the repositories that a server's database says are synced.
pub(super) async fn check(args: &Args, findings: &mut Findings) -> Vec<String> {
    let address = match findings.check(DATABASE, args.location()) {
        Some(Location::Server(address)) => address,
        Some(Location::Folder(folder)) => {
            check_folder(&folder, findings);
            return Vec::new();
        }
        None => return Vec::new(),
    };
    let Some(server) = findings.check(DATABASE, inspect_server(&address).await) else {
        return Vec::new();
    };
    let tables = match (server.has_tables, server.migrations_due) {
        (false, _) => "the next command will create the tables",
        (true, 0) => "the tables are current",
        (true, _) => "the next command will upgrade the tables",
    };
    findings.ok(DATABASE, format_args!("Postgres {} answers, and {tables}", server.version));
    findings.ok(PROGRAMS, "none are needed, since DATABASE_URL is set");
    server.sources
}

fn check_folder(folder: &Path, findings: &mut Findings) {
    let advice = "give another folder with --data-dir, or set DATABASE_URL";
    let found = inspect(folder).map_err(|error| anyhow::anyhow!("{error:#}; {advice}"));
    let Some(found) = findings.check(DATABASE, found) else { return };
    let folder = folder.display();
    match found.major {
        Some(major) => {
            findings.ok(DATABASE, format_args!("{folder} holds data of Postgres {major}"))
        }
        None => findings.ok(DATABASE, format_args!("the next command will create it in {folder}")),
    }
    match findings.check(PROGRAMS, found.programs) {
        Some(Some((at, major))) => {
            findings.ok(PROGRAMS, format_args!("Postgres {major} runs from {}", at.display()));
        }
        Some(None) => findings.warn(
            PROGRAMS,
            "none that run here were found, so the next command will download them. To avoid that, \
             install Postgres (apt install postgresql, brew install postgresql@18)",
        ),
        None => {}
    }
}
