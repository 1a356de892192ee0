//! A pull request's page saved from a browser, which keeps verbs and exact times.

mod dom;
mod sentence;
mod timeline;

use std::collections::HashMap;
use std::io::Read;

use scraper::ElementRef;

use self::dom::{css, first};
use self::timeline::Timeline;
use super::output::Output;
use super::page::{self, Page, Place, Sidebar, Target};
use super::{Fault, Position};
use crate::model::{Account, Coverage, Event, EventKind, Milestone, Size};

const EXPAND: &str = "press \"Load more\" until it is gone, and save the page again";

/// Reads links, and knows the accounts' ids from their avatars.
struct Links {
    place: Place,
    ids: HashMap<String, i64>,
}

impl Links {
    fn new(root: ElementRef<'_>, place: Place) -> Self {
        let id = |avatar: ElementRef<'_>| {
            let (_, id) = avatar.attr("src")?.split_once("/u/")?;
            let id = id.split('?').next()?.parse().ok()?;
            Some((avatar.attr("alt")?.strip_prefix('@')?.to_owned(), id))
        };
        Self { place, ids: root.select(css!("img.avatar-user")).filter_map(id).collect() }
    }

    fn target(&self, link: ElementRef<'_>) -> Target {
        match link.attr("href").map_or(Target::Other, |url| self.place.target(url)) {
            Target::Account(who) => {
                Target::Account(Account { github_id: self.ids.get(&who.login).copied(), ..who })
            }
            target => target,
        }
    }

    fn account(&self, link: ElementRef<'_>) -> Option<Account> {
        match self.target(link) {
            Target::Account(who) => Some(who),
            _ => None,
        }
    }
}

pub(super) fn read(input: &mut dyn Read, output: &mut Output<'_>) -> Result<(), Fault> {
    let text = page::read_text(input)?;
    let html = dom::parse(&text)?;
    let root = html.root_element();
    let foreign = |cause| Fault::at(Position::START, cause);
    let place = find_place(root).ok_or_else(|| foreign("HTML, but not a pull request's page"))?;
    if !text.contains("</html>") && !text.contains("</body>") {
        let end = Position::START.after(text.trim_end().as_bytes());
        return Err(Fault::at(end, "cut off: the page ends before </html>"));
    }
    let no_timeline = || foreign("the page has no timeline: save the Conversation tab");
    let discussion = first(root, css!(".js-discussion")).ok_or_else(no_timeline)?;
    let links = Links::new(root, place);
    let patterns = &output.context.patterns;
    let Timeline { opening, events, commits, collapsed_after } =
        Timeline::read(discussion, &links, patterns).map_err(Fault::new)?;
    let (author, opened) = opening.ok_or_else(no_timeline)?;
    let title = first(root, css!(".js-issue-title, h1 .markdown-title, h2 .markdown-title"));
    let state = first(root, css!("span.State, [class*='StateLabel']")).map(dom::text);
    let page = Page {
        title: dom::text(title.ok_or_else(|| foreign("the page has no title"))?),
        author,
        opened,
        base: base_branch(root, &links),
        draft: is_draft(state.as_deref(), &events),
        size: size(root),
        sidebar: first(root, css!("#partial-discussion-sidebar")).map(|side| sidebar(side, &links)),
        place: links.place,
        events,
        commits,
    };
    let is_end_missing = match state.as_deref() {
        Some("Merged") => page.merge().is_none(),
        Some("Closed") => page.end().is_none(),
        Some("Open" | "Draft") => page.end().is_some(),
        _ => false,
    };
    if is_end_missing {
        let state = state.unwrap_or_default().to_lowercase();
        return Err(Fault::new(format!(
            "it is {state}, but the page does not show since when: {EXPAND}"
        )));
    }
    let mut through = page.updated_at();
    if let Some(count) = collapsed_after {
        let shown = page.events[..count].iter().rfind(|e| e.kind != EventKind::LineCommented);
        through = shown.map_or(opened, |event| event.at).earliest;
        output.note(format!(
            "a stretch of the timeline is collapsed, so figures that need events after {} show no \
             data; {EXPAND}",
            through.format("%Y-%m-%d %H:%M UTC")
        ));
    }
    let records = page.into_records(Coverage::whole(through), Some(patterns.fingerprint()));
    output.push(records).map_err(Fault::new)
}

/// GitHub swaps pages without always renewing its meta tags, so a link in the page comes first.
fn find_place(root: ElementRef<'_>) -> Option<Place> {
    let permalink = first(root, css!("a.js-timestamp[href*='#issue-']"));
    let urls = [permalink.and_then(|link| link.attr("href")), dom::meta(root, "og:url")];
    let mut place = urls.into_iter().flatten().find_map(Place::of)?;
    place.identify(|name| dom::meta(root, name));
    Some(place)
}

/// Once it is closed the badge no longer says, and only a change of it can.
fn is_draft(state: Option<&str>, events: &[Event<Account>]) -> Option<bool> {
    let last_change = events.iter().rev().find_map(|event| match event.kind {
        EventKind::ConvertedToDraft => Some(true),
        EventKind::ReadyForReview => Some(false),
        _ => None,
    });
    match state {
        Some("Draft") => Some(true),
        Some("Open" | "Merged") => Some(false),
        _ => last_change,
    }
}

fn base_branch(root: ElementRef<'_>, links: &Links) -> Option<String> {
    match links.target(first(root, css!(".commit-ref a, a[class*='BranchName']"))?) {
        Target::Branch(name) => Some(name),
        _ => None,
    }
}

/// Reads `+1,330 −20`.
fn size(root: ElementRef<'_>) -> Option<Size> {
    let text = dom::text(first(root, css!("#diffstat"))?).replace(',', "");
    let mut counts = text.split(' ').map(|count| count.trim_start_matches(['+', '−', '-']).parse());
    Some(Size { additions: counts.next()?.ok()?, deletions: counts.next()?.ok()? })
}

fn sidebar(side: ElementRef<'_>, links: &Links) -> Sidebar {
    let mut sidebar = Sidebar::default();
    for link in side.select(css!("a[href]")) {
        match links.target(link) {
            Target::Label(name) => sidebar.labels.push(name),
            Target::Milestone(number) => {
                sidebar.milestone = Some(Milestone::titled(number, &dom::text(link)));
            }
            _ => {}
        }
    }
    sidebar
}
