//! Which items the filter picks. This is the one home of what a filter means.

use std::sync::{Arc, OnceLock};

use wildmatch::WildMatch;

use super::matcher::Matcher;
use super::{Reader, Result, Scope};
use crate::model::dimensions::{
    CONTRIBUTOR, CONTRIBUTOR_ANYWHERE, Dimension, MILESTONE, REPO, REVIEWER, Source, TEAM, Values,
};
use crate::model::{
    Act, ActorId, Asked, BadParam, Bots, Criterion, Excluded, Request, Tenure, Window,
};
use crate::snapshot::{Entry, RepoFacts, Slice};

/// Whom `team` and `reviewer` pick.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Focus {
    /// The team's pull requests, and those that the reviewer reviewed or is asked to.
    Authors,
    /// What the team's members and the reviewer did, on anyone's pull requests.
    Reviewers,
    /// As `Authors`, but `team` picks nothing. It is for what a team owes to others.
    AnyTeam,
    /// As `Authors`, and also the open items that wait on the team.
    WithOwed,
}

bitflags::bitflags! {
    /// The kinds of test that an item fails. Some reports pass over some kinds.
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Fails: u8 {
        const TEAM = 1;
        const NOT_TEAM = 32;
        /// `reviewer` and `not_reviewer`.
        const PEOPLE = 2;
        const MILESTONE = 4;
        /// No report passes over these, so an item that fails one gets no further test.
        const OTHER = 8;
        /// An exclusion in the settings fits it.
        const EXCLUDED = 16;
    }
}

/// The items that a report wants.
#[derive(Clone, Copy)]
pub(crate) struct Picking {
    /// Of these tests, an item must fail exactly those of `failed`.
    tests: Fails,
    failed: Fails,
    bots: Bots,
    focus: Focus,
}

pub(super) struct Picks {
    tests: Vec<Test>,
    /// An exclusion fits what passes all its tests.
    exclusions: Vec<Vec<Test>>,
    /// What `team` and `reviewer` ask of the people who review.
    reviewers: Vec<People>,
    /// Those whom `team` names.
    team: Option<People>,
    /// For each repository and slice, what each item fails. Slices outside the window are never tested.
    verdicts: Vec<Vec<OnceLock<Vec<Fails>>>>,
}

struct Test {
    dimension: &'static Dimension,
    is_wanted: bool,
    matcher: Matcher,
}

/// The people and teams that a criterion names.
#[derive(Clone)]
struct People {
    is_wanted: bool,
    /// In order.
    members: Vec<(ActorId, Tenure)>,
    teams: Vec<String>,
}

impl Picks {
    pub(super) fn new(scope: &Scope, facts: &[Arc<RepoFacts>]) -> Result<Self> {
        let test = |Criterion { dimension, values, is_wanted }| {
            Ok(Test {
                dimension,
                is_wanted,
                matcher: Matcher::new(scope, facts, dimension, values)?,
            })
        };
        // Only the picked repositories are loaded, so they need no test.
        let criteria = || scope.filter.criteria().filter(|criterion| *criterion.dimension != REPO);
        let people = |dimension: &'static Dimension| {
            let own = criteria().filter(move |criterion| criterion.dimension == dimension);
            own.map(|criterion| People::of(scope, criterion)).collect::<Result<Vec<_>>>()
        };
        let (teams, mut reviewers) = (people(&TEAM)?, people(&REVIEWER)?);
        reviewers.extend(teams.iter().filter(|_| scope.team_picks_reviewers()).cloned());
        let rules = scope.rules.settings.exclude.iter();
        let rules =
            rules.filter(|rule| !rule.criteria().any(|criterion| spares_nothing(scope, criterion)));
        // What is excluded must be the same for every viewer.
        let for_everyone = |test: Test| match *test.dimension == CONTRIBUTOR {
            true => Test { dimension: &CONTRIBUTOR_ANYWHERE, ..test },
            false => test,
        };
        let mut picks = Self {
            reviewers,
            team: teams.into_iter().find(|people| people.is_wanted),
            tests: criteria().map(test).collect::<Result<_>>()?,
            exclusions: rules
                .map(|rule| {
                    rule.criteria().map(|criterion| test(criterion).map(for_everyone)).collect()
                })
                .collect::<Result<_>>()?,
            verdicts: facts.iter().map(|repo| vec![OnceLock::new(); repo.slices.len()]).collect(),
        };
        // Each test spares the later ones some items, so the dear ones come last.
        picks.tests.sort_by_key(|test| {
            (
                test.kind() != Fails::OTHER,
                matches!(test.dimension.source, Source::Derived(_)),
                matches!(test.dimension.values, Values::Branches | Values::Paths),
            )
        });
        Ok(picks)
    }

    fn judge(&self, scope: &Scope, repo: &RepoFacts, slice: &Slice) -> Vec<Fails> {
        if self.tests.is_empty() && self.exclusions.is_empty() {
            return Vec::new();
        }
        let (mut verdicts, mut left) =
            (vec![Fails::empty(); slice.part.len()], Vec::from_iter(repo.entries_in(slice)));
        for test in &self.tests {
            let (kind, mut passes) = (test.kind(), test.in_slice(scope, slice));
            left.retain(|item| {
                let has_passed = passes(*item);
                verdicts[item.index] |= if has_passed { Fails::empty() } else { kind };
                has_passed || kind != Fails::OTHER
            });
        }
        for tests in &self.exclusions {
            let mut tests = Vec::from_iter(tests.iter().map(|test| test.in_slice(scope, slice)));
            for item in left.iter().filter(|item| tests.iter_mut().all(|passes| passes(**item))) {
                verdicts[item.index] |= Fails::EXCLUDED;
            }
        }
        verdicts
    }
}

