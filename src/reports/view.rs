//! A filter with its defaults settled, and what every report says about itself.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use chrono_tz::Tz;
use serde::Serialize;
use utoipa::ToSchema;

use super::Bucket;
use super::markers::{self, Marker};
use crate::analysis::Terms;
use crate::model::dimensions::{Dimension, REPO, TEAM};
use crate::model::metrics::Metric;
use crate::model::{
    Bots, Clock, Excluded, Filter, Forge, ForgePage, GENERATED_HOST, Period, Query, Range, RepoId,
    Time, Visibility, Window,
};
use crate::query::{Asker, Reader, Result, Unmatched};
use crate::snapshot::Snapshots;
use crate::store::repos::Repo;

/// With no window given, the shortest that holds this many merges is taken.
const ENOUGH_MERGES: usize = 20;

const MOST_BEHIND: usize = 20;

/// How much of a report to work out. The overview needs only the headlines.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    Headline,
    Full,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Context {
    /// The filter as it was applied.
    pub filter: Resolved,
    /// The state of the data behind the report.
    pub data: Data,
}

/// The filter as it was applied.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Resolved {
    /// The repositories that were picked.
    pub repo: Vec<String>,
    /// The teams that were picked.
    pub team: Vec<String>,
    /// The authors that were picked.
    pub author: Vec<String>,
    /// The reviewers that were picked.
    pub reviewer: Vec<String>,
    /// The labels that were picked.
    pub label: Vec<String>,
    /// The base branches that were picked.
    pub base: Vec<String>,
    /// The milestones that were picked.
    pub milestone: Vec<String>,
    /// The values given for any other dimension, and for each `not_` parameter.
    #[serde(flatten)]
    pub others: BTreeMap<String, Vec<String>>,
    /// The first day of the window.
    pub from: NaiveDate,
    /// The last day of the window.
    pub to: NaiveDate,
    /// The range that gave those days, if one did.
    pub range: Option<Range>,
    /// The period to compare with.
    pub against: Bucket,
    /// No window was given, so the shortest range that holds 20 merges was taken.
    pub window_is_default: bool,
    /// The time zone of the days.
    #[schema(value_type = String)]
    pub tz: Tz,
    /// The length of a series' periods.
    pub by: Period,
    /// What this report does with bots' pull requests.
    pub bots: Bots,
    /// What it does with those that the settings exclude; `null` leaves them out.
    pub excluded: Option<Excluded>,
    /// Which hours the durations count.
    pub clock: Clock,
    /// The past moment that it shows, if any.
    pub as_of: Option<DateTime<Utc>>,
    /// As it was asked for, but with the window spelled out.
    #[serde(skip)]
    pub asked: Filter,
    /// The day of `as_of`, or of the present.
    #[serde(skip)]
    pub today: NaiveDate,
    /// `as_of`, or else the end of the data. At any later moment, things stand as they do then.
    #[serde(skip)]
    pub known_until: Time,
}

impl Resolved {
    pub(crate) fn days(&self) -> Bucket {
        Bucket { from: self.from, to: self.to }
    }

    /// For a link that moves with the calendar if this view does.
    pub(crate) fn live(&self) -> Query {
        self.asked.to_query()
    }

    /// For a link to exactly these days.
    pub(crate) fn dated(&self) -> Query {
        self.during(self.days())
    }

    /// For a link from a figure to what is behind it. Navigation from there returns to this filter.
    pub(crate) fn during(&self, days: Bucket) -> Query {
        let dated =
            self.live().without(&["range", "by"]).with("from", days.from).with("to", days.to);
        dated.returning_to(&self.asked.for_navigation())
    }

    pub(crate) fn day_of(&self, time: Time) -> NaiveDate {
        time.with_timezone(&self.tz).date_naive()
    }
}

/// The state of the data behind a report.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Data {
    /// How many repositories the report covers.
    pub repositories: usize,
    /// The name of the repository, when there is only one.
    pub repository: Option<String>,
    /// Some of it is generated, not real history.
    pub generated: bool,
    /// The latest time up to which a repository is known.
    pub fresh_at: Option<DateTime<Utc>>,
    /// Older history is still being read from its forge.
    pub incomplete: bool,
    /// The approval patterns have changed since some comments were read.
    pub stale_approvals: bool,
    /// How many of the repositories are not kept in sync, and have data that ends in the past.
    /// Unless `as_of` is given, their waits, targets and due dates are judged at that end.
    pub repositories_behind: usize,
    /// Up to 20 of those, the earliest first.
    pub behind: Vec<Behind>,
    /// An earlier version imported some files, and read less of them than this one does.
    pub needs_import: bool,
    /// Names in the filter that match nothing.
    pub unmatched: Vec<Unmatched>,
    /// Pull requests that were open in the window and fit the filter, and that the settings exclude.
    pub excluded: i64,
    /// The dated notes of the settings that fall in the window.
    pub markers: Vec<Marker>,
    /// The settings hide figures about people other than the viewer.
    pub individuals_hidden: bool,
    /// The kinds of forge that its repositories are on, in order.
    #[serde(skip)]
    pub forges: Vec<Forge>,
    /// `as_of`, or the present minute.
    #[serde(skip)]
    pub now: Time,
    /// When the first pull request was opened.
    #[serde(skip)]
    begins_at: Option<Time>,
    /// In the order that gives each its colour.
    #[serde(skip)]
    pub teams: Arc<[String]>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Behind {
    /// The repository, as `owner/name`.
    pub repo: String,
    /// The moment up to which it is known.
    pub data_ends_at: DateTime<Utc>,
}

