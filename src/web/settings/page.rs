//! One page of the settings: its sections and their forms.

use askama::Template;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use super::catalog::{PAGES, Page, TEAM_PAGE};
use super::edit::{Refusal, version};
use super::form::{Choices, Field, Kind, Section};
use super::past::{Earlier, earlier};
use super::reach::Reach;
use crate::doctor::settings::{Doubt, doubts};
use crate::ingest::ApplySettings;
use crate::jobs::BackgroundJob;
use crate::model::{BotRole, Time, metrics};
use crate::secrets::Secrets;
use crate::settings::{Destination, Layers, Settings};
use crate::store::jobs::{self, JobState};
use crate::store::{self, boards};
use crate::web::fields::Fields;
use crate::web::pages::{Layout, render};
use crate::web::request_context::{RequestContext, Segment};
use crate::web::{Error, NO_STORE};
use crate::words;

/// The field, and the action, that apply a value from the beginning.
pub(super) const CORRECT: &str = "correct_past";
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// What surrounds every page of the settings.
pub(super) struct Frame {
    pub slug: &'static str,
    /// Why the settings file's latest version is not in force.
    pub refusal: Option<String>,
    /// The settings file, while it sets anything or is refused.
    pub file: Option<String>,
    pub applying: Option<Applying>,
}

pub(super) enum Applying {
    /// How many items have had their figures worked out again, and how many are to.
    Running(u64, u64),
    Failed(String),
}

impl Frame {
    pub(super) async fn read(
        request: &RequestContext,
        slug: &'static str,
        layers: &Layers,
    ) -> Result<Self, Error> {
        if !request.viewer.is_admin {
            return Ok(Self { slug, refusal: None, file: None, applying: None });
        }
        let applying = jobs::latest(&request.app.db, ApplySettings::KIND).await?.and_then(|job| {
            let counts = job
                .outcome
                .split_once('/')
                .and_then(|(done, all)| Some((done.parse().ok()?, all.parse().ok()?)));
            match (job.state, counts) {
                (JobState::Done, _) => None,
                (JobState::Running, Some((done, all))) => Some(Applying::Running(done, all)),
                _ if job.outcome.is_empty() => Some(Applying::Running(0, 0)),
                _ => Some(Applying::Failed(job.outcome)),
            }
        });
        let has_file = !layers.file.is_empty() || layers.refusal.is_some();
        let file = has_file.then(|| layers.source.clone());
        Ok(Self { slug, refusal: layers.refusal.clone(), file, applying })
    }

    pub(super) fn pages(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        PAGES
            .iter()
            .map(|page| (page.slug, page.title))
            .chain([("tokens", "API tokens"), ("history", "History")])
    }
}

#[derive(Template)]
#[template(path = "settings/page.html")]
struct SettingsPage {
    layout: Layout,
    frame: Frame,
    sections: Vec<Shown>,
    /// The section that was just saved, and the change that would be undone.
    saved: Option<(String, Option<i64>)>,
}

struct Shown {
    section: &'static Section,
    version: String,
    /// The settings file, if it sets this section.
    source: Option<String>,
    is_stored: bool,
    rows: Vec<Row>,
    earlier: Vec<Earlier>,
    form: Option<Form>,
    mistake: Option<String>,
}

struct Row {
    /// Its place among all entries, of which a lead sees only some.
    index: usize,
    title: String,
    details: String,
    doubts: Vec<String>,
}

struct Form {
    /// Of the entry. A new one has none.
    index: Option<usize>,
    inputs: Vec<Input>,
    corrects_past: bool,
}

struct Input {
    field: &'static Field,
    values: Vec<String>,
    choices: Vec<(String, String)>,
    /// For a secret: whether it is stored, and whether the environment has it.
    is_set: bool,
    is_fixed: bool,
    mistake: Option<String>,
    doubts: Vec<String>,
}

impl Input {
    fn text(&self) -> &str {
        self.values.first().map_or("", String::as_str)
    }

    fn has(&self, value: &str) -> bool {
        self.values.iter().any(|chosen| chosen == value)
    }

    fn lines(&self) -> usize {
        (self.text().lines().count() + 1).clamp(2, 12)
    }
}

/// The form that is open: its section, its entry, and what was posted and refused.
#[derive(Default)]
pub(super) struct Open {
    pub section: String,
    pub index: Option<usize>,
    pub refused: Option<(Fields, Refusal)>,
}

pub(super) fn page_in(slug: Segment) -> Result<&'static Page, Error> {
    let Path(slug) = slug?;
    PAGES
        .iter()
        .find(|page| page.slug == slug)
        .ok_or_else(|| Error::not_found("The settings have no such page"))
}

pub(super) async fn first(request: RequestContext) -> Result<Response, Error> {
    show_page(request, &PAGES[0]).await
}