/// Whether an exclusion spares only teams or repositories that do not exist. A slip in such a name
/// would exclude everything, so the rule is not applied.
fn spares_nothing(
    scope: &Scope,
    Criterion { dimension, values, is_wanted }: Criterion<'_>,
) -> bool {
    let exists = |name: String| match dimension.values {
        Values::Teams => scope.catalog.teams.members.contains_key(&name),
        Values::Repositories => {
            let pattern = WildMatch::new(&name);
            scope.catalog.repos.values().any(|repo| repo.fits(&pattern))
        }
        _ => true,
    };
    !is_wanted && !values.iter().map(|name| name.to_lowercase()).any(exists)
}

impl Test {
    fn kind(&self) -> Fails {
        match self.dimension {
            dimension if *dimension == TEAM && self.is_wanted => Fails::TEAM,
            dimension if *dimension == TEAM => Fails::NOT_TEAM,
            dimension if *dimension == REVIEWER => Fails::PEOPLE,
            dimension if *dimension == MILESTONE => Fails::MILESTONE,
            _ => Fails::OTHER,
        }
    }

    /// Tells whether an item of the slice passes.
    fn in_slice<'a>(&'a self, scope: &'a Scope, slice: &'a Slice) -> impl FnMut(Entry<'a>) -> bool {
        let mut in_column = match self.dimension.source {
            Source::Stored(stored) => {
                Some(slice.part.column(stored).any(|value| self.matcher.matches(value)))
            }
            Source::Derived(_) => None,
        };
        move |item| {
            let mut has_one = false;
            match &mut in_column {
                Some(has_any) => has_one = has_any(item.index),
                None => scope.each_value(self.dimension, item, &mut |value| {
                    has_one |= self.matcher.matches(value)
                }),
            }
            has_one == self.is_wanted
        }
    }
}

impl People {
    fn of(scope: &Scope, criterion: Criterion<'_>) -> Result<Self> {
        let mut people =
            Self { is_wanted: criterion.is_wanted, members: Vec::new(), teams: Vec::new() };
        if *criterion.dimension == REVIEWER {
            let accounts = scope.accounts().meant_by_any(criterion.values);
            people.members.extend(accounts.into_iter().map(|id| (id, Tenure::default())));
        } else {
            let is_unknown = |slug: &&String| !scope.teams().contains_key(&slug.to_lowercase());
            if let Some(slug) = criterion.values.iter().find(is_unknown) {
                return Err(BadParam::new(
                    &criterion.parameter(),
                    format!("no team is called {slug:?}"),
                )
                .into());
            }
            people.teams = scope.with_subteams(criterion.values);
            let memberships = scope.known_teams.roster.memberships();
            let theirs =
                memberships.filter(|(_, slug, _)| people.teams.iter().any(|team| team == slug));
            people.members = theirs.map(|(person, _, tenure)| (person, tenure)).collect();
        }
        people.members.sort();
        Ok(people)
    }