impl Data {
    /// Whose words to use. Where the repositories are on several forges, those are GitHub's.
    pub(crate) fn forge(&self) -> Forge {
        if let [only] = self.forges[..] { only } else { Forge::default() }
    }
}

impl Context {
    /// Whether the window, or the end of the data, cuts one of a series' periods short.
    pub(crate) fn is_partial(&self, days: Bucket, by: Period) -> bool {
        !days.is_whole(by) || (days.from..days.to).contains(&self.last_day())
    }

    /// How the days that the data covers of the period before compare with those of the window.
    /// A tenth is no difference.
    pub(crate) fn length_before(&self) -> Ordering {
        let first_day = self.data.begins_at.map(|at| self.filter.day_of(at));
        let [before, now] = [self.filter.against, self.filter.days()].map(|Bucket { from, to }| {
            let from = first_day.map_or(from, |first| first.max(from));
            Bucket { from, to: to.min(self.last_day()) }.days().max(0)
        });
        if before.min(now) * 10 < before.max(now) * 9 { before.cmp(&now) } else { Ordering::Equal }
    }

    fn last_day(&self) -> chrono::NaiveDate {
        let Data { repositories, repositories_behind, fresh_at, now, .. } = self.data;
        self.filter.day_of(fresh_at.filter(|_| repositories_behind == repositories).unwrap_or(now))
    }

    /// The end of all the data, if it lies before the window.
    pub(crate) fn ends_before_window(&self) -> Option<Time> {
        let is_all_behind = self.data.repositories_behind == self.data.repositories;
        self.data
            .fresh_at
            .filter(|end| is_all_behind && self.filter.day_of(*end) < self.filter.from)
    }
}

/// What reports are made from.
pub(crate) struct View {
    pub(super) reader: Reader,
    pub context: Context,
    pub(super) gives_dimensions: bool,
    /// Who is looking, if they have signed in.
    pub(super) viewer: Option<String>,
    earlier: Vec<(Time, Reader)>,
}

impl View {
    /// For a message or a command.
    pub(crate) async fn open(
        snapshots: &Snapshots,
        visibility: &Visibility,
        filter: &Filter,
    ) -> Result<Self> {
        let reader =
            Reader::open(&mut snapshots.now().await?, visibility, filter, Asker::Message).await?;
        Self::with_slips(snapshots, reader, None).await
    }

    /// `viewer` is the login of the one person whose figures are shown even where individuals are hidden.
    pub(crate) async fn open_as(
        snapshots: &Snapshots,
        visibility: &Visibility,
        filter: &Filter,
        viewer: Option<&str>,
    ) -> Result<Self> {
        let reader =
            Reader::open(&mut snapshots.now().await?, visibility, filter, Asker::Viewer).await?;
        Self::with_slips(snapshots, reader, viewer).await
    }

    async fn with_slips(
        snapshots: &Snapshots,
        reader: Reader,
        viewer: Option<&str>,
    ) -> Result<Self> {
        let mut view = Self::new(reader, viewer)?;
        // A label or a branch that the picked repositories lack may be another's, and so no slip.
        let may_be_elsewhere = view.context.data.unmatched.iter().any(Unmatched::belongs_to_repos);
        if may_be_elsewhere && view.reader.load_others(&mut snapshots.now().await?).await? {
            view.context.data.unmatched = view.reader.unmatched_in_filter()?;
        }
        Ok(view)
    }

