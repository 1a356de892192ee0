//! Whose working hours a wait is timed on, and which targets it is held to.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::Calendar;
use crate::model::{Span, Tenure, Time};
use crate::settings::{OwnHours, Settings, Target, Targets, WorkingHours};

/// Working hours, with a calendar that is laid out when it is first needed.
#[derive(Debug)]
struct Hours {
    given: WorkingHours,
    calendar: OnceLock<Calendar>,
}

/// A moment after every change, in seconds since 1970.
const PRESENT: i64 = i64::MAX;

/// The targets that held from one change to the next.
#[derive(Debug)]
struct Era {
    until: i64,
    company: Targets,
    /// A team comes before those that it is inside.
    teams: Vec<(String, Targets)>,
}

/// What differs from the company's present hours and targets. Slugs and logins are in lower case.
#[derive(Debug)]
pub(super) struct Exceptions {
    /// A team comes before those that it is inside.
    team_hours: Vec<(String, Arc<Hours>)>,
    /// In order. The last is the present one.
    eras: Vec<Era>,
    personal_hours: BTreeMap<String, Arc<Hours>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum HoursOwner<'a> {
    Company,
    Team(&'a str),
    Person(&'a str),
}

/// What one wait is measured by.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub owner: HoursOwner<'a>,
    pub hours: &'a WorkingHours,
    pub calendar: &'a Calendar,
    pub targets: &'a Targets,
}

impl Terms<'_> {
    pub(crate) fn span(&self, from: Time, to: Time) -> Span {
        self.calendar.span(from, to)
    }

    /// The last moment at which a wait that began at `since` is within the target.
    pub(crate) fn deadline(&self, since: Time, target: Target) -> Time {
        self.calendar.after(since, target.seconds(self.hours), target.clock)
    }
}

impl Exceptions {
    pub(super) fn of(settings: &Settings) -> Self {
        let mut distinct: Vec<Arc<Hours>> = Vec::new();
        let mut shared = |own: &OwnHours| {
            let given = own.over(&settings.working_hours);
            distinct.iter().find(|known| known.given == given).cloned().unwrap_or_else(|| {
                distinct.push(Arc::new(Hours { given, calendar: OnceLock::new() }));
                distinct[distinct.len() - 1].clone()
            })
        };
        let mut team_hours = Vec::from_iter(
            settings.team_hours.iter().map(|(slug, hours)| (slug.to_lowercase(), shared(hours))),
        );
        team_hours.sort_by_cached_key(|(slug, _)| settings.subteams.inside(slug).len());
        let era = |end: Time| {
            let (company, mut teams) = settings.targets_before(end);
            teams.sort_by_cached_key(|(slug, _)| settings.subteams.inside(slug).len());
            Era { until: end.timestamp(), company, teams }
        };
        let eras = settings.target_changes().into_iter().chain([Time::MAX_UTC]).map(era).collect();
        let people = settings.people.iter().filter_map(|person| {
            Some((person.login.to_lowercase(), shared(person.hours.as_ref()?)))
        });
        Self { team_hours, eras, personal_hours: people.collect() }
    }

    fn era_at(&self, at: i64) -> &Era {
        let ended = self.eras.partition_point(|era| era.until <= at);
        &self.eras[ended.min(self.eras.len() - 1)]
    }
}

