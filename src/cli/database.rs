//! Chooses between the embedded server and `DATABASE_URL`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::base::environment::Environment;
use crate::secrets::Secrets;
use crate::store::db::{Address, Db};
use crate::store::embedded::{self, Embedded};
use crate::store::ops::upgrade;

const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[group(id = "database")]
pub(super) struct Args {
    /// Where the embedded Postgres keeps its data. Without this, DATABASE_URL is used if it is set,
    /// and else a folder in your home
    #[arg(long, global = true, env = "TURNAROUND_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Where to keep the key that encrypts secrets entered in the browser [default: secret.key in the
    /// data folder, or with DATABASE_URL in your configuration folder]
    #[arg(long, global = true, env = "TURNAROUND_KEY_FILE", value_name = "FILE")]
    key_file: Option<PathBuf>,
}

/// A running server. An embedded one runs for at least as long as this lives.
pub(super) struct Database {
    pub address: Address,
    _embedded: Option<Embedded>,
}

pub(super) enum Location {
    Server(Address),
    Folder(PathBuf),
}

impl Args {
    pub(super) fn secrets(&self) -> Secrets {
        let home = if Environment::read().database_url.is_some() {
            dirs::config_dir()
        } else {
            dirs::data_dir()
        };
        let folder = self.data_dir.clone().or(home.map(|home| home.join("turnaround")));
        Secrets::from_env()
            .with_key_file(self.key_file.clone().or(folder.map(|folder| folder.join("secret.key"))))
    }

    pub(super) fn location(&self) -> Result<Location> {
        let environment = Environment::read();
        Ok(match (&self.data_dir, environment.database_url) {
            (Some(folder), url) => {
                if url.is_some() {
                    tracing::warn!("a data folder is given, so DATABASE_URL is ignored");
                }
                Location::Folder(folder.clone())
            }
            (None, Some(url)) => Location::Server(Address {
                read_url: environment.database_read_url,
                ..Address::new(&url)
            }),
            (None, None) => {
                let advice = "there is no home folder: give --data-dir or set DATABASE_URL";
                Location::Folder(dirs::data_dir().context(advice)?.join("turnaround"))
            }
        })
    }
}

impl Database {
    pub(super) async fn start(args: &Args) -> Result<Self> {
        let data_dir = match args.location()? {
            Location::Server(address) => return Ok(Self { address, _embedded: None }),
            Location::Folder(folder) => folder,
        };
        let embedded = Embedded::start(&data_dir, &std::env::current_exe()?).await?;
        let copier = Some(embedded.copier());
        let address = Address { copier, ..Address::new(&embedded.url("postgres")) };
        Ok(Self { address, _embedded: Some(embedded) })
    }

    /// Starts it only if it exists, and can be opened without being changed.
    pub(super) async fn start_unchanged(args: &Args) -> Result<Self> {
        if let Location::Folder(folder) = args.location()? {
            let exists = embedded::inspect(&folder)?.major.is_some();
            ensure!(exists, "nothing is stored in {}", folder.display());
        }
        let database = Self::start(args).await?;
        upgrade::ensure_none_is_due(&database.address).await?;
        Ok(database)
    }

    /// Says goodbye on each connection first, which keeps the server's log free of complaints.
    pub(super) async fn close(self, db: &Db) {
        let _ = tokio::time::timeout(CLOSE_TIMEOUT, db.close()).await;
    }
}
