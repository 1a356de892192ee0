//! Settings that are valid but probably not what was meant, such as a name that matches nothing.
//!
//! They are pointed out and not refused, because what they name may arrive with the next sync.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::Result;
use wildmatch::WildMatch;

use crate::model::Criterion;
use crate::model::dimensions::{AUTHOR, Dimension, LABEL, REPO, TEAM, Values};
use crate::query::{Reader, Unmatched};
use crate::settings::{FilterText, Settings, WorkingHours};
use crate::snapshot::Snapshots;
use crate::store::{state, teams};

/// A field of the settings, as its form names it.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub section: &'static str,
    /// The place of the entry in its section.
    pub entry: usize,
    pub field: &'static str,
}

pub(crate) struct Doubt {
    pub place: Place,
    pub text: String,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in {}: {}", self.place.section, self.text)
    }
}

/// Logs the doubts about the settings in force.
pub(crate) async fn log_doubts(snapshots: &Snapshots) {
    let found = async {
        doubts(&state::settings(snapshots.db.primary()).await?, Some(snapshots), |_| true).await
    };
    match found.await {
        Ok(doubts) => doubts.iter().for_each(|doubt| tracing::warn!("check the settings {doubt}")),
        Err(error) => tracing::warn!("cannot check the names in the settings: {error:#}"),
    }
}

/// The doubts about the wanted sections. Until some history is stored, only teams are looked up.
pub(crate) async fn doubts(
    settings: &Settings,
    snapshots: Option<&Snapshots>,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Doubt>> {
    let mut names = Names::of(settings).0;
    names.retain(|name| is_wanted(name.place.section));
    let mut doubts = overlong_days(settings);
    doubts.retain(|doubt| is_wanted(doubt.place.section));
    if names.is_empty() {
        return Ok(doubts);
    }
    let known =
        Known::read(settings, snapshots, &Vec::from_iter(names.iter().map(|name| name.dimension)))
            .await?;
    let stints = settings.stints();
    let by_dimension = names.iter().map(|name| (name.dimension.name, name.dimension));
    for dimension in BTreeMap::from_iter(by_dimension).into_values() {
        let names = Vec::from_iter(names.iter().filter(|name| name.dimension == dimension));
        let values = BTreeSet::from_iter(names.iter().map(|name| name.value.clone()));
        let missing = known.missing(dimension, &Vec::from_iter(values))?;
        for Name { place, value, .. } in names {
            let Some(meant) = missing.get(value) else { continue };
            let is_new_team = place.section == "memberships" && *dimension == TEAM;
            let has_had_members = || stints.iter().any(|stint| stint.team == value.to_lowercase());
            let text = match dimension.values {
                _ if is_new_team && meant.is_none() => continue,
                _ if is_new_team => format!("This makes a new team called {value:?}."),
                Values::Teams if has_had_members() => continue,
                Values::Teams => format!("No team is called {value:?}."),
                Values::People => format!("Nobody in the stored history is called {value:?}."),
                _ => format!("No stored {} fits {value:?}.", dimension.label.to_lowercase()),
            };
            let advice = meant.as_ref().map(|meant| format!(" Did you mean {meant:?}?"));
            doubts.push(Doubt { place: *place, text: text + &advice.unwrap_or_default() });
        }
    }
    Ok(doubts)
}

fn overlong_days(settings: &Settings) -> Vec<Doubt> {
    let company = &settings.working_hours;
    let mut doubts = Vec::new();
    let mut check = |section, entry, field, hours: &WorkingHours| {
        let Some(meant) = hours.end_in_the_afternoon() else { return };
        let [start, end, meant] = [hours.start, hours.end, meant].map(String::from);
        let length = hours.minutes_a_day() / 60;
        let text =
            format!("From {start} to {end} is a day of {length} hours. Did you mean {meant}?");
        doubts.push(Doubt { place: Place { section, entry, field }, text });
    };
    check("working_hours", 0, "end", company);
    for (entry, own) in settings.team_hours.values().enumerate() {
        if own.start.or(own.end).is_some() {
            check("team_hours", entry, "end", &own.over(company));
        }
    }
    for (entry, person) in settings.people.iter().enumerate() {
        if let Some(own) = person.hours.as_ref().filter(|own| own.start.or(own.end).is_some()) {
            check("people", entry, "hours.end", &own.over(company));
        }
    }
    doubts
}

/// A value in the settings that should be one of a dimension's.
struct Name {
    place: Place,
    dimension: &'static Dimension,
    value: String,
}

#[derive(Default)]
struct Names(Vec<Name>);

impl Names {
    fn of(settings: &Settings) -> Self {
        let mut names = Self::default();
        let at = |section, entry, field| Place { section, entry, field };
        for (entry, members) in settings.teams.values().enumerate() {
            names.add(at("teams", entry, "value"), &AUTHOR, members);
        }
        for (entry, new) in settings.renamed_teams.values().enumerate() {
            names.add(at("renamed_teams", entry, "value"), &TEAM, [settings.present_team(new)]);
        }
        for (entry, row) in settings.memberships.iter().enumerate() {
            names.add(at("memberships", entry, "person"), &AUTHOR, [&row.person]);
            names.add(at("memberships", entry, "team"), &TEAM, [&row.team]);
        }
        for (entry, (_, children)) in settings.subteams.entries().enumerate() {
            names.add(at("subteams", entry, "value"), &TEAM, children);
        }
        names.add_keys(("team_hours", "name"), &TEAM, settings.team_hours.keys());
        names.add_keys(("team_targets", "name"), &TEAM, settings.team_targets.keys());
        names.add_keys(("team_leads", "name"), &TEAM, settings.team_leads.keys());
        names.add_keys(
            ("agreements", "team"),
            &TEAM,
            settings.agreements.iter().map(|agreement| &agreement.team),
        );
        names.add_keys(("required_approvals", "name"), &REPO, settings.required_approvals.names());
        names.add_keys(("bots", "name"), &AUTHOR, settings.bots.keys());
        let logins = settings.people.iter().map(|person| &person.login);
        names.add_keys(("people", "login"), &AUTHOR, logins);
        names.add(at("not_bots", 0, "value"), &AUTHOR, &settings.not_bots);
        names.add(at("passers_by", 0, "exempt"), &AUTHOR, &settings.passers_by.exempt);
        for (entry, rule) in settings.merge_bots.iter().enumerate() {
            names.add(at("merge_bots", entry, "closed_by"), &AUTHOR, &rule.closed_by);
            names.add(at("merge_bots", entry, "label"), &LABEL, &rule.label);
        }
        for (entry, service) in settings.services.iter().enumerate() {
            names.add(at("services", entry, "repo"), &REPO, [&service.repo]);
        }
        for (entry, marker) in settings.markers.iter().enumerate() {
            names.add(at("markers", entry, "repositories"), &REPO, &marker.repositories);
        }
        for (entry, rule) in settings.exclude.iter().enumerate() {
            for Criterion { dimension, values, .. } in rule.criteria() {
                names.add(at("exclude", entry, "filter"), dimension, values);
            }
        }
        names.add_filters("schedules", settings.schedules.iter().map(|schedule| &schedule.filter));
        names.add_filters("alerts", settings.alerts.iter().map(|alert| &alert.filter));
        names.add_filters("nudges", [&settings.nudges.filter].into_iter());
        names
    }

    fn add(
        &mut self,
        place: Place,
        dimension: &'static Dimension,
        values: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        let values = values.into_iter().map(|value| value.as_ref().to_owned());
        self.0.extend(values.map(|value| Name { place, dimension, value }));
    }

    /// Adds one value for each entry of a section.
    fn add_keys(
        &mut self,
        (section, field): (&'static str, &'static str),
        dimension: &'static Dimension,
        keys: impl Iterator<Item = impl AsRef<str>>,
    ) {
        for (entry, key) in keys.enumerate() {
            self.add(Place { section, entry, field }, dimension, [key]);
        }
    }

    fn add_filters<'a>(
        &mut self,
        section: &'static str,
        all: impl Iterator<Item = &'a FilterText>,
    ) {
        for (entry, text) in all.enumerate() {
            for Criterion { dimension, values, .. } in text.filter().criteria() {
                self.add(Place { section, entry, field: "filter" }, dimension, values);
            }
        }
    }
}

