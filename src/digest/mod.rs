//! Sections of lines: the standup, and every message that the server sends.

mod formats;
mod slack;
mod teams;

pub(crate) use formats::{markdown_text, on_server};
pub(crate) use slack::slack_text;

use std::fmt::Display;

use crate::charts::Link;
use crate::charts::catalog::outlook_in_words;
use crate::model::Query;
use crate::reports::milestones::Progress;
use crate::reports::pulls::{Few, Pull};
use crate::reports::queue::{QueueSection, Waiting};
use crate::reports::standup::Standup;
use crate::words;

pub(crate) const MOST_LINES: usize = 6;

#[derive(Clone)]
pub(crate) struct Digest {
    pub title: String,
    pub scope: String,
    pub is_generated: bool,
    pub sections: Vec<Section>,
    /// The page that it is about, from the server's root, and the text of a link to it.
    pub(crate) path: String,
    pub(crate) action: &'static str,
}

#[derive(Clone)]
pub(crate) struct Section {
    pub heading: &'static str,
    pub total: usize,
    /// To all of them.
    pub link: Option<Link>,
    pub lines: Vec<Line>,
    /// What to say when there are none.
    pub none: String,
    /// A remark under the lines, with the page that it is about.
    pub(crate) remark: Option<(String, String)>,
    pub(crate) rest: Rest,
}

/// What a section says of those beyond its lines.
#[derive(Clone, Copy)]
pub(crate) enum Rest {
    More,
    /// What is stuck starts with the newest, so that the same few do not lead every day.
    StuckForLonger,
    /// Its one line stands for all.
    Nothing,
}

#[derive(Clone)]
pub(crate) struct Line {
    pub text: String,
    pub detail: String,
    /// On this server, and on GitHub.
    pub path: String,
    pub url: Option<String>,
}

impl Digest {
    pub(crate) fn new(standup: &Standup) -> Self {
        let (filter, data) = (&standup.context.filter, &standup.context.data);
        let undated = filter.live().without(&["from", "to"]);
        let is_stale = data.fresh_at.is_some_and(|at| filter.day_of(at) < filter.from);
        let line = |pull: &Pull, detail: String| Line::of_pull(pull, &detail, &undated);
        let nothing = |text: String| match is_stale {
            true => "The data ends before these days.".to_owned(),
            false => text,
        };
        let listed = |heading, few: &Few<Pull>, dated| Section {
            heading,
            total: few.total,
            link: Link::list(filter.dated().and("dated", dated), few.total as i64),
            lines: few
                .pulls
                .iter()
                .take(MOST_LINES)
                .map(|it| line(it, words::owner(it).unwrap_or(words::SOMEONE.into())))
                .collect(),
            remark: None,
            rest: Rest::More,
            none: nothing(format!("Nothing was {dated}.")),
        };
        let with_owed = standup.team_stuck.as_ref().map(|_| true);
        let queue = |name: &str, value: &dyn Display| {
            format!("/queue{}", undated.clone().and_all("with_owed", with_owed).and(name, value))
        };
        let waiting = |heading, few: &Few<Waiting>, href, none| {
            let detail = |row: &Waiting| {
                let (waited, whom) = (words::waited(row, filter.clock), words::names(&row.holders));
                let is_new =
                    row.past_target_since.is_some_and(|at| filter.day_of(at) >= filter.from);
                let news = if is_new && row.stuck { " · new" } else { "" };
                format!("{waited} on {whom}, {}{news}", words::reason(row.reason))
            };
            let lines =
                few.pulls.iter().take(MOST_LINES).map(|row| line(&row.pull, detail(row))).collect();
            Section {
                heading,
                total: few.total,
                link: Link::page(href),
                lines,
                none,
                remark: None,
                rest: Rest::More,
            }
        };
        let overloaded = standup.overloaded.iter().take(MOST_LINES).map(|person| Line {
            text: person.login.clone(),
            detail: words::plural(person.pending, "pending request"),
            path: format!("{}{undated}", Link::person_path(&person.login)),
            url: None,
        });
        let at_risk = standup
            .milestones_at_risk
            .iter()
            .take(MOST_LINES)
            .map(|it| Line::of_milestone(it, &undated));
        let stuck = |heading, few, narrowed: &str| Section {
            rest: Rest::StuckForLonger,
            ..waiting(
                heading,
                few,
                queue("stuck", &true) + narrowed,
                "Nothing is past its target.".to_owned(),
            )
        };
        let mut sections = vec![
            listed("Merged", &standup.merged, "merged"),
            listed("Opened", &standup.opened, "opened"),
        ];
        match &standup.team_stuck {
            None => sections.push(stuck("Stuck", &standup.stuck, "")),
            Some(team) => sections.extend([
                stuck("Stuck with the team", &team.owed, "&owed=true"),
                stuck("Stuck elsewhere", &team.elsewhere, "&owed=false"),
            ]),
        }
        sections[2].remark = (standup.dormant > 0).then(|| {
            let count = words::count(standup.dormant as i64);
            (format!("{count} dormant, counted apart"), queue("dormant", &true))
        });
        let window_start = filter.days().window(filter.tz).start.format("%FT%TZ");
        let unmoved = nothing("No older pull request changed hands.".to_owned());
        sections.extend([
            waiting("Moved", &standup.moved, queue("moved_since", &window_start), unmoved),
            Section {
                heading: "Overloaded",
                total: standup.overloaded.len(),
                link: Link::page(format!("/reviewers{}", undated.clone().and("sort", "pending"))),
                lines: overloaded.collect(),
                none: if data.individuals_hidden {
                    "Figures about individuals are hidden."
                } else {
                    "Nobody is overloaded."
                }
                .to_owned(),
                remark: None,
                rest: Rest::More,
            },
            Section {
                heading: "Milestones at risk",
                total: standup.milestones_at_risk.len(),
                link: Link::page(format!("/milestones{undated}")),
                lines: at_risk.collect(),
                none: "No milestone is known to be at risk.".to_owned(),
                remark: None,
                rest: Rest::More,
            },
        ]);
        sections.extend(standup.unanswered.as_ref().filter(|few| few.total > 0).map(|few| {
            let href = queue("section", &QueueSection::Unanswered);
            waiting("Dormant and unanswered", few, href, String::new())
        }));
        let fresh = words::data_end(&standup.context).map(|end| format!(" · data up to {end}"));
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
            action: "Open the standup",
        }
    }
}

