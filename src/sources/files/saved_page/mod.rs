//! A pull request's page as a page-to-text tool saves it: a table of its links, with no verbs.

mod lone_actions;
mod table;
mod timeline;

use std::collections::HashSet;
use std::io::Read;

use self::timeline::Timeline;
use super::format::SUBJECT_ROW;
use super::output::Output;
use super::page::{self, Anchor, Page, Place, Sidebar, Target};
use super::{Fault, Position, limits};
use crate::model::{Account, Coverage, Milestone, Record};

const FOOTER: [&str; 2] = ["/github-terms-of-service", "tags=dotcom-footer"];

struct Link<'a> {
    text: String,
    url: &'a str,
    target: Target,
    line: usize,
}

impl Link<'_> {
    /// An account under its own name: neither an avatar nor an `@mention` in a comment.
    fn named(&self) -> Option<&Account> {
        match &self.target {
            Target::Account(who) if !self.text.is_empty() && !self.text.starts_with('@') => {
                Some(who)
            }
            _ => None,
        }
    }

    fn avatar(&self) -> Option<&Account> {
        match &self.target {
            Target::Account(who) if self.text.is_empty() => Some(who),
            _ => None,
        }
    }

    /// Stands for a part of the page that loads later. One ends every comment.
    fn is_reload(&self) -> bool {
        self.target == Target::Page && self.text == "Please reload this page"
    }

    /// Lies between the timeline and the sidebar.
    fn is_divider(&self) -> bool {
        self.url.contains("source=comment-repo")
            || self.url.contains("revealButtonHref")
            || self.is_invitation_to_comment()
    }

    fn is_invitation_to_comment(&self) -> bool {
        self.text == "Sign in to comment"
    }
}

/// What the header and the sidebar say, which settles what the timeline leaves open.
#[derive(Default)]
struct Hints {
    /// The name beside the title: the merger once merged, else the author.
    headliner: Option<Account>,
    /// Whether the header still links to the branch that the change came from.
    has_source_branch: bool,
    is_locked: bool,
    reviewers: HashSet<Account>,
    assignees: HashSet<Account>,
    participants: HashSet<Account>,
}

/// Reads a file with one page, or several one after another.
pub(super) fn read(input: &mut dyn Read, output: &mut Output<'_>) -> Result<(), Fault> {
    let text = page::read_text(input)?;
    let later_pages = text.match_indices(SUBJECT_ROW).skip(1).map(|(offset, _)| offset);
    let (mut start, mut line) = (0, 1);
    for end in later_pages.chain([text.len()]) {
        let page = &text[start..end];
        let records = decode(page, line, output)?;
        output.push(records).map_err(Fault::new)?;
        (start, line) = (end, line + page.matches('\n').count());
    }
    Ok(())
}

fn decode(text: &str, first_line: usize, output: &mut Output<'_>) -> Result<Vec<Record>, Fault> {
    let start = Position { line: first_line as u64, column: 1 };
    let cut_off = || {
        let end = start.after(text.trim_end().as_bytes());
        Fault::at(end, "cut off: the saved page ends before its footer")
    };
    let mut rows = table::links(text, first_line);
    let title = rows.find_map(|row| Some((Place::of(row.url.strip_suffix("#top")?)?, row.text)));
    let Some((mut place, title)) = title else {
        let subject = table::meta(text, "hovercard-subject-tag");
        let is_pull = subject.is_some_and(|subject| subject.starts_with("pull_request:"));
        return Err(match is_pull && !FOOTER.iter().any(|mark| text.contains(mark)) {
            true => cut_off(),
            false => Fault::at(start, "a table, but not a saved pull-request page"),
        });
    };
    place.identify(|name| table::meta(text, name));
    let link = |table::Row { text, url, line }| Link { target: place.target(url), text, url, line };
    let links: Vec<Link<'_>> = rows.map(link).take(limits::PAGE_PARTS + 1).collect();
    if links.len() > limits::PAGE_PARTS {
        return Err(Fault::new(limits::too_many_parts()));
    }

    let sidebar_start = sidebar_start(&links);
    let (main, side) = links.split_at(sidebar_start);
    let is_footer = |link: &Link<'_>| FOOTER.iter().any(|mark| link.url.contains(mark));
    let footer = side.iter().position(is_footer).filter(|_| !table::ends_inside_a_row(text));
    let side = &side[..footer.ok_or_else(cut_off)?];
    let opening = main.iter().position(|link| link.target == Target::Anchor(Anchor::Opening));
    let no_opening = || Fault::at(start, "no opening comment: save the Conversation tab");
    let header = &main[..opening.ok_or_else(no_opening)?];

    let (sidebar, mut hints) = read_sidebar(side);
    let mut branches = header.iter().filter(|link| link.url.contains("/tree/"));
    let base = branches.next().and_then(|link| match &link.target {
        Target::Branch(name) => Some(name.clone()),
        _ => None,
    });
    hints.has_source_branch = branches.next().is_some();
    hints.headliner = header.iter().find_map(Link::named).cloned();
    hints.is_locked = main.iter().any(|link| link.url.contains("source=comment-repo"))
        && !main.iter().any(Link::is_invitation_to_comment);

    let Timeline { author, opened, events, commits, doubt } = Timeline::read(main, &place, &hints)?;
    if let Some(doubt) = doubt {
        output.note(doubt.to_owned());
    }
    let (draft, size, sidebar) = (None, None, Some(sidebar));
    let page = Page { place, title, author, opened, base, draft, size, sidebar, events, commits };
    let coverage = Coverage { states: None, ..Coverage::whole(page.updated_at()) };
    Ok(page.into_records(coverage, None))
}

fn sidebar_start(links: &[Link<'_>]) -> usize {
    let is_dated = |link: &Link<'_>| {
        matches!(link.target, Target::Anchor(_)) && table::date(&link.text).is_some()
    };
    let last_dated = links.iter().rposition(is_dated).unwrap_or(0);
    let tail = &links[last_dated..];
    // Someone who is signed in gets a comment box in place of the divider.
    let after_comment = || {
        let is_written = !matches!(tail.first()?.target, Target::Anchor(Anchor::Event(_)));
        if is_written { tail.iter().position(Link::is_reload) } else { Some(0) }
    };
    let last = tail.iter().rposition(Link::is_divider).or_else(after_comment);
    last.map_or(links.len(), |last| last_dated + last + 1)
}

/// Reviewers come first, then a part that loads later, then assignees, labels and the milestone.
fn read_sidebar(links: &[Link<'_>]) -> (Sidebar, Hints) {
    let (mut sidebar, mut hints) = (Sidebar::default(), Hints::default());
    let reviewers_end = links.iter().position(Link::is_reload).unwrap_or(0);
    for (index, link) in links.iter().enumerate() {
        match &link.target {
            Target::Label(name) => sidebar.labels.push(name.clone()),
            Target::Milestone(number) => {
                sidebar.milestone = Some(Milestone::titled(*number, &link.text));
            }
            Target::Account(who) => {
                let group = match link.named() {
                    None => &mut hints.participants,
                    Some(_) if index < reviewers_end => &mut hints.reviewers,
                    Some(_) => &mut hints.assignees,
                };
                group.insert(who.clone());
            }
            _ => {}
        }
    }
    (sidebar, hints)
}
