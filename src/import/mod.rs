//! Loads files: one thread reads and decodes while the previous batch is written.

pub(crate) mod clone;
pub(crate) mod demo;
mod gaps;
mod summary;

use std::fs::File;
use std::io::BufReader;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::sync::mpsc;

pub(crate) use summary::{Summary, TAKE_SETTINGS};

use crate::backup::Choices;
use crate::model::Record;
use crate::sources::files::{self, Context, Fault, Found, Inputs, Refusal};
use crate::store::db::{self, Db};
use crate::store::items;
use crate::store::ops::forgotten_repos;
use crate::{backup, ingest};

/// The size of one transaction, by [`files::weight`].
const BATCH_WEIGHT: usize = 12_000;
/// Tables that grow without fresh statistics get slow plans.
const ITEMS_BEFORE_STATISTICS: u64 = 1_000;

/// Loads files, folders and archives. A file that cannot be read is listed in the summary and
/// the others still load; an error means that the database failed.
///
/// Forgotten repositories stay out, as they must when a server loads its sources at each start.
pub async fn import(db: &Db, paths: &[PathBuf], repo: Option<&str>) -> Result<Summary> {
    load(db, paths, repo, None).await
}

/// What someone who asks for an import has chosen.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    /// Takes an export's settings even where the database has its own.
    pub takes_settings: bool,
}

/// Loads files that someone has just named, which brings back any forgotten repository in them.
/// An export holds every repository, so it brings back only `repo`.
pub(crate) async fn import_on_request(
    db: &Db,
    paths: &[PathBuf],
    repo: Option<&str>,
    request: Request,
) -> Result<Summary> {
    load(db, paths, repo, Some(request)).await
}

async fn load(
    db: &Db,
    paths: &[PathBuf],
    repo: Option<&str>,
    request: Option<Request>,
) -> Result<Summary> {
    let parse = |text| {
        files::parse_repo(text).with_context(|| format!("--repo must be OWNER/REPO, not `{text}`"))
    };
    let context = Context {
        repo: repo.map(parse).transpose()?,
        patterns: ingest::settings(db).await?.approval_patterns(),
    };
    let choices = request.map_or_else(Choices::default, |request| Choices {
        takes_settings: request.takes_settings,
        admits: context.repo.as_ref().map(|repo| repo.name.clone()),
    });
    let bar = progress_bar()?;
    let (sender, mut receiver) = mpsc::channel(1);
    let (inputs, reader_bar) = (Inputs(paths.to_vec()), bar.downgrade());
    // Not a task: a runtime waits for those, and this one may be stuck on a pipe.
    let reader = std::thread::spawn(move || {
        let size = inputs.size();
        reader_bar.upgrade().inspect(|bar| bar.set_length(size));
        let progress = |bytes| drop(reader_bar.upgrade().inspect(|bar| bar.inc(bytes)));
        read_in_batches(&inputs, &context, &progress, &sender);
    });

    let mut summary = Summary::default();
    let mut analysed_at = 0;
    while let Some(found) = receiver.recv().await {
        match found {
            Found::Records(mut batch) => {
                let named = ingest::repos::named_by(&batch);
                for repo in forgotten_repos::among(db.primary(), &named).await? {
                    if request.is_some() {
                        forgotten_repos::admit_repo(&mut *db.primary().acquire().await?, &repo)
                            .await?;
                        summary.brought_back.insert(repo.name);
                    } else {
                        batch.retain(|record| record.repo != repo);
                        summary.left_out.insert(repo.name);
                    }
                }
                summary.gaps.see(&batch);
                summary.tally += ingest::write(db, batch).await?;
            }
            Found::Refused(refusal) => summary.refused.push(refusal),
            Found::Note(note) => summary.note(note),
            Found::Export { name, text } => {
                restore(db, name, text, choices.clone(), &mut summary).await?
            }
        }
        bar.set_message(format!("{} pull requests", summary.pulls()));
        if summary.tally.new >= ITEMS_BEFORE_STATISTICS.max(analysed_at * 4) {
            analysed_at = summary.tally.new;
            items::analyze_roughly(&mut *db.primary().acquire().await?).await?;
        }
    }
    anyhow::ensure!(reader.join().is_ok(), "reading stopped early; what was loaded is kept");
    if summary.tally.new > 0 {
        ingest::refresh_statistics(db).await?;
    }
    Ok(summary)
}

/// Hidden unless standard error is a terminal.
fn progress_bar() -> Result<ProgressBar> {
    let template = "Importing {wide_bar} {percent:>3}%  {msg}, {eta} left";
    let style = ProgressStyle::with_template(template)?;
    let bar = ProgressBar::no_length().with_style(style).with_message("0 pull requests");
    Ok(bar.with_finish(ProgressFinish::AndClear))
}

fn read_in_batches(
    inputs: &Inputs,
    context: &Context,
    progress: &dyn Fn(u64),
    sender: &mpsc::Sender<Found>,
) {
    let send = |found| match sender.blocking_send(found) {
        Ok(()) => ControlFlow::Continue(()),
        Err(_) => ControlFlow::Break(()),
    };
    let (mut batch, mut weight): (Vec<Record>, usize) = (Vec::new(), 0);
    inputs.read(context, progress, &mut |found| {
        let Found::Records(records) = found else { return send(found) };
        for record in records {
            weight += files::weight(&record);
            batch.push(record);
            if weight >= BATCH_WEIGHT {
                weight = 0;
                send(Found::Records(std::mem::take(&mut batch)))?;
            }
        }
        ControlFlow::Continue(())
    });
    if !batch.is_empty() {
        let _ = send(Found::Records(batch));
    }
}

async fn restore(
    db: &Db,
    file: String,
    text: File,
    choices: Choices,
    summary: &mut Summary,
) -> Result<()> {
    match backup::restore(db, BufReader::new(text), choices).await {
        Ok(restored) => {
            summary.tally += restored.tally;
            summary.left_out.extend(restored.left_out);
            summary.settings.push(restored.settings);
        }
        Err(error) if db::is_unavailable(&error) => return Err(error),
        Err(error) => {
            let fault = Fault { cause: format!("{error:#}"), position: None };
            summary.refused.push(Refusal { file, fault });
        }
    }
    Ok(())
}
