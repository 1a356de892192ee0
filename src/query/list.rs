//! The list of pull requests behind any figure.

use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::{Focus, Picking, Reader};
use crate::model::dimensions::TEAM;
use crate::model::{
    Act, ActorId, Asked, Bots, Cursor, Dated, ListFilter, Measure, Outcome, Paging, PullState,
    RepoId, Request, Search, Sort, TitleWords, Window,
};
use crate::settings::Agreed;
use crate::snapshot::Entry;
use crate::store::repos::Repo;

/// A search stops counting here, since a common word is in many titles.
pub(crate) const MOST_COUNTED: i64 = 1000;

/// Where a pull request stands in a list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place<'a> {
    key: i64,
    pub number: i32,
    repo_name: &'a str,
    pub repo: RepoId,
}

impl Place<'_> {
    pub(crate) fn cursor(self) -> Cursor {
        Cursor { key: self.key, number: self.number, repo: self.repo_name.to_owned() }
    }
}

pub(crate) struct Page<'a> {
    pub places: Vec<Place<'a>>,
    pub has_more: bool,
    /// On all pages.
    pub total: i64,
    /// Bots' pull requests that fit, and that the list leaves out though the filter does not ask it to.
    pub bots_left_out: i64,
}

/// What a list asks beyond the filter, with its names looked up.
struct Narrowing<'a> {
    reader: &'a Reader,
    wanted: &'a ListFilter,
    window: Window,
    picking: Picking,
    /// Those that `bot` and `role` name.
    bots: Option<FxHashSet<ActorId>>,
    commenters: Option<Vec<ActorId>>,
    asked_team: Option<Asked>,
    /// With `agreement`: each team that has one, of those that the filter picks.
    agreed: Option<Vec<(String, Agreed<'a>)>>,
}

struct Sought {
    /// With the repositories that it must be in, if the search names any.
    number: Option<(i32, Option<Vec<RepoId>>)>,
    words: TitleWords,
}

impl Reader {
    /// What a list does with bots' pull requests: the same as the figures that lead to it.
    pub(crate) fn list_bots(&self, wanted: &ListFilter) -> Bots {
        let names_a_bot = wanted.bot.is_some() || wanted.role.is_some();
        match wanted.dated {
            _ if wanted.counted_by.is_some() || wanted.agreement.is_some() => self.merge_bots(),
            Some(Dated::Merged) if !names_a_bot => self.merge_bots(),
            _ => self.bots(),
        }
    }

    pub(crate) fn page(&self, window: Window, wanted: &ListFilter, paging: &Paging) -> Page<'_> {
        let (narrowing, bots) = (Narrowing::new(self, window, wanted), self.list_bots(wanted));
        let sought = wanted.q.as_deref().map(|text| self.sought(text));
        let after =
            paging.cursor.as_ref().map(|cursor| (cursor.key, cursor.number, cursor.repo.as_str()));
        let (most, mut first) = (paging.limit.saturating_add(1), BinaryHeap::<Place<'_>>::new());
        let (mut total, mut bots_left_out) = (0, 0);
        let any_time = wanted.dated == Some(Dated::Any);
        self.pulls(narrowing.picking, if any_time { Window::ALL_TIME } else { window }).for_each(
            |pull| {
                if !narrowing.admits(pull) {
                    return;
                }
                let is_found = || sought.as_ref().is_none_or(|sought| sought.is(pull));
                if !pull.passes(bots) {
                    bots_left_out += i64::from(is_found());
                    return;
                }
                let key = self.sort_key(pull, wanted, window);
                let is_too_late =
                    first.len() == most && first.peek().is_some_and(|last| last.key < key);
                let is_counted = sought.is_none() || total < MOST_COUNTED;
                if (is_too_late && !is_counted) || !is_found() {
                    return;
                }
                total += i64::from(is_counted);
                if !is_too_late {
                    let (number, repo, repo_name) =
                        (pull.number, pull.repo.id, self.repo_name(pull.repo.id));
                    first.extend((Some((key, number, repo_name)) > after).then_some(Place {
                        key,
                        number,
                        repo_name,
                        repo,
                    }));
                    if first.len() > most {
                        first.pop();
                    }
                }
            },
        );
        let mut places = first.into_sorted_vec();
        let has_more = places.len() > paging.limit;
        places.truncate(paging.limit);
        Page { places, has_more, total, bots_left_out }
    }

    /// The wait that a list is about.
    pub(crate) fn listed_wait(
        &self,
        pull: Entry<'_>,
        wanted: &ListFilter,
        window: Window,
    ) -> Option<i32> {
        match wanted.counted_wait() {
            Some(metric) => self.value_in(metric, pull, window),
            None => pull.measure(wanted.measure.unwrap_or(Measure::TimeToMerge), self.clock()),
        }
    }