    pub(crate) fn new(reader: Reader, viewer: Option<&str>) -> Result<Self> {
        let (now, filter) = (reader.now, &reader.filter);
        let tz = filter.tz.unwrap_or(Tz::UTC);
        let today = now.with_timezone(&tz).date_naive();
        let is_dated = filter.from.or(filter.to).is_some();
        let range = match filter.range {
            None if !is_dated => Some(default_range(&reader, today, tz)),
            given => given,
        };
        let sprints = reader.rules.settings.sprints;
        let days =
            match range.map(|range| Bucket::of_range(range, today, sprints)).transpose()?.flatten()
            {
                Some(days) => days,
                None => {
                    let to = filter.to.unwrap_or(filter.from.map_or(today, |from| from.max(today)));
                    let first = if filter.from.is_none() { reader.first_opening() } else { None };
                    let first =
                        first.map_or(to, |first| first.with_timezone(&tz).date_naive().min(to));
                    Bucket { from: filter.from.unwrap_or(first), to }
                }
            };
        let (Bucket { from, to }, against) = (days, days.against(filter.against, range, sprints)?);
        let excluded = reader.count_excluded(days.window(tz));
        let mut asked = Filter { range, ..filter.clone() };
        if !filter.repo.is_empty() {
            let names = filter
                .repo
                .iter()
                .map(|name| Ok(reader.repo_name(reader.repo_named(name)?.id).to_owned()));
            asked.repo = names.collect::<Result<_>>()?;
            asked.repo.sort();
            asked.repo.dedup();
        }
        let stale_approvals = reader.has_stale_approvals();
        let unmatched = reader.unmatched_in_filter()?;
        let repos = Vec::from_iter(reader.repos.iter().map(|id| &reader.visible[id]));
        let behind = repos_behind(&reader, now);
        let name_of = |repo: &&Repo| reader.repo_name(repo.id).to_owned();
        let name = |repo: &&Repo| Behind { repo: name_of(repo), data_ends_at: repo.seen_at };
        let fresh_at = repos.iter().map(|repo| repo.seen_at).max();
        let is_used = |forge: &Forge| repos.iter().any(|repo| repo.forge() == *forge);
        let data = Data {
            repositories: repos.len(),
            repository: repos.first().filter(|_| repos.len() == 1).map(name_of),
            generated: repos.iter().any(|repo| repo.host == GENERATED_HOST),
            fresh_at: fresh_at.map(|fresh_at| fresh_at.min(filter.as_of.unwrap_or(fresh_at))),
            incomplete: repos.iter().any(|repo| repo.backfilling),
            stale_approvals,
            repositories_behind: behind.len(),
            behind: behind.iter().take(MOST_BEHIND).map(name).collect(),
            forges: Forge::ALL.iter().copied().filter(is_used).collect(),
            needs_import: reader.needs_import(),
            unmatched,
            individuals_hidden: reader.rules.settings.hide_individuals,
            excluded,
            markers: markers::in_window(&reader, days, tz),
            now,
            begins_at: reader.first_opening(),
            teams: reader.teams().keys().cloned().collect(),
        };
        let Filter { repo, team, author, reviewer, label, base, milestone, .. } = asked.clone();
        let others = filter.criteria().filter(|criterion| {
            !criterion.is_wanted || filter.others.contains_key(criterion.dimension.name)
        });
        let filter = Resolved {
            others: others
                .map(|criterion| (criterion.parameter(), criterion.values.to_vec()))
                .collect(),
            against,
            excluded: filter.excluded,
            repo,
            team,
            author,
            reviewer,
            label,
            base,
            milestone,
            from,
            to,
            range,
            window_is_default: !is_dated && filter.range.is_none(),
            tz,
            by: filter.by.unwrap_or(Bucket { from, to }.default_period()),
            bots: filter.bots.unwrap_or(Bots::Include),
            clock: reader.clock(),
            as_of: filter.as_of,
            asked,
            today,
            known_until: fresh_at
                .filter(|_| filter.as_of.is_none() && behind.len() == repos.len())
                .unwrap_or(now),
        };
        let viewer = viewer.map(|login| reader.rules.settings.main_login(login).to_owned());
        let view = Self {
            reader,
            context: Context { filter, data },
            gives_dimensions: false,
            viewer,
            earlier: Vec::new(),
        };
        for criterion in view.reader.filter.criteria() {
            view.refuse_hidden(&criterion.parameter(), criterion.dimension, criterion.values)?;
        }
        Ok(view)
    }

