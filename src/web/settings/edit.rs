//! One change to one section: checked, recorded, and then applied in the background.

use std::time::Duration;

use axum::http::StatusCode;
use serde_json::{Value, json};
use serde_path_to_error::Segment;
use sqlx::PgConnection;

use crate::base::errors::one_line;
use crate::ingest::ApplySettings;
use crate::secrets::SecretChange;
use crate::settings::{Layers, Past, Settings};
use crate::store::db::Db;
use crate::store::ops::forgotten_repos;
use crate::store::{jobs, settings};
use crate::web::reply::fingerprint;
use crate::web::request_context::RequestContext;
use crate::web::{Error, Sample};
use crate::{messages, words};

/// A change that takes no longer is in force when its page comes back.
const BRIEF: Duration = Duration::from_secs(3);
/// What the record of changes calls a change to secrets alone.
pub(super) const SECRETS: &str = "secrets";

/// Why a change was not made.
pub(crate) struct Refusal {
    pub status: StatusCode,
    /// The path to the value at fault, inside its section.
    pub path: Vec<String>,
    pub text: String,
}

impl Refusal {
    pub(crate) fn of_field(field: &str, text: impl ToString) -> Self {
        Self {
            status: StatusCode::BAD_REQUEST,
            path: field.split('.').map(str::to_owned).collect(),
            text: text.to_string(),
        }
    }

    pub(crate) fn conflict(text: impl ToString) -> Self {
        Self { status: StatusCode::CONFLICT, path: Vec::new(), text: text.to_string() }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.status, refusal.text)
    }
}

/// It differs whenever the stored section does.
pub(crate) fn version(layers: &Layers, section: &str) -> String {
    version_of(layers.stored.get(section))
}

pub(super) fn version_of(stored: Option<&Value>) -> String {
    fingerprint(json!(stored).to_string().as_bytes())
}

pub(crate) struct Edit<'a> {
    section: &'a str,
    /// The version that the admin saw. An addition overwrites nothing, and needs none.
    version: Option<&'a str>,
    pub secrets: Vec<SecretChange>,
    pub dating: Dating<'a>,
    /// The old and the new names of the teams that it renames.
    pub renames: Vec<(String, String)>,
}