    /// A pull request that lacks the value comes last.
    fn sort_key(&self, pull: Entry<'_>, wanted: &ListFilter, window: Window) -> i64 {
        let date = match wanted.dated {
            Some(Dated::Merged | Dated::Closed) => pull.ended_at.get(),
            _ => pull.opened_at.get(),
        };
        let measured = || match wanted.sort_by {
            Some(measure) => pull.measure(measure, self.clock()).map(i64::from),
            None => self.listed_wait(pull, wanted, window).map(i64::from),
        };
        let key = match wanted.sort.unwrap_or(Sort::Newest) {
            Sort::Newest => Some(-date),
            Sort::Oldest => Some(date),
            Sort::Slowest => measured().map(|seconds| -seconds),
            Sort::Fastest => measured(),
            Sort::Largest => pull.lines.get().map(|lines| -i64::from(lines)),
            Sort::Smallest => pull.lines.get().map(i64::from),
        };
        key.unwrap_or(i64::MAX)
    }

    fn sought(&self, text: &str) -> Sought {
        let Search { reference, words } = Search::parse(text);
        let repos_called = |path: String| {
            let endings = path.match_indices('/').map(|(place, _)| &path[place + 1..]);
            let mut names = [path.as_str()].into_iter().chain(endings);
            let named = names.find_map(|name| self.repo_named(name).ok());
            let has_it_as_last_part = |repo: &&Repo| {
                repo.name.rsplit('/').next().is_some_and(|last| last.eq_ignore_ascii_case(&path))
            };
            let repos = named.into_iter().chain(self.visible.values().filter(has_it_as_last_part));
            Vec::from_iter(repos.map(|repo| repo.id))
        };
        Sought {
            number: reference.map(|reference| (reference.number, reference.repo.map(repos_called))),
            words: TitleWords::new(words),
        }
    }
}

impl Sought {
    fn is(&self, pull: Entry<'_>) -> bool {
        let has_number = self.number.as_ref().is_some_and(|(number, repos)| {
            pull.number == *number && repos.as_ref().is_none_or(|ids| ids.contains(&pull.repo.id))
        });
        has_number || self.words.fit(pull.title())
    }
}

impl<'a> Narrowing<'a> {
    fn new(reader: &'a Reader, window: Window, wanted: &'a ListFilter) -> Self {
        let bots = (wanted.bot.is_some() || wanted.role.is_some()).then(|| {
            let bots = reader.accounts().all().filter(|account| account.role.is_some());
            let named = bots.filter(|account| {
                let is_it = |name: &String| match name.parse::<i64>() {
                    Ok(id) => account.github_id == Some(id),
                    Err(_) => account.login.to_lowercase() == name.to_lowercase(),
                };
                wanted.bot.as_ref().is_none_or(is_it)
                    && wanted.role.is_none_or(|role| account.role == Some(role))
            });
            named.map(|account| account.id).collect()
        });
        Self {
            reader,
            wanted,
            window,
            picking: reader.picking(match wanted.with_owed {
                _ if wanted.is_about_reviewers() => Focus::Reviewers,
                Some(true) => Focus::WithOwed,
                _ => Focus::Authors,
            }),
            bots,
            agreed: wanted.agreement.map(|rule| {
                let (settings, mut agreed) = (&reader.rules.settings, Vec::new());
                for team in reader.teams().keys().filter(|team| reader.picks_team(team)) {
                    agreed.push((team.clone(), settings.agreed(team, rule)));
                }
                agreed
            }),
            commenters: wanted.commenter.as_ref().map(|login| reader.accounts().meant_by(login)),
            asked_team: wanted.asked_team.as_ref().map(|slug| Asked::Team(slug.to_lowercase())),
        }
    }

    fn admits(&self, pull: Entry<'_>) -> bool {
        let (wanted, reader) = (self.wanted, self.reader);
        let is_counted = |metric: crate::model::metrics::MetricName| {
            let value = reader.value_in(metric.0, pull, self.window);
            value
                .is_some_and(|value| wanted.in_share.is_none_or(|in_share| in_share == (value > 0)))
        };
        self.has_date(pull)
            && self.has_fields(pull)
            && self.has_request(pull)
            && wanted.counted_by.is_none_or(is_counted)
            && self.agreed.as_ref().is_none_or(|all| {
                let teams = reader.names_of(&TEAM, pull);
                let verdicts = all
                    .iter()
                    .filter(|(team, _)| teams.contains(team))
                    .filter_map(|(_, agreed)| reader.kept(agreed, pull));
                verdicts.into_iter().any(|(is_kept, _)| wanted.in_share != Some(!is_kept))
            })
            && wanted.without.is_none_or(|dimension| !reader.has_value(dimension.0, pull))
    }

