//! Tokens, keys and secret addresses, by the names of their environment variables.
//!
//! The environment comes first, and is never stored. What an admin enters in the browser is stored
//! encrypted, under a key that is kept outside the database.

mod endpoint;
mod variables;

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use anyhow::{Context, Result};
use sqlx::PgConnection;

pub(crate) use self::endpoint::Endpoint;
pub(crate) use self::variables::Variables;
use crate::base::environment::variable;
use crate::model::Forge;
use crate::store::access::Secret;
use crate::store::db::Db;
use crate::store::secrets;

const KEY: &str = "TURNAROUND_SECRET_KEY";

/// A name, with its new value or `None` to remove it.
pub(crate) type SecretChange = (String, Option<String>);

/// Clones see each other's changes. It has no `Debug`, so it cannot slip into a log.
#[derive(Clone, Default)]
pub struct Secrets {
    /// In place of the environment.
    given: Option<Arc<BTreeMap<String, String>>>,
    key_file: Option<PathBuf>,
    stored: Arc<RwLock<Stored>>,
}

#[derive(Clone, Default)]
struct Stored {
    values: BTreeMap<String, String>,
    /// How many this server's key does not open.
    unreadable: usize,
    /// It rises with each change.
    generation: u64,
}

impl Secrets {
    pub fn from_env() -> Self {
        Self::default()
    }

    /// These, whatever the environment holds.
    pub fn only<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let owned = pairs.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned()));
        Self { given: Some(Arc::new(owned.collect())), ..Self::default() }
    }

    /// The file is made when the first secret is stored.
    pub(crate) fn with_key_file(self, key_file: Option<PathBuf>) -> Self {
        Self { key_file, ..self }
    }

    pub(crate) fn get(&self, name: &str) -> Option<String> {
        self.in_environment(name).or_else(|| {
            let stored = self.stored();
            stored.values.get(name).filter(|_| self.may_use_stored(name, &stored)).cloned()
        })
    }

    pub(crate) fn in_environment(&self, name: &str) -> Option<String> {
        self.given.as_ref().map_or_else(|| variable(name), |given| given.get(name).cloned())
    }

    pub(crate) fn environment_has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.in_environment(name).is_some())
    }

    /// Whether the environment has settled where this forge is, by its address or by credentials.
    pub(crate) fn has_fixed_address(&self, forge: Forge) -> bool {
        let Variables { url, sync, sign_in, .. } = Variables::of(forge);
        [&[*url][..], sync, sign_in].iter().any(|names| self.environment_has_any(names))
    }

    /// Credentials from the two sources are never mixed, nor sent to the other source's address.
    fn may_use_stored(&self, name: &str, stored: &Stored) -> bool {
        let has_it = |forge: &&Forge| name.starts_with(Variables::of(**forge).prefix);
        let Some(&forge) = Forge::ALL.iter().find(has_it) else { return true };
        let Variables { url, sync, sign_in, .. } = Variables::of(forge);
        let endpoint = |url: Option<&String>| Endpoint::at(forge, url.map(String::as_str)).ok();
        let is_same =
            || endpoint(self.in_environment(url).as_ref()) == endpoint(stored.values.get(*url));
        let is_given = |group: &&[&str]| group.contains(&name) && self.environment_has_any(group);
        (!self.has_fixed_address(forge) || is_same()) && ![sync, &sign_in[..]].iter().any(is_given)
    }

    /// The forge through which people sign in. The environment's comes before a stored one.
    pub(crate) fn sign_in_forge(&self) -> Option<Forge> {
        let names = |forge: &&Forge| &Variables::of(**forge).sign_in;
        let given = Forge::ALL.iter().find(|forge| self.environment_has_any(names(forge)));
        given
            .or_else(|| Forge::ALL.iter().find(|forge| self.get(names(forge)[0]).is_some()))
            .copied()
    }

    /// The forges for which the environment has credentials for sign-in.
    pub(crate) fn given_sign_ins(&self) -> usize {
        Forge::ALL
            .iter()
            .filter(|forge| self.environment_has_any(&Variables::of(**forge).sign_in))
            .count()
    }

    pub(crate) fn generation(&self) -> u64 {
        self.stored().generation
    }

    pub(crate) fn unreadable(&self) -> usize {
        self.stored().unreadable
    }

    /// Without a key, nothing that is stored could be read.
    pub(crate) fn has_key(&self) -> Result<bool> {
        Ok(self.key()?.is_some())
    }

    /// A separate copy, to try changes out before they are stored.
    pub(crate) fn trying(&self, changes: &[SecretChange]) -> Self {
        let mut stored = self.stored().clone();
        for (name, value) in changes {
            match value {
                Some(value) => stored.values.insert(name.clone(), value.clone()),
                None => stored.values.remove(name),
            };
        }
        Self { stored: Arc::new(RwLock::new(stored)), ..self.clone() }
    }

    /// Reads what is stored now, which another server may have changed.
    pub(crate) async fn refresh(&self, db: &Db) -> Result<()> {
        let generation = self.generation();
        let rows = secrets::all(db).await?;
        let key = if rows.is_empty() { None } else { self.key()? };
        let open = |(name, sealed): &(String, Vec<u8>)| {
            let text = String::from_utf8(key.as_ref()?.open(sealed)?).ok()?;
            // The name is sealed too, so that a value cannot be moved to another one.
            Some((name.clone(), text.strip_prefix(&format!("{name}="))?.to_owned()))
        };
        let values = BTreeMap::from_iter(rows.iter().filter_map(open));
        let unreadable = rows.len() - values.len();
        let mut stored = self.stored.write().unwrap_or_else(PoisonError::into_inner);
        // A refresh that began earlier must not undo one that began later.
        if stored.generation == generation
            && (&stored.values, stored.unreadable) != (&values, unreadable)
        {
            if unreadable > 0 {
                tracing::warn!(
                    "this server's key does not open {unreadable} of the stored secrets: give it the key of the server that stored them, in {KEY}, or enter them again"
                );
            }
            *stored = Stored { values, unreadable, generation: generation + 1 };
        }
        Ok(())
    }

    /// Call [`Self::refresh`] once the transaction has been committed.
    pub(crate) async fn store(
        &self,
        conn: &mut PgConnection,
        changes: &[SecretChange],
    ) -> Result<()> {
        for (name, value) in changes {
            let sealed = value
                .as_ref()
                .map(|value| self.key_or_new()?.seal(format!("{name}={value}").into_bytes()));
            secrets::put(conn, name, sealed.transpose()?).await?;
        }
        Ok(())
    }

    pub(crate) async fn store_now(&self, db: &Db, changes: &[SecretChange]) -> Result<()> {
        let mut transaction = db.primary().begin().await?;
        self.store(&mut transaction, changes).await?;
        transaction.commit().await?;
        self.refresh(db).await
    }

    fn stored(&self) -> RwLockReadGuard<'_, Stored> {
        self.stored.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn key(&self) -> Result<Option<Secret>> {
        let (text, source) = match (self.in_environment(KEY), &self.key_file) {
            (Some(text), _) => (text, KEY.to_owned()),
            (None, None) => return Ok(None),
            (None, Some(path)) => match crate::base::text::read(path) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
                {
                    return Ok(None);
                }
                text => (
                    text.with_context(|| format!("cannot read {}", path.display()))?,
                    path.display().to_string(),
                ),
            },
        };
        let key = Secret::parse(&text.trim().to_lowercase());
        key.map(Some).with_context(|| {
            format!(
                "{source} must hold 64 hexadecimal digits, as `openssl rand -hex 32` makes them"
            )
        })
    }

    pub(crate) fn key_or_new(&self) -> Result<Secret> {
        if let Some(key) = self.key()? {
            return Ok(key);
        }
        let path = self
            .key_file
            .as_ref()
            .with_context(|| format!("there is no key to encrypt secrets with: set {KEY}"))?;
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        let write = || -> Result<()> {
            std::fs::create_dir_all(folder)?;
            // Only its owner may read a temporary file.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(file, "{}", Secret::new()?.reveal())?;
            file.as_file().sync_all()?;
            match file.persist_noclobber(path) {
                Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => {
                    Err(failed.error.into())
                }
                _ => Ok(()),
            }
        };
        write().with_context(|| {
            format!(
                "cannot keep a key in {}: choose another --key-file, or set {KEY}",
                path.display()
            )
        })?;
        self.key()?.context("the key file has gone")
    }
}