    fn admits(&self, asked: &Asked, at: i64) -> bool {
        let is_among = match asked {
            Asked::Team(slug) => self.teams.contains(slug),
            Asked::Person(person) => {
                let from =
                    &self.members[self.members.partition_point(|(member, _)| member < person)..];
                from.iter()
                    .take_while(|(member, _)| member == person)
                    .any(|(_, tenure)| tenure.holds(at))
            }
        };
        is_among == self.is_wanted
    }
}

impl Picking {
    pub(crate) fn with_bots(self, bots: Bots) -> Self {
        Self { bots, ..self }
    }
}

impl Reader {
    /// The pull requests that pass the filter and the settings' exclusions.
    pub(crate) fn picking(&self, focus: Focus) -> Picking {
        let mut tests = Fails::all()
            - match focus {
                Focus::Authors | Focus::WithOwed => Fails::empty(),
                Focus::Reviewers if self.team_picks_reviewers() => {
                    Fails::TEAM | Fails::NOT_TEAM | Fails::PEOPLE
                }
                Focus::Reviewers => Fails::PEOPLE,
                Focus::AnyTeam => Fails::TEAM,
            };
        tests.set(Fails::EXCLUDED, self.filter.excluded != Some(Excluded::Include));
        let failed = if self.filter.excluded == Some(Excluded::Only) {
            Fails::EXCLUDED
        } else {
            Fails::empty()
        };
        Picking { tests, failed, bots: self.bots(), focus }
    }

    /// As merge figures take them.
    pub(crate) fn merge_picking(&self) -> Picking {
        self.picking(Focus::Authors).with_bots(self.merge_bots())
    }

    /// The filter's milestones pick milestones and not their items, and what the settings exclude
    /// is still work to be done.
    pub(super) fn picking_in_milestones(&self) -> Picking {
        let tests = Fails::all() - Fails::MILESTONE - Fails::EXCLUDED;
        Picking { tests, failed: Fails::empty(), bots: self.bots(), focus: Focus::WithOwed }
    }

    /// Whether the filter leaves some of a milestone's items out.
    pub(crate) fn narrows_milestones(&self) -> bool {
        self.bots() != Bots::Include
            || self.picks.tests.iter().any(|test| test.kind() != Fails::MILESTONE)
    }

    /// Whether the filter's team wrote it, going by who was in the team then.
    pub(crate) fn is_teams_own(&self, item: Entry<'_>) -> bool {
        let has_author = |team: &People| {
            item.authors().any(|person| team.admits(&Asked::Person(person), item.opened_at.get()))
        };
        self.picks.team.as_ref().is_some_and(has_author)
    }

    /// Whether the filter's team holds this open pull request, or is assigned to this open issue.
    fn is_owed(&self, item: Entry<'_>) -> bool {
        let holders =
            self.open_pull(item).into_iter().flat_map(|pull| pull.holders).map(|hold| hold.who);
        let assignees =
            item.row.rare.iter().flat_map(|rare| &rare.assignees).copied().map(Asked::Person);
        let is_theirs =
            |who: Asked| self.picks.team.iter().any(|team| team.admits(&who, self.now.timestamp()));
        holders.chain(assignees).any(is_theirs)
    }

    /// From here on, only the items that also have this value pass the filter.
    pub(crate) fn narrow(&mut self, dimension: &'static Dimension, value: &str) -> Result<()> {
        let matcher = Matcher::new(self, &self.facts, dimension, &[value.to_owned()])?;
        self.picks.tests.insert(0, Test { dimension, is_wanted: true, matcher });
        self.picks.verdicts.iter_mut().flatten().for_each(|verdicts| drop(verdicts.take()));
        Ok(())
    }