    fn dated(&self) -> Dated {
        self.wanted.dated.unwrap_or(Dated::Active)
    }

    fn has_date(&self, pull: Entry<'_>) -> bool {
        let (dated, holds) = (self.dated(), |at| self.window.holds()(at));
        let admits = |act: &&Act| self.reader.admits_act(self.picking, act);
        let is_named_bot = |id: ActorId| self.bots.as_ref().map(|bots| bots.contains(&id));
        let is_in_window = match dated {
            Dated::Active => self.window.overlaps()(&pull),
            Dated::Opened => holds(pull.opened_at),
            Dated::Merged => pull.is_merged() && holds(pull.ended_at),
            Dated::Closed => pull.state == Some(PullState::Closed) && holds(pull.ended_at),
            Dated::Reviewed => (pull.reviews().iter().filter(admits)).any(|review| {
                holds(review.when.at) && is_named_bot(review.actor).unwrap_or(!review.is_bot)
            }),
            Dated::Commented => (pull.comments().iter().filter(admits)).any(|comment| {
                holds(comment.when.at) && is_named_bot(comment.actor) != Some(false)
            }),
            Dated::BotActed => pull.bot_deeds().iter().any(|done| {
                let is_wanted = |kind| self.wanted.bot_did.is_none_or(|wanted| wanted == kind);
                holds(done.at)
                    && is_named_bot(done.bot) != Some(false)
                    && done.deed.kind().is_some_and(is_wanted)
            }),
            Dated::Requested | Dated::Any => true,
        };
        let has_commented = |people: &Vec<ActorId>| {
            let mut theirs = pull
                .comments()
                .iter()
                .filter(admits)
                .filter(|comment| people.contains(&comment.actor));
            theirs.any(|comment| dated != Dated::Commented || holds(comment.when.at))
        };
        is_in_window
            && (matches!(dated, Dated::Reviewed | Dated::Commented | Dated::BotActed)
                || is_named_bot(pull.author) != Some(false))
            && self.commenters.as_ref().is_none_or(has_commented)
    }

    fn has_request(&self, pull: Entry<'_>) -> bool {
        let (dated, outcome) = (self.dated(), self.wanted.request);
        if dated != Dated::Requested && outcome.is_none() && self.asked_team.is_none() {
            return true;
        }
        let is_pending = outcome == Some(Outcome::Pending);
        let must_be_in_window = dated == Dated::Requested || (dated != Dated::Any && !is_pending);
        let fits = |request: &Request| {
            let is_picked = match is_pending && !must_be_in_window {
                true => self.reader.admits_pending(request),
                false => self.reader.admits_request(self.picking, request),
            };
            is_picked
                && !(request.is_assignment && must_be_in_window)
                && outcome.is_none_or(|outcome| outcome == request.outcome)
                && self.asked_team.as_ref().is_none_or(|team| *team == request.asked)
                && (!must_be_in_window || self.window.holds()(request.when.at))
        };
        pull.requests().iter().any(fits)
    }

    fn has_fields(&self, pull: Entry<'_>) -> bool {
        fn is<T: PartialEq>(wanted: Option<T>, found: impl FnOnce() -> Option<T>) -> bool {
            wanted.is_none() || wanted == found()
        }
        let wanted = self.wanted;
        let measure = wanted.measure.unwrap_or(Measure::TimeToMerge);
        let measured = || pull.measure(measure, self.reader.clock()).map(i64::from);
        let rounds = || pull.rounds.get().map(i64::from);
        is(wanted.state, || pull.state)
            && is(wanted.stage, || Some(pull.open()?.stage))
            && is(wanted.waiting_on, || Some(self.reader.open_pull(pull)?.waiting_on))
            && is(wanted.unreviewed, || Some(!pull.reviewed?))
            && is(wanted.responded, || pull.responded)
            && is(wanted.bot_reviewed, || Some(pull.bot_reviewed))
            && wanted.measure.is_none_or(|_| measured().is_some())
            && wanted.min.is_none_or(|least| measured().is_some_and(|seconds| seconds >= least))
            && wanted.max.is_none_or(|most| measured().is_some_and(|seconds| seconds <= most))
            && wanted
                .min_rounds
                .is_none_or(|least| rounds().is_some_and(|rounds| rounds >= least.into()))
            && wanted
                .max_rounds
                .is_none_or(|most| rounds().is_some_and(|rounds| rounds <= most.into()))
    }
}
