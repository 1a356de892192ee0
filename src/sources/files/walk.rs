//! From the paths that a user names to the files in them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::output::Output;
use super::{Context, Fault, Sink, code_owners, limits, unpack};

/// How a file came to be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Named,
    /// In a folder or an archive, where a README is no surprise.
    Inside,
}

/// Paths to read: files, folders, or `-` for standard input.
#[derive(Debug, Clone)]
pub struct Inputs(pub Vec<PathBuf>);

impl Inputs {
    /// The bytes that [`Self::read`] will report, as far as they can be known.
    pub fn size(&self) -> u64 {
        self.0.iter().flat_map(|path| files_in(path)).flatten().map(|(_, size)| size).sum()
    }

    /// Reads everything, telling `progress` each number of bytes taken from the disk.
    pub fn read(&self, context: &Context, progress: &dyn Fn(u64), sink: &mut Sink<'_>) {
        let output = &mut Output::new(context, sink);
        for root in &self.0 {
            if root == Path::new("-") {
                let input = Reported(io::stdin().lock(), progress);
                unpack::read("standard input", input, Origin::Named, output);
                continue;
            }
            let mut is_empty = true;
            for file in files_in(root) {
                if output.is_stopped() {
                    return;
                }
                is_empty = false;
                let (path, fault) = match file {
                    Ok((path, size)) => match open(&path, size) {
                        Ok(file) => {
                            let origin = if path == *root { Origin::Named } else { Origin::Inside };
                            let name = path.display().to_string();
                            unpack::read(&name, Reported(file, progress), origin, output);
                            continue;
                        }
                        Err(fault) => (path, fault),
                    },
                    Err(error) => (error.path().unwrap_or(root).to_owned(), walk_fault(error)),
                };
                output.refuse(&path.display().to_string(), fault);
            }
            if is_empty {
                output.refuse(&root.display().to_string(), Fault::new("the folder has no files"));
            }
        }
        code_owners::finish(output);
    }
}

/// Files in name order, with their sizes. Only a path that was named may be a pipe.
fn files_in(root: &Path) -> impl Iterator<Item = walkdir::Result<(PathBuf, u64)>> {
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let is_wanted = move |entry: &DirEntry| {
        let inside = entry.path().strip_prefix(root).unwrap_or(entry.path());
        !is_clutter(inside) && !holds_a_pages_assets(entry.path())
    };
    walk.filter_entry(move |entry| entry.depth() == 0 || is_wanted(entry))
        .filter(|entry| {
            entry.as_ref().map_or(true, |entry| {
                entry.file_type().is_file() || entry.depth() == 0 && !entry.file_type().is_dir()
            })
        })
        .map(|entry| {
            let entry = entry?;
            let size = entry.metadata()?.len();
            Ok((entry.into_path(), size))
        })
}

/// Whether a path inside a folder or an archive is no history. Of `.github`, only CODEOWNERS counts.
pub(super) fn is_clutter(path: &Path) -> bool {
    let names = Vec::from_iter(path.iter().map(|name| name.to_string_lossy()));
    let names = Vec::from_iter(names.iter().map(AsRef::<str>::as_ref));
    let checked = match names.as_slice() {
        [above @ .., ".github"] | [above @ .., ".github", "CODEOWNERS"] => above,
        all => all,
    };
    checked.iter().any(|name| has_clutters_name(name)) || is_beside_a_backup(&names)
}

/// The clones, downloads and checkpoints that python-github-backup keeps beside its JSON.
fn is_beside_a_backup(names: &[&str]) -> bool {
    let is_download = |part: &[&str]| matches!(part, ["repositories", _, "repository" | "wiki"]);
    names.windows(3).any(is_download)
        || names.windows(2).any(|part| matches!(part, ["issues" | "pulls", "attachments"]))
        || names.last().is_some_and(|name| name.ends_with("last_update"))
}

/// What git, file managers and browsers leave beside the files that people save.
fn has_clutters_name(name: &str) -> bool {
    let is_hidden = name.starts_with('.') && !matches!(name, "." | "..");
    is_hidden
        || matches!(name, "__MACOSX" | "Thumbs.db" | "desktop.ini")
        || name.ends_with("_files") && name.contains("Pull Request")
}

/// A browser saves `page.html` with its pictures and scripts in `page_files`.
fn holds_a_pages_assets(folder: &Path) -> bool {
    let page = folder.to_str().and_then(|folder| folder.strip_suffix("_files"));
    page.is_some_and(|page| {
        ["html", "htm"].iter().any(|end| Path::new(&format!("{page}.{end}")).exists())
    })
}

fn open(path: &Path, size: u64) -> Result<File, Fault> {
    if size > limits::FILE_BYTES {
        let limit = limits::size(limits::FILE_BYTES);
        return Err(Fault::new(format!("over the limit of {limit} for one file")));
    }
    Ok(File::open(path)?)
}

fn walk_fault(error: walkdir::Error) -> Fault {
    let looped = || Fault::new("a link that leads back to its own folder");
    error.into_io_error().map_or_else(looped, Fault::from)
}

struct Reported<'a, R>(R, &'a dyn Fn(u64));

impl<R: Read> Read for Reported<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| (self.1)(count as u64))
    }
}