pub(super) async fn show(slug: Segment, request: RequestContext) -> Result<Response, Error> {
    show_page(request, page_in(slug)?).await
}

pub(super) async fn of_team(request: RequestContext) -> Result<Response, Error> {
    show_page(request, &TEAM_PAGE).await
}

async fn show_page(mut request: RequestContext, page: &'static Page) -> Result<Response, Error> {
    let open = Open {
        section: request.params.one("edit")?.unwrap_or_default(),
        index: request.params.one("entry")?,
        refused: None,
    };
    let (saved, change) = (request.params.one::<String>("saved")?, request.params.one("change")?);
    request.params.finish()?;
    answer(&request, page, open, saved.map(|section| (section, change))).await
}

pub(super) async fn answer(
    request: &RequestContext,
    page: &'static Page,
    open: Open,
    saved: Option<(String, Option<i64>)>,
) -> Result<Response, Error> {
    let reach = Reach::of(request).await?;
    let mut layers = store::settings::layers(request.app.db.primary()).await?;
    if !reach.is_all() {
        layers.source = "the settings file".to_owned();
    }
    let settings = layers.merged().map_err(anyhow::Error::from)?;
    let boards = boards::list(&request.app.db).await?.into_iter().map(|board| {
        let owner = board.owner.map(|owner| format!(", by {owner}")).unwrap_or_default();
        (board.id, board.name + &owner)
    });
    let is_shown = |key: &str| page.sections.iter().any(|section| section.key == key);
    let mut repos = Vec::new();
    if is_shown("required_approvals") {
        repos = store::repos::all(&mut *request.app.db.primary().acquire().await?).await?;
    }
    let readings = repos.iter().flat_map(|repo| repo.details.approval_readings());
    let context = Context {
        first_read: readings.filter(|seen| seen.value > 0).map(|seen| seen.at).min(),
        // A doubt may suggest a name from any repository.
        doubts: doubts(&settings, Some(&request.app.snapshots), |key| {
            is_shown(key) && reach.is_all()
        })
        .await?,
        team: request.filter.team.first(),
        reach: &reach,
        layers: &layers,
        settings: &settings,
        secrets: &request.app.forges.secrets,
        boards: boards.collect(),
    };
    let sections = page
        .sections
        .iter()
        .map(|section| {
            context.show(section, Some(&open).filter(|open| open.section == section.key))
        })
        .collect();
    let status = open.refused.map_or(StatusCode::OK, |(_, refusal)| refusal.status);
    let (layout, frame) =
        (Layout::of_viewer(request, page.title), Frame::read(request, page.slug, &layers).await?);
    Ok((status, NO_STORE, render(&SettingsPage { layout, frame, sections, saved })?)
        .into_response())
}

struct Context<'a> {
    reach: &'a Reach,
    /// The team that a new entry is likely to be for.
    team: Option<&'a String>,
    layers: &'a Layers,
    settings: &'a Settings,
    secrets: &'a Secrets,
    boards: Vec<(String, String)>,
    doubts: Vec<Doubt>,
    /// When a rule about approvals was first read from GitHub.
    first_read: Option<Time>,
}

