//! The list of pull requests behind any figure.

use super::columns::Parts;
use super::scope::Focus;
use super::sql::{Binds, all_of, expression, is_among};
use super::{Reader, Result, Window};
use crate::dimensions::ItemSet;
use crate::model::{
    Bots, Dated, ItemKey, ListFilter, Measure, Outcome, Paging, PullState, RepoId, Sort, Stage,
    Time, Turn,
};
use crate::store::items::split;

#[derive(Debug, sqlx::FromRow)]
pub struct PullRow {
    pub repo_id: RepoId,
    pub number: i32,
    pub title: String,
    pub author: String,
    pub author_is_bot: bool,
    pub state: PullState,
    pub stage: Option<Stage>,
    pub waiting_on: Option<Turn>,
    pub waiting_since: Option<Time>,
    pub opened_at: Time,
    pub ended_at: Option<Time>,
    pub base: Option<String>,
    pub labels: Vec<String>,
    pub lines: Option<i32>,
    pub rounds: Option<i32>,
    pub slack: i32,
    pub time_to_merge: Option<i32>,
    pub open_to_merge: Option<i32>,
    pub first_review: Option<i32>,
    pub first_response: Option<i32>,
    pub measured: Option<i32>,
    pub owner: Option<String>,
    /// Seconds in each stage, and then in each turn.
    pub times: Vec<Option<i32>>,
    pub reviewed: Option<bool>,
    pub responded: Option<bool>,
    pub has_conflict: Option<bool>,
    #[sqlx(skip)]
    pub failing_checks: Vec<String>,
}

/// A list's pull requests, as a table with its conditions.
struct Narrowed {
    rows: String,
    /// It is a search that finds few of them.
    are_few: bool,
}

/// A search stops counting here, since a common word is in many titles.
pub(crate) const MOST_COUNTED: i64 = 1000;

