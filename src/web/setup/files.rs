//! Files that are dropped on the page. They go through the importer, as on the command line.

use std::path::{Path, PathBuf};
use std::time::Duration;

use axum::extract::Multipart;
use axum::extract::multipart::{MultipartError, MultipartRejection};
use axum::http::StatusCode;
use axum::response::Response;
use tokio::io::AsyncWriteExt;

use super::{Remark, Step, Visit};
use crate::errors::one_line;
use crate::import::import;
use crate::own_thread::on_own_thread;
use crate::web::Error;
use crate::web::fields::Fields;

pub const UPLOAD: &str = "/setup/files";
pub const UPLOAD_TIMEOUT: Duration = Duration::from_mins(30);
pub const LARGEST_UPLOAD: usize = 256 << 20;

pub async fn upload(
    visit: Visit,
    form: Result<Multipart, MultipartRejection>,
) -> Result<Response, Error> {
    let form = form.map_err(|refusal| Error::new(refusal.status(), refusal.body_text()))?;
    let folder = tempfile::tempdir().map_err(anyhow::Error::from)?;
    let (paths, repo) = receive(form, folder.path()).await?;
    let typed = Fields::of(vec![("repo".to_owned(), repo.clone())]);
    if paths.is_empty() {
        return visit.answer(Remark::failure(Step::Files, "Choose at least one file", typed)).await;
    }
    let db = visit.request.app.db.clone();
    // A task of its own, so that a closed tab does not stop it half way.
    let imported = tokio::spawn(on_own_thread(async move {
        let summary = import(&db, &paths, Some(&*repo).filter(|it| !it.is_empty())).await?;
        let without_folder = |text: String, path: &PathBuf| {
            text.replace(&format!("{}/", path.parent().unwrap_or(folder.path()).display()), "")
        };
        anyhow::Ok((
            paths.iter().fold(summary.to_string(), without_folder),
            !summary.refused.is_empty(),
        ))
    }));
    let (text, is_failure) = imported
        .await
        .map_err(anyhow::Error::from)?
        .unwrap_or_else(|error| (one_line(&error), true));
    visit
        .answer(Remark {
            step: Step::Files,
            text: text.replace("--repo", "the repository's name"),
            is_failure,
            typed,
        })
        .await
}

/// Gives the files, each under its own name, and the repository that was named for them.
async fn receive(mut form: Multipart, folder: &Path) -> Result<(Vec<PathBuf>, String), Error> {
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
    let (mut paths, mut repo) = (Vec::<PathBuf>::new(), String::new());
    while let Some(mut field) = form.next_field().await.map_err(refused)? {
        let Some(given) = field.file_name() else {
            repo = field.text().await.map_err(refused)?.trim().chars().take(200).collect();
            continue;
        };
        let name =
            given.rsplit(['/', '\\']).next().unwrap_or_default().replace(char::is_control, "");
        if name.trim_matches('.').is_empty() || name.len() > 255 {
            continue;
        }
        // Files that belong together must share a folder, and namesakes cannot.
        let namesakes = paths.iter().filter(|path| path.ends_with(&name)).count();
        let parent = folder.join(namesakes.to_string());
        tokio::fs::create_dir_all(&parent).await.map_err(anyhow::Error::from)?;
        let mut file =
            tokio::fs::File::create(parent.join(&name)).await.map_err(anyhow::Error::from)?;
        while let Some(chunk) = field.chunk().await.map_err(refused)? {
            file.write_all(&chunk).await.map_err(anyhow::Error::from)?;
        }
        file.flush().await.map_err(anyhow::Error::from)?;
        paths.push(parent.join(name));
    }
    Ok((paths, repo))
}
