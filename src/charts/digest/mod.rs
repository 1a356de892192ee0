//! The standup as sections of lines, for its page and its messages.

mod messages;

pub use messages::markdown_text;

use super::catalog::outlook_in_words;
use super::{Link, words};
use crate::reports::pulls::Pull;
use crate::reports::queue::Waiting;
use crate::reports::standup::{Few, Standup};

const MOST_LINES: usize = 6;

pub struct Digest {
    pub title: String,
    pub scope: String,
    pub is_generated: bool,
    pub sections: Vec<Section>,
    /// The standup's page, from the server's root.
    path: String,
}

pub struct Section {
    pub heading: &'static str,
    pub total: usize,
    /// To all of them.
    pub link: Option<Link>,
    pub lines: Vec<Line>,
    /// What to say when there are none.
    pub none: String,
}

pub struct Line {
    pub text: String,
    pub detail: String,
    /// On this server, and on GitHub.
    pub path: String,
    pub url: Option<String>,
}

impl Digest {
    pub fn new(standup: &Standup) -> Self {
        let (filter, data) = (&standup.context.filter, &standup.context.data);
        let undated = filter.live().without(&["from", "to"]);
        let is_stale = data.fresh_at.is_some_and(|at| filter.day_of(at) < filter.from);
        let line = |pull: &Pull, detail: String| Line {
            text: pull.title.clone(),
            detail: format!(
                "{}#{} · {detail}",
                pull.repo.rsplit('/').next().unwrap_or_default(),
                pull.number
            ),
            path: format!("{}{undated}", Link::pull_path(&pull.repo, pull.number)),
            url: pull.url.clone(),
        };
        let listed = |heading, few: &Few<Pull>, dated| Section {
            heading,
            total: few.total,
            link: Link::list(filter.dated().and("dated", dated), few.total as i64),
            lines: few.pulls.iter().map(|pull| line(pull, pull.author.clone())).collect(),
            none: if is_stale {
                "The data ends before these days.".to_owned()
            } else {
                format!("Nothing was {dated}.")
            },
        };
        let waiting = |heading, few: &Few<Waiting>, query, none| {
            let detail = |row: &Waiting| {
                let waited = words::wait(Some(row.waited), &row.pull, filter.clock);
                format!("{waited} on {}", words::holder(row))
            };
            let lines = few.pulls.iter().map(|row| line(&row.pull, detail(row))).collect();
            Section {
                heading,
                total: few.total,
                link: Link::page(format!("/queue{query}")),
                lines,
                none,
            }
        };
        let overloaded = standup.overloaded.iter().take(MOST_LINES).map(|person| Line {
            text: person.login.clone(),
            detail: words::plural(person.pending, "pending request"),
            path: format!("{}{undated}", Link::person_path(&person.login)),
            url: None,
        });
        let at_risk = standup.milestones_at_risk.iter().take(MOST_LINES).map(|milestone| Line {
            text: milestone.title.clone(),
            detail: format!(
                "{} · {} open · {}",
                milestone.repo,
                milestone.open,
                outlook_in_words(milestone)
            ),
            path: format!("{}{undated}", Link::milestone_path(&milestone.repo, milestone.number)),
            url: milestone.url.clone(),
        });
        let on_time = format!("Nothing has waited on reviewers for over {}.", standup.target);
        let unmoved = "No older pull request changed hands.".to_owned();
        let sections = vec![
            listed("Merged", &standup.merged, "merged"),
            listed("Opened", &standup.opened, "opened"),
            waiting("Stuck", &standup.stuck, undated.clone().and("overdue", true), on_time),
            // No list holds just these.
            Section { link: None, ..waiting("Moved", &standup.moved, undated.clone(), unmoved) },
            Section {
                heading: "Overloaded",
                total: standup.overloaded.len(),
                link: Link::page(format!("/reviewers{}", undated.clone().and("sort", "pending"))),
                lines: overloaded.collect(),
                none: "Nobody is overloaded.".to_owned(),
            },
            Section {
                heading: "Milestones at risk",
                total: standup.milestones_at_risk.len(),
                link: Link::page(format!("/milestones{undated}")),
                lines: at_risk.collect(),
                none: "No milestone is known to be at risk.".to_owned(),
            },
        ];
        let fresh = data.fresh_at.map(|at| format!(" · data up to {}", words::moment(at, filter)));
        Self {
            title: format!("Standup, {}", filter.to.format("%A %-d %B %Y")),
            scope: format!(
                "{} · since {}{}",
                words::scope(&standup.context),
                filter.from.format("%A %-d %B"),
                fresh.unwrap_or_default()
            ),
            is_generated: data.generated,
            sections,
            path: format!("/standup{}", undated.and("since", filter.from)),
        }
    }
}

impl Section {
    pub fn last_line(&self) -> Option<String> {
        match self.total - self.lines.len() {
            _ if self.total == 0 => Some(self.none.clone()),
            0 => None,
            more => Some(format!("and {} more", words::count(more as i64))),
        }
    }
}