impl Reader {
    /// These pull requests, in this order.
    pub async fn pull_rows(&mut self, keys: &[ItemKey], measure: Measure) -> Result<Vec<PullRow>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let mut binds = Binds::default();
        let (repos, numbers) = split(keys.iter().copied());
        let keys = format!("unnest({}, {})", binds.add(repos), binds.add(numbers));
        let named =
            |measure: Measure| format!("{} AS {measure}", expression(measure, self.clock()));
        let measures = [
            Measure::TimeToMerge,
            Measure::OpenToMerge,
            Measure::FirstReview,
            Measure::FirstResponse,
        ];
        let stages = Stage::ALL.iter().map(|stage| Measure::from(*stage));
        let times = stages.chain([Measure::OnReviewers, Measure::OnAuthor, Measure::OnMerge]);
        let times =
            Vec::from_iter(times.map(|measure| expression(measure, self.clock()))).join(", ");
        let sql = format!(
            "SELECT repo_id, number, author_is_bot, state, stage, waiting_on, waiting_since,
                 opened_at, ended_at, base, labels, lines, rounds, slack, {}, {} AS measured,
                 ARRAY[{times}] AS times, reviewed, responded, has_conflict,
                 (SELECT login FROM actors WHERE id = author_id) AS author,
                 (SELECT login FROM actors WHERE id = owner_id) AS owner,
                 (SELECT header->'title'->>'value' FROM items i
                  WHERE i.repo_id = p.repo_id AND i.number = p.number) AS title
             FROM {keys} WITH ORDINALITY AS key (repo_id, number, place)
             JOIN {} p USING (repo_id, number) ORDER BY place",
            measures.map(named).join(", "),
            expression(measure, self.clock()),
            self.facts_for("pull_facts", &format!("SELECT * FROM {keys}"), &mut binds),
        );
        let mut rows: Vec<PullRow> = self.all(sql, binds).await?;
        let open = rows.iter().filter(|row| row.state == PullState::Open);
        let open = ItemSet::from_iter(open.map(|row| (row.repo_id, row.number)));
        if open.parts().next().is_none() {
            return Ok(rows);
        }
        let failing = self.failing_among(&open).await?;
        for row in &mut rows {
            let Some(failing) = failing.get(&(row.repo_id, row.number)) else { continue };
            row.failing_checks.clone_from(&failing.checks);
            if failing.blocked_since.is_some() {
                (row.waiting_on, row.waiting_since) = (Some(Turn::Author), failing.blocked_since);
            }
        }
        Ok(rows)
    }

    pub async fn count_pulls(&mut self, window: Window, list_filter: &ListFilter) -> Result<i64> {
        let mut binds = Binds::default();
        let Narrowed { rows, .. } =
            self.narrowed(window, list_filter, self.list_bots(list_filter), &mut binds).await?;
        let most = binds.add(list_filter.q.as_ref().map(|_| MOST_COUNTED));
        let sql = format!("SELECT count(*) FROM (SELECT FROM {rows} LIMIT {most}) found");
        Ok(self.one::<(i64,)>(sql, binds).await?.0)
    }

    /// The bots' pull requests that a list leaves out though the filter does not ask it to.
    pub(crate) async fn count_left_out(
        &mut self,
        window: Window,
        list_filter: &ListFilter,
    ) -> Result<i64> {
        if self.list_bots(list_filter) == self.bots() {
            return Ok(0);
        }
        let mut binds = Binds::default();
        let Narrowed { rows, .. } =
            self.narrowed(window, list_filter, Bots::Only, &mut binds).await?;
        let sql = format!("SELECT count(*) FROM {rows} AND owner_id IS NULL");
        Ok(self.one::<(i64,)>(sql, binds).await?.0)
    }

    /// The sort key, repository and number of a page of the list, and of one row more.
    pub async fn page_of_pulls(
        &mut self,
        window: Window,
        list_filter: &ListFilter,
        paging: &Paging,
    ) -> Result<Vec<(i64, RepoId, i32)>> {
        Ok(self.counted_page(window, list_filter, paging).await?.0)
    }

    /// The same, with the list's total if finding the page has counted it.
    pub(crate) async fn counted_page(
        &mut self,
        window: Window,
        list_filter: &ListFilter,
        paging: &Paging,
    ) -> Result<(Vec<(i64, RepoId, i32)>, Option<i64>)> {
        let mut binds = Binds::default();
        let date = match list_filter.dated {
            Some(Dated::Merged | Dated::Closed) => "ended_at",
            _ => "opened_at",
        };
        let measure = list_filter.sort_by.or(list_filter.measure).unwrap_or(Measure::TimeToMerge);
        let measure = expression(measure, self.clock());
        let sort = list_filter.sort.unwrap_or(Sort::Newest);
        let key = match sort {
            Sort::Newest => format!("-date_part('epoch', {date})"),
            Sort::Oldest => format!("date_part('epoch', {date})"),
            Sort::Slowest => format!("-({measure})"),
            Sort::Fastest => measure,
            Sort::Largest => "-lines".to_owned(),
            Sort::Smallest => "lines".to_owned(),
        };
        let key = format!("coalesce(({key})::bigint, {})", i64::MAX);
        let name = r#"(SELECT name FROM repos WHERE id = repo_id) COLLATE "C""#;
        let after = paging.cursor.as_ref().map_or("true".to_owned(), |cursor| {
            let (last, number) = (binds.add(cursor.key), binds.add(cursor.number));
            format!("({key}, number, {name}) > ({last}, {number}, {})", binds.add(&cursor.repo))
        });
        let limit = paging.limit.saturating_add(1).min(i32::MAX as usize);
        let Narrowed { rows, are_few } =
            self.narrowed(window, list_filter, self.list_bots(list_filter), &mut binds).await?;
        // The newest of many are read from an index, so that the rest need not be sorted.
        let order = if sort == Sort::Newest && !are_few {
            format!("{date} DESC")
        } else {
            "key".to_owned()
        };
        let total = match are_few && paging.cursor.is_none() {
            true => format!("least(count(*) OVER (), {MOST_COUNTED})"),
            false => "NULL::bigint".to_owned(),
        };
        let sql = format!(
            "SELECT * FROM (
                 SELECT {key} AS key, repo_id, number, {total} FROM {rows} AND {after}
                 ORDER BY {order} FETCH FIRST {limit} ROWS WITH TIES
             ) first ORDER BY key, number, {name} LIMIT {limit}"
        );
        let rows: Vec<(i64, RepoId, i32, Option<i64>)> = self.all(sql, binds).await?;
        let total = rows.first().and_then(|row| row.3);
        Ok((rows.into_iter().map(|(key, repo, number, _)| (key, repo, number)).collect(), total))
    }

    /// What a list does with bots' pull requests: the same as the figures that lead to it.
    pub fn list_bots(&self, list_filter: &ListFilter) -> Bots {
        let names_a_bot = list_filter.bot.is_some() || list_filter.role.is_some();
        match list_filter.dated {
            _ if list_filter.counted_by.is_some() => self.merge_bots(),
            Some(Dated::Merged) if !names_a_bot => self.merge_bots(),
            _ => self.bots(),
        }
    }

    async fn narrowed(
        &mut self,
        window: Window,
        list_filter: &ListFilter,
        bots: Bots,
        binds: &mut Binds,
    ) -> Result<Narrowed> {
        let counted = match list_filter.counted_by {
            Some(metric) => Some(self.counted_by(metric.0, window, list_filter.in_share).await?),
            None => None,
        };
        let mut with_value = ItemSet::default();
        if let Some(dimension) = list_filter.without {
            self.each_value(dimension.0, Parts::Picked, |part, _, bits| with_value.add(part, bits))
                .await?;
        }
        let blocked = match list_filter.waiting_on {
            Some(turn) => Some((turn, self.blocked().await?)),
            None => None,
        };
        let commenters = match &list_filter.commenter {
            Some(login) => Some(self.accounts_named(std::slice::from_ref(login)).await?),
            None => None,
        };
        let found = match &list_filter.q {
            Some(text) => Some(self.found_by(text, binds).await?),
            None => None,
        };
        let are_few = found.as_ref().is_some_and(|found| found.is_rare);
        let dated = list_filter.dated.unwrap_or(Dated::Active);
        let on_requests = list_filter.request.is_some() || list_filter.asked_team.is_some();
        let bot = bot_ids(list_filter, binds);
        let focus =
            if list_filter.is_about_reviewers() { Focus::Reviewers } else { Focus::Authors };
        let with_rows = |table, mut conditions: Vec<String>, in_window: bool, binds: &mut Binds| {
            conditions.extend(in_window.then(|| window.holds("at", binds)));
            with_one_of(&self.activity(table, focus, binds), conditions)
        };
        let by_bot = bot.as_ref().map(|ids| format!("actor_id IN {ids}"));
        let mut conditions = self.on_columns(list_filter, binds);
        if let Some((turn, blocked)) = blocked {
            let is_blocked = is_among(&blocked, binds);
            conditions.push(format!(
                "ended_at IS NULL AND CASE WHEN {is_blocked} THEN 'author' ELSE waiting_on END = '{turn}'"
            ));
        }
        conditions.extend(counted.map(|items| is_among(&items, binds)));
        conditions.extend(list_filter.without.map(|_| is_among(&!with_value, binds)));
        conditions.extend(found.map(|found| found.condition));
        match dated {
            Dated::Active => conditions.push(window.overlaps(binds)),
            Dated::Opened => conditions.push(window.holds("opened_at", binds)),
            Dated::Merged | Dated::Closed => {
                conditions
                    .push(format!("state = '{dated}' AND {}", window.holds("ended_at", binds)));
            }
            Dated::Reviewed => {
                let by = by_bot.unwrap_or("NOT is_bot".to_owned());
                conditions.push(with_rows("review_facts", vec![by], true, binds));
            }
            Dated::Commented => {
                conditions.push(with_rows("comment_facts", Vec::from_iter(by_bot), true, binds));
            }
            Dated::Requested | Dated::Any => {}
        }
        if let Some(ids) = commenters {
            let by = format!("actor_id = ANY({})", binds.add(ids));
            conditions.push(with_rows("comment_facts", vec![by], dated == Dated::Commented, binds));
        }
        if !matches!(dated, Dated::Reviewed | Dated::Commented) {
            conditions.extend(bot.map(|ids| format!("author_id IN {ids}")));
        }
        if on_requests || dated == Dated::Requested {
            let outcome = list_filter.request.map(|outcome| format!("outcome = '{outcome}'"));
            let team = list_filter.asked_team.as_ref().map(|slug| slug.to_lowercase());
            let team = team.map(|slug| format!("team = {}", binds.add(slug)));
            let in_window = dated == Dated::Requested
                || (dated != Dated::Any && list_filter.request != Some(Outcome::Pending));
            let wanted = outcome.into_iter().chain(team).collect();
            conditions.push(match list_filter.request {
                Some(Outcome::Pending) if !in_window => {
                    with_one_of(&self.pending_now(binds), wanted)
                }
                _ => with_rows("request_facts", wanted, in_window, binds),
            });
        }
        let pulls = self.pulls(focus, bots, binds);
        Ok(Narrowed { rows: format!("{pulls} p WHERE {}", all_of(conditions)), are_few })
    }

    fn on_columns(&self, list_filter: &ListFilter, binds: &mut Binds) -> Vec<String> {
        let n = list_filter;
        let measure = expression(n.measure.unwrap_or(Measure::TimeToMerge), self.clock());
        let lines = n.size.map(|size| size.lines().into_inner());
        let conditions = [
            n.state.map(|state| format!("state = '{state}'")),
            n.stage.map(|stage| format!("stage = '{stage}'")),
            n.unreviewed.map(|unreviewed| format!("reviewed = {}", !unreviewed)),
            n.responded.map(|responded| format!("responded = {responded}")),
            n.bot_reviewed.map(|by_bot| format!("bot_reviewed = {by_bot}")),
            n.measure.map(|_| format!("{measure} IS NOT NULL")),
            n.min.map(|least| format!("{measure} >= {}", binds.add(least))),
            n.max.map(|most| format!("{measure} <= {}", binds.add(most))),
            lines.map(|(least, most)| format!("lines BETWEEN {least} AND {most}")),
            n.min_rounds.map(|least| format!("rounds >= {least}")),
            n.max_rounds.map(|most| format!("rounds <= {most}")),
        ];
        conditions.into_iter().flatten().collect()
    }
}

/// The pull request has one of these rows that meets the conditions.
fn with_one_of(rows: &str, conditions: Vec<String>) -> String {
    format!(
        "(repo_id, number) IN (SELECT repo_id, number FROM {rows} a WHERE {})",
        all_of(conditions)
    )
}

/// The bots that `bot` and `role` name, as a subquery.
fn bot_ids(list_filter: &ListFilter, binds: &mut Binds) -> Option<String> {
    let mut conditions = Vec::from_iter(list_filter.role.map(|role| format!("role = '{role}'")));
    if let Some(bot) = &list_filter.bot {
        conditions.push(match bot.parse::<i64>() {
            Ok(id) => format!("github_id = {}", binds.add(id)),
            Err(_) => format!("lower(login) = {}", binds.add(bot.to_lowercase())),
        });
    }
    (!conditions.is_empty()).then(|| {
        format!("(SELECT id FROM actors WHERE role IS NOT NULL AND {})", all_of(conditions))
    })
}
