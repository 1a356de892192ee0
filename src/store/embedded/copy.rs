//! The copy of a data folder that is kept from before an upgrade, for the earlier release to open.

use std::fs;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::SUPERUSER;
use super::folder::{Folder, PORT};
use crate::store::ops::upgrade::Formats;

const COPY: &str = "before-upgrade";
const DRAFT: &str = "before-upgrade.partial";
/// In the copy: its own formats, and those that the original was being upgraded to.
const LABEL: &str = "upgrade.json";
const KEY: &str = "secret.key";

#[derive(Clone)]
pub struct Copier {
    pub(super) folder: Folder,
    pub(super) binaries: PathBuf,
}

impl Copier {
    /// Copies the running database, which has the formats `found`, in place of any earlier copy.
    pub(crate) async fn keep_copy(&self, found: Formats) -> Result<PathBuf> {
        let (copier, path) = (self.clone(), self.folder.path().join(COPY));
        // An upgrade that stopped half way must not replace the copy from before it began.
        let label = fs::read(path.join(LABEL)).unwrap_or_default();
        let is_resumed = serde_json::from_slice::<(Formats, Formats)>(&label)
            .is_ok_and(|(from, to)| from != found && to == Formats::of_this_release());
        if !is_resumed {
            tokio::task::spawn_blocking(move || copier.copy(found)).await?.with_context(|| {
                format!(
                    "the database was not upgraded, since no copy can be kept in {}",
                    path.display()
                )
            })?;
        }
        Ok(path)
    }

    fn copy(&self, found: Formats) -> Result<()> {
        let (original, draft) = (self.folder.path(), self.folder.path().join(DRAFT));
        remove(&draft)?;
        if let Err(error) = self.fill(&Folder::create(&draft)?, found) {
            // The disk may be full.
            remove(&draft)?;
            return Err(error);
        }
        remove(&original.join(COPY))?;
        fs::rename(draft, original.join(COPY))?;
        Ok(fs::File::open(original)?.sync_all()?)
    }

    fn fill(&self, draft: &Folder, found: Formats) -> Result<()> {
        // A folder on `PATH` may hold links to only some of the programs.
        let program =
            self.binaries.join("postgres").canonicalize()?.with_file_name("pg_basebackup");
        let mut command = Command::new(&program);
        // `PG*` variables would redirect it.
        let needed = ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"];
        command.env_clear();
        command.envs(needed.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        let output = command
            .args(["--checkpoint=fast", "--no-manifest", "--no-password", "--username", SUPERUSER])
            .args(["--port", &PORT.to_string(), "--host"])
            .arg(self.folder.socket_dir())
            .arg("--pgdata")
            .arg(draft.cluster())
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot run {}", program.display()))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}", complaint.trim().replace('\n', " "));

        let key = self.folder.path().join(KEY);
        if key.is_file() {
            fs::copy(key, draft.path().join(KEY))?;
        }
        let label = serde_json::to_vec(&(found, Formats::of_this_release()))?;
        fs::write(draft.path().join(LABEL), label)?;
        // One run under sudo must not lock the folder's owner out.
        if nix::unistd::geteuid().is_root() {
            let owner = fs::metadata(self.folder.path())?;
            for entry in walkdir::WalkDir::new(draft.path()).contents_first(true) {
                lchown(entry?.path(), Some(owner.uid()), Some(owner.gid()))?;
            }
        }
        Ok(())
    }

    /// The copy, if there is one.
    pub(crate) fn kept(&self) -> Option<PathBuf> {
        Some(self.folder.path().join(COPY)).filter(|path| path.exists())
    }

    pub(crate) fn remove_copy(&self) -> Result<()> {
        [DRAFT, COPY].into_iter().try_for_each(|name| remove(&self.folder.path().join(name)))
    }
}

fn remove(data_dir: &Path) -> Result<()> {
    if !data_dir.exists() {
        return Ok(());
    }
    let lock = Folder::at(data_dir.to_owned()).server_lock()?;
    ensure!(lock.try_lock().is_ok(), "a running command is using {}", data_dir.display());
    fs::remove_dir_all(data_dir).with_context(|| format!("cannot remove {}", data_dir.display()))
}
