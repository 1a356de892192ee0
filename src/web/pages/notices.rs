//! What a page says at its top about the data behind it.

use askama::Template;

use super::parts::Linked;
use crate::model::{Excluded, Query, TeamPicks, dimensions};
use crate::query::{Reader, Unmatched};
use crate::reports::{Bucket, Context, View};
use crate::sources::forge::Gap;
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;

/// Repositories named in a notice. The status page has the rest.
const MOST_NAMED: usize = 3;
const LAST_DAYS: i64 = 90;

pub(super) const FIRST_IN_THE_DATA: &str = "This history was imported from files, so a first pull request \
    is the first in those files. Where they begin, everyone looks new.";

#[derive(Template, Default)]
#[template(path = "parts/notice.html")]
pub(crate) struct Notice {
    text: String,
    suggestion: Option<Suggestion>,
    links: Vec<Linked>,
    is_finding: bool,
}

/// A change to the settings: a button for an admin, and a line for the file.
#[derive(Template)]
#[template(path = "parts/suggestion.html")]
pub(crate) struct Suggestion {
    /// Each with its `action`. Others than admins have none.
    buttons: Vec<(&'static str, String)>,
    fields: Vec<(String, String)>,
    line: String,
}

impl Suggestion {
    pub(crate) fn new(
        request: &RequestContext,
        buttons: Vec<(&'static str, String)>,
        fields: Query,
        line: String,
    ) -> Self {
        let back = format!("{}{}", request.path, request.filter.to_query().join(&request.own));
        let may_change = request.viewer.is_admin;
        Self {
            buttons: if may_change { buttons } else { Vec::new() },
            fields: fields.and("back", back).pairs().to_vec(),
            line,
        }
    }
}

impl Notice {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(super) fn of_finding(link: Option<Linked>, text: String) -> Self {
        Self { links: Vec::from_iter(link), is_finding: true, ..Self::new(text) }
    }

    pub(crate) fn linking(mut self, text: impl Into<String>, href: String) -> Self {
        self.links.push(Linked::new(text, Link::page(href)));
        self
    }