impl Context<'_> {
    fn show(&self, section: &'static Section, open: Option<&Open>) -> Shown {
        let entries =
            section.entries(&self.settings.sections().remove(section.key).unwrap_or_default());
        let source = self.layers.file.contains_key(section.key).then(|| self.layers.source.clone());
        let refused = open.and_then(|open| open.refused.as_ref());
        // After a conflict the form shows what the other admin saved, and a list's entries may have moved.
        let posted = refused.filter(|(fields, it)| {
            it.status != StatusCode::CONFLICT && fields.get("action") == "save"
        });
        let index = match (section.noun(), open) {
            (None, _) => Some(Some(0)),
            (_, Some(open)) if refused.is_none() || posted.is_some() => {
                Some(open.index.filter(|index| {
                    entries.get(*index).is_some_and(|entry| self.reach.has(section, entry))
                }))
            }
            _ => None,
        };
        let form = index.filter(|_| source.is_none()).map(|index| {
            let blank = self.reach.blank(section, self.team);
            let entry = index.map_or(&blank, |index| &entries[index]);
            let is_only = |field: &Field| section.fields.len() == 1 || field.name == "value";
            let input = |field: &'static Field| {
                let secret = secret_name(field, entry);
                let at_fault = posted.filter(|(_, it)| {
                    field.is_at(&it.path)
                        || (is_only(field)
                            && !section.fields.iter().any(|other| other.is_at(&it.path)))
                });
                Input {
                    field,
                    values: posted.map_or_else(
                        || field.texts(entry),
                        |(fields, _)| fields.all(field.name).map(str::to_owned).collect(),
                    ),
                    choices: self.choices(field),
                    is_set: secret.as_ref().is_some_and(|name| self.secrets.get(name).is_some()),
                    is_fixed: secret
                        .is_some_and(|name| self.secrets.in_environment(&name).is_some()),
                    mistake: at_fault.map(|(_, refusal)| refusal.text.clone()),
                    doubts: self.doubts(section, index.filter(|_| posted.is_none()), Some(field)),
                }
            };
            let corrects_past = posted.is_some_and(|(fields, _)| !fields.get(CORRECT).is_empty());
            Form {
                index,
                inputs: section
                    .fields
                    .iter()
                    .filter(|field| self.reach.shows(field))
                    .map(input)
                    .collect(),
                corrects_past,
            }
        });
        let is_placed =
            form.iter().flat_map(|form| &form.inputs).any(|input| input.mistake.is_some());
        Shown {
            section,
            version: version(self.layers, section.key),
            is_stored: self.layers.stored.contains_key(section.key),
            rows: entries
                .iter()
                .filter(|_| section.noun().is_some() || source.is_some())
                .enumerate()
                .filter(|(_, entry)| self.reach.has(section, entry))
                .map(|(index, entry)| self.row(section, index, entry))
                .collect(),
            earlier: earlier(section, self.settings, self.first_read)
                .into_iter()
                .filter(|team| self.reach.has_team(&team.name))
                .collect(),
            source,
            form,
            mistake: refused.filter(|_| !is_placed).map(|(_, refusal)| refusal.text.clone()),
        }
    }

    /// The doubts about one entry, or about one of its fields.
    fn doubts(
        &self,
        section: &Section,
        entry: Option<usize>,
        field: Option<&Field>,
    ) -> Vec<String> {
        let is_here = |Doubt { place, .. }: &&Doubt| {
            (place.section, Some(place.entry)) == (section.key, entry)
                && field.is_none_or(|field| field.name == place.field)
        };
        self.doubts.iter().filter(is_here).map(|doubt| doubt.text.clone()).collect()
    }

    fn row(&self, section: &Section, index: usize, entry: &Value) -> Row {
        let said = |field: &Field| {
            let text = Some(field.texts(entry).join(", ").replace('\n', ", "))
                .filter(|text| !text.is_empty())?;
            let label = self
                .choices(field)
                .into_iter()
                .find(|choice| choice.0 == text)
                .map(|choice| choice.1);
            Some((
                field.label,
                if field.kind == Kind::Flag { "yes".to_owned() } else { label.unwrap_or(text) },
            ))
        };
        let mut parts = section.fields.iter().filter_map(said);
        let title =
            section.noun().and_then(|_| parts.next()).map(|(_, text)| text).unwrap_or_default();
        let mut details = Vec::from_iter(
            parts.map(|(label, text)| format!("{label}: {}", words::clip(&text, 600))),
        );
        let membership =
            self.settings.memberships.get(index).filter(|_| section.key == "memberships");
        if let Some(left) = membership.and_then(|row| self.settings.teams_left_by(row)) {
            details
                .push(format!("Instead of: {}", Vec::from_iter(left.iter().cloned()).join(", ")));
        }
        if details.is_empty() && section.noun().is_none() {
            details.push("Nothing is set.".to_owned());
        }
        Row {
            index,
            title,
            details: details.join(" · "),
            doubts: self.doubts(section, Some(index), None),
        }
    }

    fn choices(&self, field: &Field) -> Vec<(String, String)> {
        let pair = |value: &str, label: &str| (value.to_owned(), label.to_owned());
        match field.kind {
            Kind::Choice(Choices::Fixed(choices)) => {
                choices.iter().map(|(value, label)| pair(value, label)).collect()
            }
            Kind::Choice(Choices::BotRoles) => {
                BotRole::ALL.iter().map(|role| pair(role.as_str(), role.label())).collect()
            }
            Kind::Choice(Choices::Metrics) => {
                metrics::ALL.iter().map(|metric| pair(metric.name, metric.label)).collect()
            }
            Kind::Choice(Choices::Destinations) => self
                .settings
                .destinations
                .iter()
                .map(|destination| pair(destination.id(), &destination.name))
                .collect(),
            Kind::Choice(Choices::Boards) => self.boards.clone(),
            _ => Vec::new(),
        }
    }
}

/// The name under which a field's secret is kept. A destination's follows from its own name.
pub(super) fn secret_name(field: &Field, entry: &Value) -> Option<String> {
    match (field.kind, field.name) {
        (Kind::Secret, "webhook") => {
            let destination = serde_json::from_value::<Destination>(entry.clone()).ok();
            destination.filter(Destination::is_webhook).map(|destination| destination.secret_name())
        }
        (Kind::Secret, name) => Some(name.to_owned()),
        _ => None,
    }
}
