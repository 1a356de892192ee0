//! What `doctor` learns of a database server, without changing anything there.

use anyhow::{Result, ensure};
use sqlx::Connection;

use crate::store::db::{Address, MIGRATOR, check_server, connect_once, parse_url};

pub(crate) struct Server {
    pub version: String,
    /// How many migrations the next command will run.
    pub migrations_due: usize,
    /// Whether Turnaround has used it before.
    pub has_tables: bool,
    /// The repositories that are synced into it.
    pub sources: Vec<String>,
}

pub(crate) async fn inspect_server(address: &Address) -> Result<Server> {
    let mut connection = connect_once(&parse_url(&address.url, "DATABASE_URL")?, None).await?;
    check_server(&mut connection).await?;
    let (version, user, may_create, has_tables): (String, String, bool, bool) = sqlx::query_as(
        "SELECT split_part(current_setting('server_version'), ' ', 1), quote_ident(current_user),
             coalesce(has_schema_privilege(current_schema(), 'CREATE'), false),
             to_regclass('sync_jobs') IS NOT NULL",
    )
    .fetch_one(&mut connection)
    .await?;
    ensure!(
        may_create,
        "the user may not create tables. As the database's owner, run GRANT ALL ON SCHEMA public \
         TO {user}"
    );
    let (applied, sources): (i64, Vec<String>) = match has_tables {
        false => Default::default(),
        true => {
            let sql = "SELECT (SELECT max(version) FROM _sqlx_migrations),
                           ARRAY(SELECT host || '/' || source FROM sync_jobs WHERE listed_by IS NULL ORDER BY 1)";
            sqlx::query_as(sql).fetch_one(&mut connection).await?
        }
    };
    connection.close().await?;
    let is_known = MIGRATOR.iter().any(|known| known.version >= applied);
    ensure!(is_known, "a newer Turnaround has upgraded it: upgrade this one too");
    if let Some(url) = &address.read_url {
        connect_once(&parse_url(url, "DATABASE_READ_URL")?, None).await?.close().await?;
    }
    let migrations_due = MIGRATOR.iter().filter(|known| known.version > applied).count();
    Ok(Server { version, migrations_due, has_tables, sources })
}
