//! How much of the settings someone may change: an admin all, and a lead their teams' own entries.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::edit::Refusal;
use super::form::{Field, Section};
use crate::model::dimensions::REPO;
use crate::model::{Filter, Visibility};
use crate::settings::{Content, query_in};
use crate::store::access::leads;
use crate::store::settings;
use crate::web::Error;
use crate::web::request_context::RequestContext;

pub(super) enum Reach {
    All,
    /// Their teams are in lower case.
    Lead {
        login: String,
        teams: Vec<String>,
    },
}

impl Reach {
    /// Refuses anyone else. It also notes what a lead may read, for their schedules.
    pub(super) async fn of(request: &RequestContext) -> Result<Self, Error> {
        let (viewer, db) = (&request.viewer, &request.app.db);
        if viewer.is_admin {
            return Ok(Self::All);
        }
        let settings =
            settings::layers(db.primary()).await?.merged().map_err(anyhow::Error::from)?;
        let teams = viewer.person.as_ref().map(|person| (person, settings.teams_led_by(person)));
        match (teams, &viewer.visibility) {
            (Some((person, teams)), Visibility::Only(readable)) if !teams.is_empty() => {
                leads::remember(db, person, readable).await?;
                Ok(Self::Lead { login: person.login.clone(), teams })
            }
            _ => Err(Error::forbidden(
                "This is for admins, and for those whom an admin has named as a team's leads",
            )),
        }
    }

    pub(super) fn is_all(&self) -> bool {
        matches!(self, Self::All)
    }

    pub(super) fn has_team(&self, team: &str) -> bool {
        match self {
            Self::All => true,
            Self::Lead { teams, .. } => teams.contains(&team.to_lowercase()),
        }
    }

    pub(super) fn shows(&self, field: &Field) -> bool {
        self.is_all() || !["board", "lead"].contains(&field.name)
    }

    pub(super) fn has(&self, section: &Section, entry: &Value) -> bool {
        let Self::Lead { login, .. } = self else { return true };
        let text = |field: &str| entry[field].as_str().unwrap_or_default();
        if section.key != "schedules" {
            return self.has_team(text(team_field(section)));
        }
        // Someone else's filter may name a repository that this lead may not know of.
        Filter::parse(&query_in(text("filter"))).is_ok_and(|filter| {
            matches!(&filter.team[..], [team] if self.has_team(team))
                && text("send") != Content::Board.as_str()
                && (text("lead").eq_ignore_ascii_case(login)
                    || filter.criteria().all(|criterion| *criterion.dimension != REPO))
        })
    }

    /// A posted entry as it may be stored.
    pub(super) fn admit(&self, section: &Section, mut entry: Value) -> Result<Value, Refusal> {
        let Self::Lead { login, teams } = self else { return Ok(entry) };
        let mut advice = format!("You lead only {}", teams.join(", "));
        if section.key == "schedules" {
            entry["lead"] = json!(login);
            advice =
                format!("Pick one team that you lead, as in team={}, and send no board", teams[0]);
        }
        let refusal = Refusal {
            status: StatusCode::FORBIDDEN,
            ..Refusal::of_field(team_field(section), advice)
        };
        if self.has(section, &entry) { Ok(entry) } else { Err(refusal) }
    }

    /// A new entry, with the team that it is likely to be for.
    pub(super) fn blank(&self, section: &Section, asked: Option<&String>) -> Value {
        let own = if let Self::Lead { teams, .. } = self { teams.first() } else { None };
        match asked.or(own) {
            Some(team) if section.key == "schedules" => json!({"filter": format!("team={team}")}),
            Some(team) if ["agreements", "team_hours"].contains(&section.key) => {
                json!({team_field(section): team})
            }
            _ => Value::Null,
        }
    }
}

fn team_field(section: &Section) -> &'static str {
    match section.key {
        "agreements" => "team",
        "schedules" => "filter",
        _ => "name",
    }
}
