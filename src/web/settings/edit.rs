//! One change to one section: checked, recorded, and then applied in the background.

use std::time::Duration;

use axum::http::StatusCode;
use serde_json::{Value, json};
use serde_path_to_error::Segment;

use crate::errors::one_line;
use crate::ingest::ApplySettings;
use crate::secrets::SecretChange;
use crate::settings::{Layers, Settings};
use crate::store::{jobs, settings};
use crate::web::reply::fingerprint;
use crate::web::request_context::RequestContext;
use crate::web::{Error, Sample};
use crate::{messages, words};

/// A change that takes no longer is in force when its page comes back.
const BRIEF: Duration = Duration::from_secs(3);
/// What the record of changes calls a change to secrets alone.
pub const SECRETS: &str = "secrets";

/// Why a change was not made.
pub struct Refusal {
    pub status: StatusCode,
    /// The path to the value at fault, inside its section.
    pub path: Vec<String>,
    pub text: String,
}

impl Refusal {
    pub fn of_field(field: &str, text: impl ToString) -> Self {
        Self {
            status: StatusCode::BAD_REQUEST,
            path: field.split('.').map(str::to_owned).collect(),
            text: text.to_string(),
        }
    }

    pub fn conflict(text: impl ToString) -> Self {
        Self { status: StatusCode::CONFLICT, path: Vec::new(), text: text.to_string() }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.status, refusal.text)
    }
}

/// It differs whenever the stored section does.
pub fn version(layers: &Layers, section: &str) -> String {
    version_of(layers.stored.get(section))
}

pub fn version_of(stored: Option<&Value>) -> String {
    fingerprint(json!(stored).to_string().as_bytes())
}

pub struct Edit<'a> {
    section: &'a str,
    /// The version that the admin saw. An addition overwrites nothing, and needs none.
    version: Option<&'a str>,
    pub secrets: Vec<SecretChange>,
}

pub struct Saved {
    /// `None` if the section was already so.
    pub change: Option<i64>,
    pub is_applied: bool,
}

impl<'a> Edit<'a> {
    pub fn new(section: &'a str, version: Option<&'a str>) -> Self {
        Self { section, version, secrets: Vec::new() }
    }

    /// `change` is given the section's present value. It gives the new one, or `None` for the default.
    pub async fn save(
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
            let who = last.map(|it| {
                format!(
                    " {} changed it on {}.",
                    it.author.as_deref().unwrap_or("Someone"),
                    words::utc_moment(it.at)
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
            if let Err(error) = app.github.secrets.key_or_new() {
                return Ok(Err(Refusal::conflict(one_line(&error))));
            }
            app.github.secrets.store(&mut transaction, &self.secrets).await?;
            let names = json!(Vec::from_iter(self.secrets.iter().map(|it| &it.0)));
            change = Some(settings::record(&mut transaction, author, SECRETS, Some(&names)).await?);
        }
        if after.as_ref() != layers.stored.get(section) {
            change =
                Some(settings::record(&mut transaction, author, section, after.as_ref()).await?);
            settings::put(&mut transaction, section, after.as_ref()).await?;
            jobs::enqueue(&mut *transaction, &[ApplySettings::now()]).await?;
        }
        transaction.commit().await?;
        app.github.secrets.refresh(&app.db).await?;
        let db = app.db.clone();
        let applying = tokio::spawn(async move { ApplySettings::finish(&db).await });
        Ok(Ok(Saved {
            change,
            is_applied: matches!(tokio::time::timeout(BRIEF, applying).await, Ok(Ok(Ok(())))),
        }))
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
            let named = error.path().iter().skip(1).filter_map(|it| {
                if let Segment::Map { key } = it { Some(key.clone()) } else { None }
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
            (&request.app.github.secrets, request.app.options.public_url.is_some());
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
        Ok(after
            .sections()
            .remove(section)
            .filter(|value| Settings::default().sections().get(section) != Some(value)))
    }
}
