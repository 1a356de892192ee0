//! Files that are dropped on the page. They go through the importer, as on the command line.

use std::path::{Path, PathBuf};
use std::time::Duration;

use axum::extract::Multipart;
use axum::extract::multipart::{MultipartError, MultipartRejection};
use axum::http::StatusCode;
use axum::response::Response;
use tokio::io::AsyncWriteExt;

use super::{Remark, Step, Visit};
use crate::base::errors::one_line;
use crate::base::own_thread::on_own_thread;
use crate::import::{Request, TAKE_SETTINGS, import_on_request};
use crate::store::repos;
use crate::web::Error;
use crate::web::fields::Fields;

pub(super) const UPLOAD: &str = "/setup/files";
pub(super) const UPLOAD_TIMEOUT: Duration = Duration::from_mins(30);
pub(super) const LARGEST_UPLOAD: usize = 256 << 20;

pub(super) async fn upload(
    visit: Visit,
    form: Result<Multipart, MultipartRejection>,
) -> Result<Response, Error> {
    let form = form.map_err(|refusal| Error::new(refusal.status(), refusal.body_text()))?;
    let folder = tempfile::tempdir().map_err(anyhow::Error::from)?;
    let Upload { paths, repo, takes_settings } = receive(form, folder.path()).await?;
    let mut typed = vec![("repo".to_owned(), repo.clone())];
    if paths.is_empty() {
        let remark = Remark::failure(Step::Files, "Choose at least one file", Fields::of(typed));
        return visit.answer(remark).await;
    }
    let db = visit.request.app.db.clone();
    // A task of its own, so that a closed tab does not stop it half way.
    let imported = tokio::spawn(on_own_thread(async move {
        let repo = Some(&*repo).filter(|repo| !repo.is_empty());
        let summary = import_on_request(&db, &paths, repo, Request { takes_settings }).await?;
        let without_folder = |text: String, path: &PathBuf| {
            text.replace(&format!("{}/", path.parent().unwrap_or(folder.path()).display()), "")
        };
        anyhow::Ok((paths.iter().fold(summary.to_string(), without_folder), summary))
    }));
    let (text, is_failure) = match imported.await.map_err(anyhow::Error::from)? {
        Ok((text, summary)) => {
            // The form shows these two as a warning in place of a success, and as a box to tick.
            let marks = [
                ("is_partial", summary.is_partial()),
                ("offers_settings", summary.offers_settings()),
            ];
            typed.extend(
                marks
                    .into_iter()
                    .filter(|mark| mark.1)
                    .map(|(name, _)| (name.into(), "true".into())),
            );
            (text, !summary.refused.is_empty())
        }
        Err(error) => (one_line(&error), true),
    };
    let text = text
        .replace(TAKE_SETTINGS, "tick the box below and load the export again")
        .replace("--repo", "the repository's name")
        + &only_for_admins(&visit).await?.unwrap_or_default();
    visit.answer(Remark { step: Step::Files, text, is_failure, typed: Fields::of(typed) }).await
}

/// Says which repositories the team will not see, and how to show them.
async fn only_for_admins(visit: &Visit) -> Result<Option<String>, Error> {
    let Some(sign_in) = visit.gate.sign_in() else { return Ok(None) };
    let all = repos::all(&mut *visit.request.app.db.primary().acquire().await?).await?;
    let hidden = all.into_iter().filter(|repo| sign_in.shows_only_admins(repo));
    let names = Vec::from_iter(hidden.map(|repo| repo.name)).join(", ");
    Ok((!names.is_empty()).then(|| {
        format!(
            "\nOnly admins see {names}, because GitHub cannot say who may read what is known only \
             by name or is on another host. To show a repository to its readers, pick it for sync. \
             To show it to everyone who signs in, start the server with --show-unverified."
        )
    }))
}

#[derive(Default)]
struct Upload {
    /// The files, each under its own name.
    paths: Vec<PathBuf>,
    /// The repository that was named for them.
    repo: String,
    takes_settings: bool,
}

async fn receive(mut form: Multipart, folder: &Path) -> Result<Upload, Error> {
    let refused = |error: MultipartError| match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => {
            let detail = format!(
                "The files are over the limit of {} MiB. Load them with `turnaround import`",
                LARGEST_UPLOAD >> 20
            );
            Error::new(error.status(), detail)
        }
        status => Error::new(status, error.body_text()),
    };
    let mut upload = Upload::default();
    while let Some(mut field) = form.next_field().await.map_err(refused)? {
        let Some(given) = field.file_name() else {
            if field.name() == Some("take_settings") {
                upload.takes_settings = true;
            } else {
                upload.repo =
                    field.text().await.map_err(refused)?.trim().chars().take(200).collect();
            }
            continue;
        };
        let name =
            given.rsplit(['/', '\\']).next().unwrap_or_default().replace(char::is_control, "");
        if name.trim_matches('.').is_empty() || name.len() > 255 {
            continue;
        }
        // Files that belong together must share a folder, and namesakes cannot.
        let namesakes = upload.paths.iter().filter(|path| path.ends_with(&name)).count();
        let parent = folder.join(namesakes.to_string());
        tokio::fs::create_dir_all(&parent).await.map_err(anyhow::Error::from)?;
        let mut file =
            tokio::fs::File::create(parent.join(&name)).await.map_err(anyhow::Error::from)?;
        while let Some(chunk) = field.chunk().await.map_err(refused)? {
            file.write_all(&chunk).await.map_err(anyhow::Error::from)?;
        }
        file.flush().await.map_err(anyhow::Error::from)?;
        upload.paths.push(parent.join(name));
    }
    Ok(upload)
}
