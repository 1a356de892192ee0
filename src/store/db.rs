//! Connections to the primary and, where there is one, a read replica.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgConnection, PgPool};

use super::embedded::Copier;
use super::ops::upgrade;
use super::silence::Silence;
use super::state::DatabaseIsNewer;

pub(super) static MIGRATOR: Migrator = sqlx::migrate!();

/// The oldest major version of Postgres that the SQL is written for.
pub(crate) const OLDEST_POSTGRES: u32 = 15;

/// The code of the error for a write to a read-only database.
pub(crate) const READ_ONLY: &str = "25006";

const POOL_SIZE: u32 = 16;
/// Short, so that a lost database is a prompt error and not a page that hangs.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(4);
const FIRST_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Compiling a report's query takes longer than running it, and a generic plan cannot know how
/// narrow a filter is. A query stops when its connection closes, which Windows cannot check. The
/// wait for a lock must outlast a large restore. `$1`, if not null, is the only schema in sight.
const SESSION_SETTINGS: &str = "
    SELECT set_config('jit', 'off', false),
           set_config('plan_cache_mode', 'force_custom_plan', false),
           set_config('lock_timeout', '30min', false),
           set_config('client_connection_check_interval',
               CASE WHEN version() ~* 'windows|visual c|mingw' THEN '0' ELSE '1s' END, false),
           set_config('client_min_messages', 'warning', false),
           set_config('search_path', coalesce($1, current_setting('search_path')), false)";

/// Where the data is. It has no `Debug`, because the URLs may hold passwords.
#[derive(Clone)]
pub struct Address {
    pub url: String,
    /// A streaming replica of `url`.
    pub read_url: Option<String>,
    /// An existing schema to use in place of the connection's default.
    pub schema: Option<&'static str>,
    /// Keeps a copy of an embedded database before it is upgraded.
    pub copier: Option<Copier>,
}

impl Address {
    pub fn new(url: &str) -> Self {
        Self { url: url.to_owned(), read_url: None, schema: None, copier: None }
    }
}

/// A migrated database. Clones share their pools.
#[derive(Clone)]
pub struct Db {
    primary: PgPool,
    replica: PgPool,
    silence: Silence,
}

impl Db {
    /// Connects to one server and migrates it.
    pub async fn connect(url: &str) -> Result<Self> {
        Self::open(&Address::new(url)).await
    }

    /// Connects to every server of `address` and migrates the primary.
    pub async fn open(address: &Address) -> Result<Self> {
        let options = parse_url(&address.url, "DATABASE_URL")?;
        let mut connection = connect_once(&options, address.schema).await?;
        check_server(&mut connection).await?;
        let migration = async {
            upgrade::prepare(&mut connection, address).await?;
            migrate(&mut connection, options.get_username()).await
        };
        let slow = "upgrading the database's tables, or waiting for another process that does";
        explaining_delay(slow, migration).await?;
        let silence = Silence::default();
        let primary = pool(options, address.schema, &silence);
        let replica = match &address.read_url {
            Some(url) => {
                let options = parse_url(url, "DATABASE_READ_URL")?;
                connect_once(&options, address.schema).await?.close().await?;
                pool(options, address.schema, &silence)
            }
            None => primary.clone(),
        };
        connection.close().await?;
        Ok(Self { primary, replica, silence })
    }

    /// From now until it is closed, lets [`Self::unless_silent`] notice silent connections.
    pub(crate) fn watch_connections(&self) {
        let has_replica =
            !Arc::ptr_eq(&self.primary.connect_options(), &self.replica.connect_options());
        for pool in [&self.primary].into_iter().chain(has_replica.then_some(&self.replica)) {
            let (silence, options, mut closed) =
                (self.silence.clone(), pool.connect_options(), pool.close_event());
            tokio::spawn(async move { closed.do_until(silence.watch(&options)).await });
        }
    }

    /// Abandons `work` if the connections that are open meanwhile stop answering.
    pub(crate) fn unless_silent<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> impl Future<Output = sqlx::Result<T>> {
        self.silence.interrupt(Box::pin(work))
    }

    /// A session that began while the database was read-only stays so after it no longer is.
    pub(crate) fn renew_connections(&self) {
        self.silence.doubt_all();
    }

    /// For writes, and for reads that must see the latest write.
    pub fn primary(&self) -> &PgPool {
        &self.primary
    }

    /// For reads that may lag. It is the primary when there is no replica.
    pub fn replica(&self) -> &PgPool {
        &self.replica
    }

    /// Gives the replica a few seconds to show what has been written so far, such as new tables.
    pub async fn wait_for_replica(&self) {
        let catch_up = async {
            let written: String = sqlx::query_scalar("SELECT pg_current_wal_flush_lsn()::text")
                .fetch_one(&self.primary)
                .await?;
            // On a primary, the replay position is null or stale.
            let is_behind = "SELECT pg_is_in_recovery() AND pg_last_wal_replay_lsn() < $1::pg_lsn";
            while sqlx::query_scalar(is_behind).bind(&written).fetch_one(&self.replica).await? {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            Ok::<_, sqlx::Error>(())
        };
        if !matches!(tokio::time::timeout(FIRST_CONNECT_TIMEOUT, catch_up).await, Ok(Ok(()))) {
            tracing::warn!("the replica is behind the primary, and answers will lag with it");
        }
    }

    /// Waits for connections in use to come back, then closes them all.
    pub async fn close(&self) {
        tokio::join!(self.primary.close(), self.replica.close());
    }
}

impl std::fmt::Debug for Db {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Db").field(&describe(&self.primary.connect_options())).finish()
    }
}

