//! Sections of lines: the standup, and every message that the server sends.

mod brief;
mod formats;
mod release_notes;
mod slack;
mod standup;
mod teams;

pub(crate) use brief::retro_sections;
pub(crate) use formats::{markdown_text, on_server};
pub(crate) use release_notes::release_notes;
pub(crate) use slack::slack_text;

use crate::model::Query;
use crate::reports::milestones::Progress;
use crate::reports::pulls::Pull;
use crate::words;
use crate::words::Link;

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
    /// Remarks under the lines, each with the page that it is about.
    pub(crate) remarks: Vec<(String, String)>,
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
    /// Its lines are sentences, so their number says nothing.
    Uncounted,
}

#[derive(Clone)]
pub(crate) struct Line {
    pub text: String,
    pub detail: String,
    /// On this server, and on GitHub.
    pub path: String,
    pub url: Option<String>,
}

impl Line {
    /// `query` is the filter that its link keeps.
    pub(crate) fn of_pull(pull: &Pull, detail: &str, query: &Query) -> Self {
        let name = pull.repo.rsplit('/').next().unwrap_or_default();
        Self {
            text: pull.title.clone(),
            detail: format!("{name}{} · {detail}", pull.reference()),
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
                words::milestones::outlook(milestone)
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
            remarks: Vec::new(),
            rest: Rest::More,
        }
    }

    /// With its total.
    pub(crate) fn title(&self) -> String {
        match self.rest {
            Rest::Uncounted => self.heading.to_owned(),
            _ => format!("{} ({})", self.heading, self.total),
        }
    }

    pub(crate) fn last_line(&self) -> Option<String> {
        let more = self.total - self.lines.len();
        let count = words::count(more as i64);
        match self.rest {
            _ if self.total == 0 => Some(self.none.clone()),
            Rest::More if more > 0 => Some(format!("and {count} more")),
            Rest::StuckForLonger if more > 0 => Some(format!("and {count} stuck for longer")),
            Rest::More | Rest::StuckForLonger | Rest::Nothing | Rest::Uncounted => None,
        }
    }

    /// What follows the lines, each with the page that it leads to.
    pub(crate) fn footer(&self) -> Vec<(String, Option<&str>)> {
        let rest = self.link.as_ref().filter(|_| self.total > 0).map(|link| link.href.as_str());
        let remarks = self.remarks.iter().map(|(text, href)| (text.clone(), Some(href.as_str())));
        self.last_line().map(|text| (text, rest)).into_iter().chain(remarks).collect()
    }
}
