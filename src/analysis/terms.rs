//! Whose working hours a wait is timed on, and which targets it is held to.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::Calendar;
use crate::model::{Span, Tenure, Time};
use crate::settings::{Settings, Target, Targets, WorkingHours};

/// Working hours, with a calendar that is laid out when it is first needed.
#[derive(Debug)]
struct Hours {
    given: WorkingHours,
    calendar: OnceLock<Calendar>,
}

/// The hours and targets that differ from the company's. Slugs and logins are in lower case.
#[derive(Debug, Default)]
pub(super) struct Exceptions {
    /// A team comes before those that it is inside.
    team_hours: Vec<(String, Arc<Hours>)>,
    team_targets: Vec<(String, Targets)>,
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
    pub fn span(&self, from: Time, to: Time) -> Span {
        self.calendar.span(from, to)
    }

    /// The last moment at which a wait that began at `since` is within the target.
    pub fn deadline(&self, since: Time, target: Target) -> Time {
        self.calendar.after(since, target.seconds(self.hours), target.clock)
    }
}

impl Exceptions {
    pub fn of(settings: &Settings) -> Self {
        let mut distinct: Vec<Arc<Hours>> = Vec::new();
        let mut shared = |given: &WorkingHours| {
            distinct.iter().find(|it| it.given == *given).cloned().unwrap_or_else(|| {
                distinct.push(Arc::new(Hours { given: given.clone(), calendar: OnceLock::new() }));
                distinct[distinct.len() - 1].clone()
            })
        };
        let mut team_hours = Vec::from_iter(
            settings.team_hours.iter().map(|(slug, hours)| (slug.to_lowercase(), shared(hours))),
        );
        let mut team_targets = Vec::from_iter(
            settings
                .team_targets
                .iter()
                .map(|(slug, own)| (slug.to_lowercase(), own.over(&settings.targets))),
        );
        team_hours.sort_by_cached_key(|(slug, _)| settings.subteams.inside(slug).len());
        team_targets.sort_by_cached_key(|(slug, _)| settings.subteams.inside(slug).len());
        let people = settings
            .people
            .iter()
            .filter_map(|it| Some((it.login.to_lowercase(), shared(it.hours.as_ref()?))));
        Self { team_hours, team_targets, personal_hours: people.collect() }
    }
}

impl super::Rules {
    pub(crate) fn company_terms(&self) -> Terms<'_> {
        let Settings { working_hours: hours, targets, .. } = &self.settings;
        Terms { owner: HoursOwner::Company, hours, calendar: &self.calendar, targets }
    }

    /// Whether any team has hours or targets of its own.
    pub(crate) fn terms_differ_by_team(&self) -> bool {
        !self.exceptions.team_hours.is_empty() || !self.exceptions.team_targets.is_empty()
    }

    pub(crate) fn teams_with_hours(&self) -> impl Iterator<Item = &str> {
        self.exceptions.team_hours.iter().map(|(slug, _)| slug.as_str())
    }

    pub(crate) fn people_with_hours(&self) -> impl Iterator<Item = &str> {
        self.exceptions.personal_hours.keys().map(String::as_str)
    }

    /// Those of the innermost team that `is_in` accepts, or else the company's.
    fn terms_where(&self, is_in: impl Fn(&str) -> bool) -> Terms<'_> {
        let (Exceptions { team_hours, team_targets, .. }, mut terms) =
            (&self.exceptions, self.company_terms());
        if let Some((_, targets)) = team_targets.iter().find(|it| is_in(&it.0)) {
            terms.targets = targets;
        }
        match team_hours.iter().find(|it| is_in(&it.0)) {
            Some((slug, hours)) => hours.apply(HoursOwner::Team(slug), terms),
            None => terms,
        }
    }

    /// For a request to this team.
    pub(crate) fn team_terms(&self, slug: &str) -> Terms<'_> {
        self.terms_where(|team| {
            team.eq_ignore_ascii_case(slug)
                || self.settings.subteams.inside(team).contains(&*slug.to_lowercase())
        })
    }

    /// For a view that may be about one team.
    pub(crate) fn terms_of_teams(&self, slugs: &[String]) -> Terms<'_> {
        if let [only] = slugs { self.team_terms(only) } else { self.company_terms() }
    }

    /// For a pull request that was opened at `at`, by an owner with these teams.
    pub(crate) fn pull_terms(&self, teams: &[(String, Tenure)], at: i64) -> Terms<'_> {
        self.terms_where(|slug| teams.iter().any(|(team, tenure)| team == slug && tenure.holds(at)))
    }

    /// For a wait on a person that began at `at`.
    pub(crate) fn personal_terms(
        &self,
        login: &str,
        teams: &[(String, Tenure)],
        at: i64,
    ) -> Terms<'_> {
        let (of_team, all) = (self.pull_terms(teams, at), &self.exceptions.personal_hours);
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
    assert_eq!(said(rules.team_terms("web")), (10, "2 hours".into()));
}