    pub(crate) fn suggesting(self, suggestion: Suggestion) -> Self {
        Self { suggestion: Some(suggestion), ..self }
    }
}

/// `has_window` is whether the window applies to the page.
pub(super) fn about_data(
    request: &RequestContext,
    context: &Context,
    has_window: bool,
) -> Vec<Notice> {
    let data = &context.data;
    let states = [
        (
            data.individuals_hidden
                && ["/reviewers", "/areas", "/compare", "/queue"].contains(&&*request.path),
            "Figures about individuals are hidden on this server. People who sign in see their own.",
        ),
        (data.incomplete, "History is incomplete: older pull requests are still being read."),
        (
            data.stale_approvals,
            "The approval patterns have changed. Comments are not stored, so import or sync the \
             sources again to apply them.",
        ),
    ];
    let states = states.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| Notice::new(text));
    let unmatched =
        data.unmatched.iter().take(MOST_NAMED).map(|name| unmatched(request, context, name));
    states
        .chain(no_data(request, context))
        .chain(end_of_data(request, context, has_window))
        .chain(excluded(context))
        .chain(unmatched)
        .collect()
}

/// Without it, an empty server's pages read like an all-clear. The overview says so itself.
fn no_data(request: &RequestContext, context: &Context) -> Option<Notice> {
    let is_empty = context.data.repositories == 0 && context.filter.asked.not.is_empty();
    let (text, href) = match request.viewer.is_admin {
        true => ("Connect a forge, load files or open the sample", "/setup"),
        false => ("See whether a sync is under way", "/status"),
    };
    let notice = Notice::new("There is no data yet, so nothing on this page is measured.");
    (is_empty && request.path != "/").then(|| notice.linking(text.to_owned(), href.to_owned()))
}

/// Says which permission would bring what these repositories hide from sync.
pub(super) fn hidden_from_sync(view: &View, repos: &[String], gap: Gap) -> Option<Notice> {
    let place = match repos {
        [] => return None,
        [only] => only.clone(),
        _ => words::plural(repos.len() as i64, "repository"),
    };
    Some(Notice::new(format!("In {place}, {}", gap.explain(view.forge_of(&repos[0]), 1))))
}

fn excluded(Context { filter, data }: &Context) -> Option<Notice> {
    let count = Some(data.excluded).filter(|count| *count > 0)?;
    let mut notice = Notice::new(format!(
        "The settings exclude {} that {} open in this period.",
        words::plural(count, "pull request"),
        if count == 1 { "was" } else { "were" }
    ));
    let list = filter.dated().without(&["bots"]).and("excluded", Excluded::Only);
    notice.links.push(Linked::new("See which", Link::list(list, count)));
    Some(notice)
}

fn end_of_data(request: &RequestContext, context: &Context, has_window: bool) -> Option<Notice> {
    let Context { filter, data } = context;
    let day = |time| words::day(filter.day_of(time));
    let (first, last) = (data.behind.first()?, data.fresh_at?);
    let is_all = data.repositories_behind == data.repositories;
    let (ends, then) = if is_all && day(first.data_ends_at) == day(last) {
        (format!("The data ends on {}", words::moment(last, filter)), "at that moment")
    } else {
        let named = data.behind.iter().take(MOST_NAMED);
        let named = named.map(|behind| format!("{} ({})", behind.repo, day(behind.data_ends_at)));
        let named = words::list(&Vec::from_iter(named), "and");
        (format!("The data ends in the past for {named}"), "where each one's data ends")
    };
    let judged = match filter.as_of == Some(data.now) {
        true => "Waits are counted as if nothing happened after that".to_owned(),
        false => format!("Waits, targets and due dates are judged {then}"),
    };
    let mut notice = Notice::new(format!("{ends}. {judged}."));
    let unnamed = data.repositories_behind.saturating_sub(MOST_NAMED);
    if unnamed > 0 && then != "at that moment" {
        let more = words::plural(unnamed as i64, "repository");
        notice =
            notice.linking(format!("The same goes for {more} more"), "/status#imported".into());
    }
    if let Some(end) = context.ends_before_window().filter(|_| has_window) {
        notice.text += " The chosen days lie after it.";
        let query = filter
            .during(Bucket::ending(filter.day_of(end), LAST_DAYS))
            .chosen()
            .join(&request.own);
        let text = format!("Show the last {LAST_DAYS} days of data");
        notice = notice.linking(text, format!("{}{query}", request.path));
    }
    Some(notice)
}

fn unmatched(request: &RequestContext, context: &Context, unmatched: &Unmatched) -> Notice {
    let Unmatched { parameter, value, suggestion, is_left_out } = unmatched;
    let shown = words::clip(value, 60);
    let notice = Notice::new(match *parameter {
        "team" => {
            format!("The settings put “{shown}” in this team, but nobody of that name is stored.")
        }
        name => match dimensions::named(name)
            .ok()
            .filter(|dimension| dimension.values != dimensions::Values::People)
        {
            Some(dimension) => format!("There is no {} “{shown}”.", dimension.label.to_lowercase()),
            None => format!("Nobody called “{shown}” is stored."),
        },
    });
    let parameter = &format!("{}{parameter}", if *is_left_out { "not_" } else { "" });
    let Some(suggestion) = suggestion else { return notice };
    let (question, query) =
        (format!("Did you mean {suggestion}?"), context.filter.live().join(&request.own));
    if !query.pairs().contains(&(parameter.to_string(), value.clone())) {
        return Notice::new(format!("{} {question}", notice.text));
    }
    let query = query.without_value(parameter, value).and(parameter, suggestion);
    notice.linking(question, format!("{}{query}", request.path))
}

/// For a page on which `team` picks the people who review, and not whose pull requests they are.
pub(super) fn team_picks_reviewers(context: &Context) -> Option<Notice> {
    let teams = &context.filter.team;
    (!teams.is_empty() && context.filter.asked.team_picks != Some(TeamPicks::Authors)).then(|| {
        Notice::new(format!(
            "Here team {} picks the reviewers: its members' reviews and requests count on \
             everyone's pull requests.",
            words::list(teams, "or")
        ))
    })
}

/// Suggests the pattern that would count a repository's informal approvals.
pub(super) fn uncounted_approvals(request: &RequestContext, reader: &Reader) -> Option<Notice> {
    let habit = reader.uncounted_approvals()?;
    let settings = &reader.rules.settings;
    let known = settings.approval_patterns.iter().map(|pattern| pattern.0.as_str());
    // TOML's single quotes keep backslashes, but cannot hold a quote.
    let quote =
        |text: &str| if text.contains('\'') { format!("{text:?}") } else { format!("'{text}'") };
    let patterns = Vec::from_iter(known.chain([habit.word.pattern()]).map(quote)).join(", ");
    let notice = Notice::new(format!(
        "In {}, {} of {} merged pull requests had a reviewer's “{}” and no approval. The settings can count \
         such comments as approvals.",
        reader.repo_name(habit.repo_id),
        words::count(habit.pulls),
        words::count(habit.merged),
        habit.word,
    ));
    let (button, fields) = (
        ("approval", format!("Count “{}” as approval", habit.word)),
        Query::default().and("value", habit.word.pattern()),
    );
    Some(notice.suggesting(Suggestion::new(
        request,
        vec![button],
        fields,
        format!("approval_patterns = [{patterns}]"),
    )))
}