impl Line {
    /// `query` is the filter that its link keeps.
    pub(crate) fn of_pull(pull: &Pull, detail: &str, query: &Query) -> Self {
        let name = pull.repo.rsplit('/').next().unwrap_or_default();
        Self {
            text: pull.title.clone(),
            detail: format!("{name}#{} · {detail}", pull.number),
            path: format!("{}{query}", Link::pull_path(&pull.repo, pull.number)),
            url: pull.url.clone(),
        }
    }

    pub(crate) fn of_milestone(milestone: &Progress, query: &Query) -> Self {
        Self {
            text: milestone.title.clone(),
            detail: format!(
                "{} · {} open · {}",
                milestone.repo,
                milestone.open,
                outlook_in_words(milestone)
            ),
            path: format!("{}{query}", Link::milestone_path(&milestone.repo, milestone.number)),
            url: milestone.url.clone(),
        }
    }
}

impl Section {
    /// `href` leads to all `total` of them.
    pub(crate) fn new(heading: &'static str, lines: Vec<Line>, total: usize, href: String) -> Self {
        Self {
            heading,
            total,
            link: Link::page(href),
            lines,
            none: String::new(),
            remark: None,
            rest: Rest::More,
        }
    }

    pub(crate) fn last_line(&self) -> Option<String> {
        let more = self.total - self.lines.len();
        let count = words::count(more as i64);
        match self.rest {
            _ if self.total == 0 => Some(self.none.clone()),
            Rest::More if more > 0 => Some(format!("and {count} more")),
            Rest::StuckForLonger if more > 0 => Some(format!("and {count} stuck for longer")),
            Rest::More | Rest::StuckForLonger | Rest::Nothing => None,
        }
    }

    /// What follows the lines, each with the page that it leads to.
    pub(crate) fn footer(&self) -> Vec<(String, Option<&str>)> {
        let rest = self.link.as_ref().filter(|_| self.total > 0).map(|link| link.href.as_str());
        let remark = self.remark.as_ref().map(|(text, href)| (text.clone(), Some(href.as_str())));
        self.last_line().map(|text| (text, rest)).into_iter().chain(remark).collect()
    }
}