/// What a change does to the past, in a section that has one.
pub(crate) enum Dating<'a> {
    FromToday,
    /// If it changes no value, the entry with this name gets its present one from the beginning.
    FromTheBeginning(&'a str),
    /// It undoes a change, before which the past was this.
    Back(&'a Past),
}

pub(crate) struct Saved {
    /// `None` if the section was already so.
    pub change: Option<i64>,
    pub is_applied: bool,
}

impl<'a> Edit<'a> {
    pub(crate) fn new(section: &'a str, version: Option<&'a str>) -> Self {
        Self {
            section,
            version,
            secrets: Vec::new(),
            dating: Dating::FromToday,
            renames: Vec::new(),
        }
    }

    /// `change` is given the section's present value. It gives the new one, or `None` for the default.
    pub(crate) async fn save(
        self,
        request: &RequestContext,
        change: impl FnOnce(Value) -> Result<Option<Value>, Refusal>,
    ) -> Result<Result<Saved, Refusal>, Error> {
        let (app, section, author) = (&request.app, self.section, request.viewer.login.as_deref());
        let mut transaction = app.db.primary().begin().await?;
        let layers = settings::lock(&mut transaction).await?;
        if self.version.is_some_and(|seen| seen != version(&layers, section)) {
            let last =
                settings::changes(&mut *transaction, Some(section), i64::MAX, 1).await?.pop();
            let who = last.map(|last| {
                format!(
                    " {} changed it on {}.",
                    last.author.as_deref().unwrap_or("Someone"),
                    words::utc_moment(last.at)
                )
            });
            return Ok(Err(Refusal::conflict(format!(
                "Nothing was saved, because this section is no longer as you saw it.{} Look at it again",
                who.unwrap_or_default()
            ))));
        }
        let before = layers.merged().map_err(anyhow::Error::from)?;
        let current = before.sections().remove(section).unwrap_or_default();
        let after =
            match change(current).and_then(|value| self.check(request, &layers, &before, value)) {
                Ok(after) => after,
                Err(refusal) => return Ok(Err(refusal)),
            };
        let mut change = None;
        if !self.secrets.is_empty() {
            if let Err(error) = app.forges.secrets.key_or_new() {
                return Ok(Err(Refusal::conflict(one_line(&error))));
            }
            app.forges.secrets.store(&mut transaction, &self.secrets).await?;
            let names = json!(Vec::from_iter(self.secrets.iter().map(|secret| &secret.0)));
            change = Some(settings::record(&mut transaction, author, SECRETS, Some(&names)).await?);
        }
        if after.as_ref() != layers.stored.get(section) {
            change =
                Some(settings::record(&mut transaction, author, section, after.as_ref()).await?);
            settings::put(&mut transaction, section, after.as_ref()).await?;
            let corrects_past = matches!(self.dating, Dating::FromTheBeginning(_));
            let Settings { mut past, repositories: mut added, .. } =
                settings::follow_change(&mut transaction, &layers, corrects_past, self.renames)
                    .await?;
            added.retain(|name| !before.repositories.contains(name));
            forgotten_repos::admit(&mut *transaction, &added).await?;
            if let Dating::Back(earlier) = self.dating {
                past.undo(section, earlier);
                settings::put_past(&mut transaction, &past).await?;
            }
            jobs::enqueue(&mut *transaction, &[ApplySettings::now()]).await?;
        } else {
            change = change.or(self.change_past(&mut transaction, author, &layers).await?);
        }
        transaction.commit().await?;
        app.forges.secrets.refresh(&app.db).await?;
        Ok(Ok(Saved { change, is_applied: apply_soon(&app.db).await }))
    }

    /// Leaves the section's value alone, so it also works on a section that the file sets.
    pub(crate) async fn save_past(self, request: &RequestContext) -> Result<Saved, Error> {
        let mut transaction = request.app.db.primary().begin().await?;
        let layers = settings::lock(&mut transaction).await?;
        let author = request.viewer.login.as_deref();
        let change = self.change_past(&mut transaction, author, &layers).await?;
        transaction.commit().await?;
        Ok(Saved { change, is_applied: apply_soon(&request.app.db).await })
    }

    /// Gives the id of the change, if the past is not already as the dating asks.
    async fn change_past(
        &self,
        conn: &mut PgConnection,
        author: Option<&str>,
        layers: &Layers,
    ) -> Result<Option<i64>, Error> {
        let (section, before) = (self.section, layers.merged().map_err(anyhow::Error::from)?);
        let mut past = before.past.clone();
        match self.dating {
            Dating::FromToday => {}
            Dating::FromTheBeginning(name) => past = before.corrected_past(section, name),
            Dating::Back(earlier) => past.undo(section, earlier),
        }
        if past == before.past {
            return Ok(None);
        }
        let change = settings::record(conn, author, section, layers.stored.get(section)).await?;
        settings::put_past(conn, &past).await?;
        jobs::enqueue(conn, &[ApplySettings::now()]).await?;
        Ok(Some(change))
    }

    /// Gives the value to store. A mistake that was there before does not block this change.
    fn check(
        &self,
        request: &RequestContext,
        layers: &Layers,
        before: &Settings,
        value: Option<Value>,
    ) -> Result<Option<Value>, Refusal> {
        let section = self.section;
        if layers.file.contains_key(section) {
            return Err(Refusal::conflict(format!(
                "{} sets {section}, so change it there",
                layers.source
            )));
        }
        if section == "repositories" && matches!(*request.app.sample, Sample::Itself) {
            return Err(Refusal::conflict(
                "This server shows the sample. To read real repositories, start it without --demo",
            ));
        }
        let mut changed = layers.clone();
        changed.stored.remove(section);
        changed.stored.extend(value.map(|value| (section.to_owned(), value)));
        let after = changed.merged().map_err(|error| {
            let named = error.path().iter().skip(1).filter_map(|segment| {
                if let Segment::Map { key } = segment { Some(key.clone()) } else { None }
            });
            Refusal {
                status: StatusCode::BAD_REQUEST,
                path: named.collect(),
                text: error.inner().to_string(),
            }
        })?;
        match after.check() {
            Err(mistake) if before.check().as_ref() == Err(&mistake) => {}
            Err(mistake) if mistake.section == section => {
                return Err(Refusal::of_field(mistake.field, mistake.cause));
            }
            Err(mistake) => {
                return Err(Refusal::conflict(format!(
                    "The {} depend on this: {}",
                    mistake.section, mistake.cause
                )));
            }
            Ok(()) => {}
        }
        let (secrets, has_url) =
            (&request.app.forges.secrets, request.app.options.public_url.is_some());
        let trouble = |settings, secrets| {
            messages::check(settings, secrets, has_url).err().map(|error| one_line(&error))
        };
        let tried = secrets.trying(&self.secrets);
        if let Some(new) =
            trouble(&after, &tried).filter(|new| Some(new) != trouble(before, secrets).as_ref())
        {
            return Err(Refusal::of_field(
                if new.contains("TURNAROUND_DESTINATION_") { "webhook" } else { "" },
                new,
            ));
        }
        Ok(after.set_sections().remove(section))
    }
}

/// Puts the stored changes in force. Says whether that was done in a short while; if not, it goes on.
pub(super) async fn apply_soon(db: &Db) -> bool {
    let db = db.clone();
    let applying = tokio::spawn(async move { ApplySettings::finish(&db).await });
    matches!(tokio::time::timeout(BRIEF, applying).await, Ok(Ok(Ok(()))))
}