    /// Each slice of the picked repositories that is wanted, the latest numbers first,
    /// with a test of whether an item in it is picked.
    pub(super) fn slices(
        &self,
        picking: Picking,
        is_wanted: impl Fn(&RepoFacts, &Slice) -> bool,
    ) -> impl Iterator<Item = (&RepoFacts, &Slice, impl Fn(&Entry<'_>) -> bool)> {
        let all = self.picked().zip(&self.picks.verdicts).flat_map(|(repo, verdicts)| {
            repo.slices
                .iter()
                .zip(verdicts)
                .rev()
                .map(move |(slice, verdicts)| (repo, slice, verdicts))
        });
        all.filter(move |(repo, slice, _)| is_wanted(repo, slice)).map(
            move |(repo, slice, verdicts)| {
                let verdicts = verdicts.get_or_init(|| self.picks.judge(self, repo, slice));
                let is_picked = move |item: &Entry<'_>| {
                    let fails = verdicts.get(item.index).copied().unwrap_or_default();
                    let differing = (fails & picking.tests) ^ picking.failed;
                    let is_owed = || {
                        differing == Fails::TEAM
                            && picking.focus == Focus::WithOwed
                            && self.is_owed(*item)
                    };
                    (differing.is_empty() || is_owed()) && item.passes(picking.bots)
                };
                (repo, slice, is_picked)
            },
        )
    }

    /// The picked pull requests that may concern the window. Others may come too.
    pub(crate) fn pulls(
        &self,
        picking: Picking,
        window: Window,
    ) -> impl Iterator<Item = Entry<'_>> {
        let (seconds, start) = (window.seconds(), window.seconds().start);
        self.slices(picking, move |_, slice| slice.part.concerns(&seconds)).flat_map(
            move |(repo, slice, is_picked)| {
                let is_recent =
                    move |item: &Entry<'_>| item.changed_at.get() >= start || item.end().is_none();
                repo.entries_in(slice)
                    .rev()
                    .filter(move |item| item.is_pull() && is_recent(item) && is_picked(item))
            },
        )
    }

    pub(crate) fn opened(
        &self,
        picking: Picking,
        window: Window,
    ) -> impl Iterator<Item = Entry<'_>> {
        let holds = window.holds();
        self.pulls(picking, window).filter(move |pull| holds(pull.opened_at))
    }

    pub(crate) fn merged(
        &self,
        picking: Picking,
        window: Window,
    ) -> impl Iterator<Item = Entry<'_>> {
        let holds = window.holds();
        self.pulls(picking, window).filter(move |pull| pull.is_merged() && holds(pull.ended_at))
    }

    /// Whether the one who reviewed or commented passes the filter, by their teams at the time.
    #[inline]
    pub(crate) fn admits_act(&self, picking: Picking, act: &Act) -> bool {
        self.admits(picking, &Asked::Person(act.actor), act.when.at.get())
    }

    pub(crate) fn admits_request(&self, picking: Picking, request: &Request) -> bool {
        self.admits(picking, &request.asked, request.when.at.get())
    }

    #[inline]
    pub(crate) fn admits(&self, picking: Picking, who: &Asked, at: i64) -> bool {
        picking.focus != Focus::Reviewers
            || self.picks.reviewers.iter().all(|people| people.admits(who, at))
    }

    /// The reviews in the window that pass the filter, each with its pull request.
    pub(crate) fn reviews(
        &self,
        picking: Picking,
        window: Window,
    ) -> impl Iterator<Item = (Entry<'_>, &Act)> {
        let holds = window.holds();
        self.pulls(picking, window).flat_map(move |pull| {
            let reviews = pull
                .reviews()
                .iter()
                .filter(move |review| holds(review.when.at) && self.admits_act(picking, review));
            reviews.map(move |review| (pull, review))
        })
    }

    /// How many pull requests that were open in the window, and pass the filter, the settings exclude.
    pub(crate) fn count_excluded(&self, window: Window) -> i64 {
        if self.picks.exclusions.is_empty() || self.filter.excluded.is_some() {
            return 0;
        }
        let picking = Picking {
            tests: Fails::all(),
            failed: Fails::EXCLUDED,
            bots: Bots::Include,
            focus: Focus::Authors,
        };
        let overlaps = window.overlaps();
        self.pulls(picking, window).filter(|pull| overlaps(pull)).count() as i64
    }
}