/// What names are looked up in.
struct Known<'a> {
    settings: &'a Settings,
    /// The teams that a list, GitHub or `[subteams]` defines.
    defined_teams: Vec<String>,
    /// `None` while no history is stored.
    reader: Option<Reader>,
}

impl<'a> Known<'a> {
    async fn read(
        settings: &'a Settings,
        snapshots: Option<&Snapshots>,
        dimensions: &[&Dimension],
    ) -> Result<Self> {
        let mut defined_teams = Vec::from_iter(settings.listed_members().into_keys());
        defined_teams.extend(settings.subteams.parents().map(str::to_owned));
        let Some(snapshots) = snapshots else {
            return Ok(Self { settings, defined_teams, reader: None });
        };
        {
            let mut conn = snapshots.db.primary().acquire().await?;
            let synced = teams::sightings(&mut conn).await?.into_iter();
            let synced = synced.filter(|team| !team.origin.is_empty());
            defined_teams.extend(synced.map(|team| settings.declared_team(&team.slug)));
        }
        let reader = Reader::for_names(&mut snapshots.now().await?, dimensions).await?;
        Ok(Self {
            settings,
            defined_teams,
            reader: Some(reader).filter(|read| !read.visible.is_empty()),
        })
    }

    /// The values that match nothing, each with the known name that is most like it.
    fn missing(
        &self,
        dimension: &'static Dimension,
        values: &[String],
    ) -> Result<BTreeMap<String, Option<String>>> {
        let lacking = |known: &[String], has: &dyn Fn(&str) -> bool| {
            let missing = values.iter().filter(|value| !has(&value.to_lowercase()));
            missing.map(|value| (value.clone(), Unmatched::nearest(value, known))).collect()
        };
        Ok(match (dimension.values, &self.reader) {
            (Values::Teams, _) => {
                let teams = &self.defined_teams;
                lacking(teams, &|slug| teams.contains(&self.settings.present_team(slug)))
            }
            (_, None) => BTreeMap::new(),
            (Values::Repositories, Some(reader)) => {
                let stored = reader.visible.values().flat_map(|repo| repo.names.iter().cloned());
                let listed = self.settings.repositories.iter().map(|name| name.to_lowercase());
                let names = Vec::from_iter(stored.chain(listed));
                lacking(&names, &|pattern| {
                    let pattern = WildMatch::new(pattern);
                    names.iter().any(|name| pattern.matches(name))
                        || reader.visible.values().any(|repo| repo.fits(&pattern))
                })
            }
            (_, Some(reader)) => {
                let unmatched = reader.all_unmatched(dimension, values)?.into_iter();
                unmatched.map(|name| (name.value, name.suggestion)).collect()
            }
        })
    }
}