    /// What to group by where nothing else is asked for.
    pub(crate) fn teams_or_repos(&self) -> &'static Dimension {
        if self.reader.teams().values().any(|members| !members.is_empty()) { &TEAM } else { &REPO }
    }

    /// Those of the filter's team, if it names one, and else the company's.
    pub(crate) fn terms(&self) -> Terms<'_> {
        self.reader.rules.terms_of_teams_at(&self.filter().team, self.reader.now.timestamp())
    }

    /// The terms of the view, with the targets that held at the end of its window.
    pub(crate) fn terms_of_window(&self) -> Terms<'_> {
        let last = (self.window().end.timestamp() - 1).min(self.reader.now.timestamp());
        self.reader.rules.terms_of_teams_at(&self.filter().team, last)
    }

    /// Whether some waits in this view are on other hours or targets than those.
    pub(crate) fn terms_vary(&self) -> bool {
        self.reader.rules.terms_differ_by_team() && self.filter().team.len() != 1
    }

    /// Reads how things stood just before this time too, for [`Self::reader_before`].
    pub(crate) async fn look_back(&mut self, snapshots: &Snapshots, time: Time) -> Result<()> {
        if time <= self.filter().known_until {
            let earlier =
                self.reader.at(&mut snapshots.now().await?, time - TimeDelta::seconds(1)).await?;
            self.earlier.push((time, earlier));
        }
        Ok(())
    }

    /// Looks back to the ends of both periods, if one of these metrics needs that.
    pub(crate) async fn prepare_for(
        &mut self,
        snapshots: &Snapshots,
        metrics: &[&Metric],
    ) -> Result<()> {
        if metrics.iter().any(|metric| metric.is_of_a_moment()) {
            self.look_back(snapshots, self.window_before().end).await?;
            self.look_back(snapshots, self.window().end).await?;
        }
        Ok(())
    }

    /// `None` for a past time that the view has not looked back to.
    pub(super) fn reader_before(&self, time: Time) -> Option<&Reader> {
        let earlier = self.earlier.iter().find(|(at, _)| *at == time).map(|(_, reader)| reader);
        earlier.or((time > self.filter().known_until).then_some(&self.reader))
    }

    /// Has pages and replies say which of these names match nobody.
    pub(crate) fn note_unknown_people(&mut self, parameter: &'static str, names: &[String]) {
        self.context.data.unmatched.extend(self.reader.unknown_people(parameter, names));
    }

    /// Gives each pull request in this view's reports the values of all dimensions.
    pub(crate) fn with_dimensions(self) -> Self {
        Self { gives_dimensions: true, ..self }
    }

    /// For what is not a report: the filter bar's choices, the status of repositories.
    pub(crate) fn reader(&self) -> &Reader {
        &self.reader
    }

    pub(super) fn filter(&self) -> &Resolved {
        &self.context.filter
    }

    pub(super) fn now(&self) -> Time {
        self.context.data.now
    }

    /// The moment at which a repository's waits, targets and due dates are judged.
    pub(super) fn judged_at(&self, repo: RepoId) -> Time {
        self.reader.judged_at(repo)
    }

    /// How far a repository's history is known. Estimates must not take the time since for idle.
    pub(super) fn known_until(&self, repo: RepoId) -> Time {
        self.reader.visible.get(&repo).map_or(self.now(), |repo| repo.seen_at.min(self.now()))
    }

    pub(crate) fn window(&self) -> Window {
        self.filter().days().window(self.filter().tz)
    }

    /// The period to compare with.
    pub(super) fn window_before(&self) -> Window {
        self.filter().against.window(self.filter().tz)
    }

    /// For figures on merges, and comparisons.
    pub(crate) fn merge_context(&self) -> Context {
        self.context_with(self.reader.merge_bots())
    }

    pub(super) fn context_with(&self, bots: Bots) -> Context {
        let mut context = self.context.clone();
        context.filter.bots = bots;
        context
    }

    /// The forge of the repository that reports call `name`.
    pub(crate) fn forge_of(&self, name: &str) -> Forge {
        let mut repos = self.reader.visible.values();
        repos
            .find(|repo| self.reader.repo_name(repo.id) == name)
            .map(|repo| repo.forge())
            .unwrap_or_default()
    }

    /// The address of a page on the repository's forge. Generated history has none.
    pub(super) fn forge_link(&self, repo: RepoId, page: ForgePage) -> Option<String> {
        self.reader.visible.get(&repo)?.link(page)
    }
}

/// The picked repositories whose data ends before `now`, the earliest first.
pub(crate) fn repos_behind(reader: &Reader, now: Time) -> Vec<&Repo> {
    let picked = reader.repos.iter().map(|id| &reader.visible[id]);
    let mut behind = Vec::from_iter(picked.filter(|repo| reader.is_behind(repo, now)));
    behind.sort_by_key(|repo| (repo.seen_at, &repo.name));
    behind
}

fn default_range(reader: &Reader, today: NaiveDate, tz: Tz) -> Range {
    let window_of = |range: Range| range.days().map(|days| Bucket::ending(today, days).window(tz));
    let Some(year) = window_of(Range::Year) else { return Range::All };
    let enough_since = reader.nth_latest_merge(ENOUGH_MERGES, year);
    let holds = |range: &Range| window_of(*range).is_some_and(|w| Some(w.start) <= enough_since);
    Range::ALL.iter().copied().find(holds).unwrap_or(Range::All)
}