/// Whether `error` comes from a database that cannot be reached or cannot work just now, so that
/// the same request may succeed later.
pub(crate) fn is_unavailable(error: &anyhow::Error) -> bool {
    error.chain().filter_map(|cause| cause.downcast_ref()).any(|cause| match cause {
        sqlx::Error::Io(_)
        | sqlx::Error::Tls(_)
        | sqlx::Error::PoolTimedOut
        | sqlx::Error::PoolClosed => true,
        // Work that waits in the database is then left for a newer server.
        sqlx::Error::Configuration(cause) => cause.is::<DatabaseIsNewer>(),
        // Connection failures, exhausted resources, long locks, shutdowns, a replica's replay, and a
        // database that is read-only.
        sqlx::Error::Database(error) => error.code().is_some_and(|code| {
            ["08", "53", "55P03", "57P", "40001", READ_ONLY]
                .iter()
                .any(|class| code.starts_with(class))
        }),
        _ => false,
    })
}

pub(super) fn parse_url(url: &str, variable: &str) -> Result<PgConnectOptions> {
    // The parser's own message may quote the URL, password and all.
    let is_postgres = url.starts_with("postgres://") || url.starts_with("postgresql://");
    let options = PgConnectOptions::from_str(url).ok().filter(|_| is_postgres);
    let options = options.with_context(|| {
        format!(
            "{variable} is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE \
             (percent-encode special characters in the password)"
        )
    })?;
    let options = match options.get_application_name() {
        Some(_) => options,
        None => options.application_name("turnaround"),
    };
    // PgBouncer refuses this parameter, and since Postgres 12 floats are exact without it.
    Ok(options.extra_float_digits(None).disable_statement_logging())
}

/// One connection outside any pool. A pool would retry, and then report only that it timed out.
pub(super) async fn connect_once(
    options: &PgConnectOptions,
    schema: Option<&str>,
) -> Result<PgConnection> {
    let connect = async {
        let mut connection = options.connect().await?;
        configure(&mut connection, schema).await.map(|()| connection)
    };
    let cause = match tokio::time::timeout(FIRST_CONNECT_TIMEOUT, connect).await {
        Ok(Ok(connection)) => return Ok(connection),
        Ok(Err(sqlx::Error::Io(error))) => error.to_string(),
        Ok(Err(sqlx::Error::Database(error))) => error.message().to_owned(),
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("no answer in {} seconds", FIRST_CONNECT_TIMEOUT.as_secs()),
    };
    bail!("cannot reach the database at {}: {cause}", describe(options))
}

fn describe(options: &PgConnectOptions) -> String {
    match options.get_socket() {
        Some(folder) => folder.display().to_string(),
        None => format!("{}:{}", options.get_host(), options.get_port()),
    }
}

async fn configure(connection: &mut PgConnection, schema: Option<&str>) -> sqlx::Result<()> {
    sqlx::query(SESSION_SETTINGS).bind(schema).persistent(false).execute(connection).await?;
    Ok(())
}

fn pool(options: PgConnectOptions, schema: Option<&'static str>, silence: &Silence) -> PgPool {
    let silence = silence.clone();
    PgPoolOptions::new()
        .max_connections(POOL_SIZE)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .after_connect(move |connection, _| Box::pin(configure(connection, schema)))
        .test_before_acquire(false)
        .before_acquire(move |connection, about| {
            let silence = silence.clone();
            Box::pin(async move { Ok(silence.may_use(connection, about.age).await) })
        })
        .after_release(|connection, _| Box::pin(async { Ok(Silence::may_keep(connection).await) }))
        .connect_lazy_with(options)
}

pub(super) async fn check_server(connection: &mut PgConnection) -> Result<()> {
    let (major, encoding, is_replica): (i32, String, bool) = sqlx::query_as(
        "SELECT current_setting('server_version_num')::int / 10000,
                current_setting('server_encoding'), pg_is_in_recovery()",
    )
    .fetch_one(connection)
    .await?;
    if major.unsigned_abs() < OLDEST_POSTGRES {
        bail!("the database runs Postgres {major}, and {OLDEST_POSTGRES} or newer is needed");
    }
    if encoding != "UTF8" {
        bail!("the database's encoding is {encoding}: create it with ENCODING 'UTF8'");
    }
    if is_replica {
        bail!("DATABASE_URL names a replica: give it the primary, and DATABASE_READ_URL this one");
    }
    Ok(())
}

async fn migrate(connection: &mut PgConnection, user: &str) -> Result<()> {
    // `run` would make this future lose `Send`, through its `Acquire` bound.
    MIGRATOR.run_direct(None, connection, false).await.map_err(|error| match error {
        MigrateError::VersionMissing(_) | MigrateError::VersionMismatch(_) => {
            anyhow!("the database was set up by a newer Turnaround or another program: {error}")
        }
        MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _)
            if cause.as_database_error().and_then(|error| error.code()).as_deref()
                == Some("42501") =>
        {
            anyhow!(
                "cannot set up the database's tables: {cause}. As the database's owner, run \
                 GRANT ALL ON SCHEMA public TO \"{user}\""
            )
        }
        _ => anyhow!("cannot set up the database's tables: {error}"),
    })
}

/// Logs `reason` if `wait` lasts long enough for someone to wonder.
pub(crate) async fn explaining_delay<T>(reason: &str, wait: impl Future<Output = T>) -> T {
    let mut wait = std::pin::pin!(wait);
    if let Ok(done) = tokio::time::timeout(Duration::from_secs(2), &mut wait).await {
        return done;
    }
    tracing::info!("{reason}");
    wait.await
}