impl super::Rules {
    /// With the targets that held at this time, in seconds since 1970.
    pub(crate) fn company_terms(&self, at: i64) -> Terms<'_> {
        let (hours, targets) = (&self.settings.working_hours, &self.exceptions.era_at(at).company);
        Terms { owner: HoursOwner::Company, hours, calendar: &self.calendar, targets }
    }

    /// Whether any team has hours or targets of its own, or had.
    pub(crate) fn terms_differ_by_team(&self) -> bool {
        let Exceptions { team_hours, eras, .. } = &self.exceptions;
        !team_hours.is_empty() || eras.iter().any(|era| !era.teams.is_empty())
    }

    pub(crate) fn teams_with_hours(&self) -> impl Iterator<Item = &str> {
        self.exceptions.team_hours.iter().map(|(slug, _)| slug.as_str())
    }

    pub(crate) fn people_with_hours(&self) -> impl Iterator<Item = &str> {
        self.exceptions.personal_hours.keys().map(String::as_str)
    }

    /// Those of the innermost team that `is_in` accepts, or else the company's, with the targets
    /// that held at `at`.
    fn terms_where(&self, at: i64, is_in: impl Fn(&str) -> bool) -> Terms<'_> {
        let (team_hours, mut terms) = (&self.exceptions.team_hours, self.company_terms(at));
        let team_targets = &self.exceptions.era_at(at).teams;
        if let Some((_, targets)) = team_targets.iter().find(|(slug, _)| is_in(slug)) {
            terms.targets = targets;
        }
        match team_hours.iter().find(|team| is_in(&team.0)) {
            Some((slug, hours)) => hours.apply(HoursOwner::Team(slug), terms),
            None => terms,
        }
    }

    /// For a request to this team, with the targets that held at `at`.
    pub(crate) fn team_terms(&self, slug: &str, at: i64) -> Terms<'_> {
        let slug = self.settings.present_team(slug);
        self.terms_where(at, |team| {
            team == slug || self.settings.subteams.inside(team).contains(&*slug)
        })
    }

    /// For a view of the present that may be about one team.
    pub(crate) fn terms_of_teams(&self, slugs: &[String]) -> Terms<'_> {
        self.terms_of_teams_at(slugs, PRESENT)
    }

    pub(crate) fn terms_of_teams_at(&self, slugs: &[String], at: i64) -> Terms<'_> {
        if let [only] = slugs { self.team_terms(only, at) } else { self.company_terms(at) }
    }

    /// For a pull request that was opened at `at`, by an owner with these teams.
    pub(crate) fn pull_terms(&self, teams: &[(String, Tenure)], at: i64) -> Terms<'_> {
        self.member_terms(teams, at, at)
    }

    /// Those of the teams that someone was in at `since`, with the targets that held at `now`.
    pub(crate) fn member_terms(
        &self,
        teams: &[(String, Tenure)],
        since: i64,
        now: i64,
    ) -> Terms<'_> {
        let is_in =
            |slug: &str| teams.iter().any(|(team, tenure)| team == slug && tenure.holds(since));
        self.terms_where(now, is_in)
    }

    /// For a wait on a person that began at `at`.
    pub(crate) fn personal_terms(
        &self,
        login: &str,
        teams: &[(String, Tenure)],
        at: i64,
    ) -> Terms<'_> {
        self.with_own_hours(login, self.pull_terms(teams, at))
    }

    /// The terms of a person's team, with the person's own hours if they have any.
    pub(crate) fn with_own_hours<'a>(&'a self, login: &str, of_team: Terms<'a>) -> Terms<'a> {
        let all = &self.exceptions.personal_hours;
        let own = (!all.is_empty()).then(|| all.get_key_value(&login.to_lowercase())).flatten();
        own.map_or(of_team, |(login, hours)| hours.apply(HoursOwner::Person(login), of_team))
    }
}

impl Hours {
    fn apply<'a>(&'a self, owner: HoursOwner<'a>, terms: Terms<'a>) -> Terms<'a> {
        let calendar = self.calendar.get_or_init(|| Calendar::new(&self.given));
        Terms { owner, hours: &self.given, calendar, ..terms }
    }
}

#[test]
fn a_persons_hours_come_before_those_of_their_innermost_team_at_the_time() {
    let settings = "[subteams]\nall = ['web']\n[team_hours.all]\nstart = '08:00'\n[team_hours.Web]\nstart = '10:00'\n\
                    [team_targets.all]\nreview_wait = '2 hours'\n[[people]]\nlogin = 'Bo'\nhours = { start = '11:00' }";
    let rules = super::Rules::of(toml::from_str(settings).unwrap());
    let until = Tenure { since: None, until: Time::from_timestamp(100, 0) };
    let teams = [("all".to_owned(), Tenure::default()), ("web".to_owned(), until)];
    let said =
        |terms: Terms<'_>| (terms.hours.start.0 / 60, String::from(terms.targets.review_wait));
    assert_eq!(said(rules.pull_terms(&teams, 99)), (10, "2 hours".into()));
    assert_eq!(said(rules.pull_terms(&teams, 100)), (8, "2 hours".into()));
    assert_eq!(said(rules.personal_terms("bO", &teams, 99)), (11, "2 hours".into()));
    assert_eq!(said(rules.personal_terms("cy", &[], 99)), (9, "1 business day".into()));
    assert_eq!(said(rules.team_terms("web", 0)), (10, "2 hours".into()));
}