#[test]
fn credentials_go_only_to_the_github_that_they_were_given_for() {
    const API_URL: &str = "GITHUB_API_URL";
    let stored = [(API_URL, "https://git.test"), ("GITHUB_TOKEN", "stored")]
        .map(|(name, value)| (name.to_owned(), Some(value.to_owned())));
    let used = |environment: &[(&str, &str)]| {
        let secrets = Secrets::only(environment.iter().copied()).trying(&stored);
        [API_URL, "GITHUB_TOKEN"].map(|name| secrets.get(name).unwrap_or_default())
    };
    assert_eq!(used(&[]), ["https://git.test", "stored"]);
    assert_eq!(used(&[("GITHUB_TOKEN", "given")]), ["", "given"]);
    assert_eq!(used(&[("GITHUB_CLIENT_ID", "given")]), ["", ""]);
    assert_eq!(used(&[(API_URL, "https://other.test")]), ["https://other.test", ""]);
    assert_eq!(
        used(&[(API_URL, "https://git.test/api/v3")]),
        ["https://git.test/api/v3", "stored"]
    );
    assert_eq!(
        used(&[(API_URL, "https://git.test"), ("GH_TOKEN", "given")]),
        ["https://git.test", ""]
    );
}

#[test]
fn a_token_for_another_forge_goes_only_to_the_address_that_it_came_with() {
    let stored = [("GITEA_URL", "https://git.test"), ("GITEA_TOKEN", "stored")]
        .map(|(name, value)| (name.to_owned(), Some(value.to_owned())));
    let used = |environment: &[(&str, &str)]| {
        let secrets = Secrets::only(environment.iter().copied()).trying(&stored);
        ["GITEA_URL", "GITEA_TOKEN"].map(|name| secrets.get(name).unwrap_or_default())
    };
    assert_eq!(used(&[("GITHUB_TOKEN", "given")]), ["https://git.test", "stored"]);
    assert_eq!(used(&[("GITEA_TOKEN", "given")]), ["", "given"]);
    assert_eq!(used(&[("GITEA_URL", "https://git.test:3000")]), ["https://git.test:3000", ""]);
}
