//! The parts of a pull request's page that show its files, its checks and who could review it.

use super::parts::Linked;
use super::table::{Cell, Head, Table};
use crate::model::{ChangedFile, Check, Clock, Conclusion, Query};
use crate::reports::pull::PullDetail;
use crate::reports::pull_code::{PushChecks, Relation};
use crate::words;
use crate::words::Link;

const MOST_FILES: usize = 50;
const MOST_PUSHES: usize = 10;
const MOST_NAMES: usize = 4;

pub(super) struct CodeParts {
    pub files: Option<Table>,
    pub files_heading: String,
    /// The newest first: a commit, how its checks stand, and what else is worth knowing of them.
    pub pushes: Vec<(String, Linked, String)>,
    /// A label, and its lines for the side bar.
    pub facts: Vec<(&'static str, Vec<(Linked, String)>)>,
}

impl CodeParts {
    pub(super) fn new(detail: &PullDetail, path: &str, query: &Query) -> Self {
        let code = &detail.code;
        let count = code.files.as_ref().map_or(0, Vec::len);
        let file = |file: &ChangedFile| {
            vec![
                Cell::text(&file.path),
                Cell::text(format!("+{} −{}", file.additions, file.deletions)),
            ]
        };
        let files = code.files.as_ref().map(|files| {
            let heads = vec![Head::text("File", ""), Head::number("Lines", "")];
            let mut table = Table::new("Files", heads, files.iter().take(MOST_FILES).map(file));
            table.pager.place =
                if count > MOST_FILES { format!("The first {MOST_FILES}") } else { String::new() };
            table.downloading(path, Query::default())
        });
        let cut = if code.files_cut_off { ", of a list that was cut off" } else { "" };
        Self {
            files,
            files_heading: format!("{}{cut}", words::plural(count as i64, "file")),
            pushes: code.pushes.iter().rev().take(MOST_PUSHES).map(push).collect(),
            facts: facts(detail, query),
        }
    }
}

fn push(push: &PushChecks) -> (String, Linked, String) {
    let named = |fits: &dyn Fn(&Check) -> bool| {
        Vec::from_iter(
            push.checks.iter().filter(|check| fits(check)).map(|check| check.name.clone()),
        )
    };
    let (failed, flaky) =
        (named(&|check| check.conclusion == Conclusion::Failed), named(&|check| check.flaky));
    let standing = match push.time_to_green {
        Some(seconds) => {
            Linked::plain(format!("green in {}", words::duration(seconds.into(), Clock::Calendar)))
        }
        None if !failed.is_empty() => Linked::plain("failed").classed("bad"),
        None if push.checks.iter().all(|check| check.conclusion.is_green()) => {
            Linked::plain("green")
        }
        None => Linked::plain("unfinished"),
    };
    let notes = [("failed", failed), ("passed only when run again", flaky)].into_iter();
    let notes = notes
        .filter(|note| !note.1.is_empty())
        .map(|(what, names)| format!("; {what}: {}", first_names(&names)));
    let notes = words::plural(push.checks.len() as i64, "check") + &String::from_iter(notes);
    (push.commit.chars().take(7).collect(), standing, notes)
}

pub(super) fn first_names(names: &[String]) -> String {
    let mut shown = Vec::from_iter(names.iter().take(MOST_NAMES).map(|name| words::clip(name, 40)));
    shown.extend((names.len() > MOST_NAMES).then(|| format!("{} more", names.len() - MOST_NAMES)));
    words::list(&shown, "and")
}

fn facts(detail: &PullDetail, query: &Query) -> Vec<(&'static str, Vec<(Linked, String)>)> {
    let (code, clock) = (&detail.code, detail.context.filter.clock);
    let link = |text: &str, path: String| Linked::new(text, Link::page(format!("{path}{query}")));
    let suggested = code.suggested_reviewers.iter();
    let suggested = suggested.map(|suggestion| {
        (link(&suggestion.login, Link::person_path(&suggestion.login)), suggestion.reason.clone())
    });
    let reference = |number| detail.pull.forge.reference(number);
    let related = code.related.iter().map(|related| {
        let what = match related.relation {
            Relation::Reverts => "Reverts",
            Relation::RevertedBy => "Named by the revert",
            Relation::BackportOf => "Backport of",
            Relation::BackportedBy => "Backported in",
        };
        (
            link(
                &format!("{what} {}", reference(related.number)),
                Link::pull_path(&detail.pull.repo, related.number),
            ),
            String::new(),
        )
    });
    let stack = code.stack.iter().map(|other| {
        let (name, state) = (
            format!("{} {}", reference(other.number), words::clip(&other.title, 40)),
            other.state.map_or("", |state| state.as_str()),
        );
        let place = other
            .parent
            .map_or(state.to_owned(), |parent| format!("{state}, on {}", reference(parent)));
        match other.number == detail.pull.number {
            true => (Linked::plain(name), format!("this one; {place}")),
            false => (link(&name, Link::pull_path(&detail.pull.repo, other.number)), place),
        }
    });
    let waits = &code.after_approval;
    let waits = [
        (waits.on_checks, "waiting for checks"),
        (waits.in_merge_queue, "in the merge queue"),
        (waits.on_parent, "waiting for the one below it"),
        (waits.on_merger, "waiting for someone to merge"),
    ];
    let waits = waits.into_iter().filter_map(|(seconds, what)| {
        Some((
            Linked::plain(words::duration(seconds.filter(|seconds| *seconds > 0)? as f64, clock)),
            what.to_owned(),
        ))
    });
    let ejected = (code.ejections > 0)
        .then(|| format!("Ejected {}", words::plural(code.ejections.into(), "time")));
    let conflict = detail
        .pull
        .has_conflict
        .then(|| Linked::plain("It conflicts with its base").classed("bad"));
    let mut facts = vec![
        ("Branch", Vec::from_iter(conflict.map(|conflict| (conflict, String::new())))),
        ("Stack, from the bottom", stack.collect()),
        ("Suggested reviewers", suggested.collect()),
        ("Related", related.collect()),
        ("After approval", waits.collect()),
        (
            "Merge queue",
            Vec::from_iter(ejected.map(|ejected| (Linked::plain(ejected), String::new()))),
        ),
    ];
    facts.retain(|(_, lines)| !lines.is_empty());
    facts
}
