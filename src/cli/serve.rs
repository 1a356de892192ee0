//! `turnaround serve`

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::{Common, Database, Signals, say};
use crate::base::own_thread::on_own_thread;
use crate::doctor::settings::log_doubts;
use crate::import::{demo, import};
use crate::ingest::{self, ApplySettings};
use crate::secrets::Secrets;
use crate::settings::{SettingsFile, Source};
use crate::sources::forges::Forges;
use crate::store::db::Db;
use crate::sync::Live;
use crate::web::{self, access};
use crate::{messages, store};

/// How often to look for what other servers' admins have changed.
const POLL: Duration = Duration::from_secs(1);
/// How long requests and sync jobs get to finish. Docker sends SIGKILL after ten seconds.
const GRACE: Duration = Duration::from_secs(6);
/// A missing `data/pulls.json` has the shape of `OWNER/REPO`, but is not meant as one.
const FILE_ENDINGS: [&str; 8] = ["json", "jsonl", "ndjson", "gz", "tgz", "tar", "md", "txt"];

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file or folder to load, or OWNER/REPO, OWNER/* or a repository's web address to keep in sync
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Show a generated sample, which is kept apart from real data
    #[arg(long, conflicts_with = "sources")]
    demo: bool,
    #[command(flatten)]
    listen: Listen,
    #[command(flatten)]
    access: access::Args,
}

#[derive(clap::Args)]
pub(super) struct Listen {
    /// The server's address and port. Port 0 takes a free one
    #[arg(long, env = "TURNAROUND_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:7878")]
    listen: String,
}

impl Listen {
    /// `HOST:PORT`, where a bare port means loopback.
    pub(super) fn address(&self) -> String {
        match self.listen.parse::<u16>() {
            Ok(port) => format!("127.0.0.1:{port}"),
            Err(_) => self.listen.clone(),
        }
    }
}

/// Everything that must be in place before the first request is answered.
struct Ready {
    database: Database,
    db: Db,
    live: Live,
    app: web::App,
}

pub(super) async fn run(common: &Common, args: Args) -> Result<()> {
    let mut signals = Signals::listen()?;
    let listener = bind(&args.listen.address()).await?;
    let address = listener.local_addr()?;
    let secrets = common.database.secrets();
    let public_url = common.public_url.as_ref();
    let gate = access::Gate::new(&args.access, address, public_url, args.demo, secrets.clone())?;
    let watcher = common.config.watch();
    let Ready { database, db, live, app } = tokio::select! {
        ready = prepare(common, &args, &gate, &secrets) => ready?,
        () = signals.next() => return Ok(()),
    };

    let mut background = JoinSet::new();
    background.spawn(follow_admins(db.clone(), secrets.clone()));
    background.spawn(follow_sign_ins(db.clone(), gate.clone()));
    let (checked, snapshots) = (app.snapshots.clone(), app.snapshots.clone());
    background.spawn(on_own_thread(async move { log_doubts(&checked).await }));
    if !args.demo {
        background.spawn(on_own_thread(app.messenger().run()));
    }
    let (stop, stopped) = oneshot::channel::<()>();
    let listener = gate.watch(listener).tap_io(|io| drop(io.stream.set_nodelay(true)));
    let service =
        web::router(app, gate.clone()).into_make_service_with_connect_info::<SocketAddr>();
    let server =
        axum::serve(listener, service).with_graceful_shutdown(async { drop(stopped.await) });
    let server = tokio::spawn(server.into_future());
    gate.announce();
    say(format_args!("Serving on http://{address}"));

    tokio::select! {
        () = watcher.follow(async |file| match file.and_then(|file| check(common, &args, file, &secrets)) {
            Ok(file) => {
                let (db, snapshots) = (db.clone(), snapshots.clone());
                on_own_thread(async move {
                    apply(&db, &file).await?;
                    db.unless_silent(log_doubts(&snapshots)).await?;
                    Ok(None)
                })
                .await
            }
            Err(mistake) => {
                let mistake = format!("{mistake:#}");
                db.unless_silent(store::settings::set_refusal(&db, &mistake)).await??;
                Ok(Some(mistake))
            }
        }) => {}
        () = signals.next() => {}
    }
    tracing::info!("shutting down");
    drop(stop);
    background.abort_all();
    tokio::select! {
        _ = async { tokio::join!(server, live.stop()) } => {}
        () = tokio::time::sleep(GRACE) => tracing::warn!("some work did not finish in time"),
        () = signals.next() => {}
    }
    database.close(&db).await;
    Ok(())
}

async fn bind(address: &str) -> Result<TcpListener> {
    TcpListener::bind(address).await.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("{address} is already in use: choose another with --listen")
        }
        ErrorKind::InvalidInput => {
            anyhow!("--listen {address}: expected HOST:PORT, as in 127.0.0.1:7878")
        }
        _ => anyhow!("cannot listen on {address}: {error}"),
    })
}

async fn prepare(
    common: &Common,
    args: &Args,
    gate: &access::Gate,
    secrets: &Secrets,
) -> Result<Ready> {
    let (paths, repositories) = sort_sources(&args.sources, secrets)?;
    let file = common.config.load()?;
    // Without a key nothing stored can help, so a mistake need not wait for the database.
    if !secrets.has_key()? {
        gate.check_protection()?;
        file.clone().map(|file| check(common, args, file, secrets)).transpose()?;
    }
    let database = Database::start(&common.database).await?;
    let db = match args.demo {
        true => demo::open(&database.address, file.clone().unwrap_or_default()).await?,
        false => Db::open(&database.address).await?,
    };
    db.watch_connections();
    ingest::apply::drop_unused_addresses(&db).await?;
    secrets.refresh(&db).await?;
    gate.check_protection()?;
    // The sample keeps no settings of a file that is gone.
    match file.or_else(|| args.demo.then(SettingsFile::default)) {
        Some(file) => apply(&db, &check(common, args, file, secrets)?).await?,
        None => db.unless_silent(ingest::apply::apply_stored(&db)).await??,
    }
    if !paths.is_empty() {
        say(db.unless_silent(import(&db, &paths, None)).await??);
    }
    // This comes after the import, since an export may be a team's.
    gate.refresh(&db).await?;
    db.wait_for_replica().await;
    let options = web::Options { public_url: common.public_url.clone() };
    let app = web::App::with_secrets(db.clone(), options, secrets.clone());
    let app = app.with_sample(if args.demo {
        web::Sample::Itself
    } else {
        web::Sample::beside(database.address.clone())
    });
    let live = Live::start_with(db.clone(), repositories, app.forges.clone()).await?;
    Ok(Ready { database, db, live, app })
}

/// Gives the file as it is to be applied. The demo sends nothing, so it needs no secrets.
fn check(
    common: &Common,
    args: &Args,
    file: SettingsFile,
    secrets: &Secrets,
) -> Result<SettingsFile> {
    if args.demo {
        return Ok(demo::without_sources(file));
    }
    messages::check(&file.settings, secrets, common.public_url.is_some())
        .with_context(|| file.source.clone())?;
    Ok(file)
}

/// Picks up secrets that were stored through another server, and settings that it did not live to apply.
async fn follow_admins(db: Db, secrets: Secrets) {
    loop {
        tokio::time::sleep(POLL).await;
        let step =
            async { anyhow::Ok((secrets.refresh(&db).await?, ApplySettings::work(&db).await?)) };
        if let Err(error) = db.unless_silent(step).await.map_err(anyhow::Error::from).flatten() {
            tracing::debug!("cannot look for new settings: {error:#}");
        }
    }
}

/// Closes an open server once anyone signs in through another, or a team's export is restored.
async fn follow_sign_ins(db: Db, gate: Arc<access::Gate>) {
    loop {
        tokio::time::sleep(POLL).await;
        if let Err(error) = db.unless_silent(gate.refresh(&db)).await.flatten() {
            tracing::debug!("cannot look for sign-ins: {error:#}");
        }
    }
}

/// Splits sources into paths and repositories on a forge.
fn sort_sources(sources: &[PathBuf], secrets: &Secrets) -> Result<(Vec<PathBuf>, Vec<String>)> {
    let (mut paths, mut repositories) = (Vec::new(), Vec::new());
    for source in sources {
        let name = source.to_str().filter(|name| is_source(name, secrets) && !is_file_name(source));
        match (source.try_exists().with_context(|| source.display().to_string())?, name) {
            (true, _) => paths.push(source.clone()),
            (false, Some(name)) => repositories.push(name.to_owned()),
            (false, None) => bail!(
                "{}: there is no such file or folder, and it is not OWNER/REPO or a repository's web address",
                source.display()
            ),
        }
    }
    Ok((paths, repositories))
}

/// A longer path is a repository's if it starts with a host, or if a forge with such paths is set up.
fn is_source(text: &str, secrets: &Secrets) -> bool {
    let has_host = text.split('/').next().is_some_and(|first| first.contains(['.', ':']));
    let has_place =
        || text.matches('/').count() == 1 || Forges::new(secrets.clone()).place(text, None).is_ok();
    text.parse::<Source>().is_ok() && (has_host || has_place())
}

fn is_file_name(source: &Path) -> bool {
    let has_ending =
        source.extension().is_some_and(|ending| FILE_ENDINGS.iter().any(|e| ending == *e));
    has_ending && !source.to_string_lossy().contains("://")
}

async fn apply(db: &Db, file: &SettingsFile) -> Result<()> {
    db.unless_silent(ingest::apply_file(db, file)).await?
}
