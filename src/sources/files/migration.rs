//! The pull requests of a GitHub migration archive, which names everything by its URL.

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::scalars::List;
use super::{Stamp, Text};
use crate::model::{Account, Body, Header, Item, ItemKind, Record, Requested, Seen, Time};
use crate::sources::address::Address;

#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a pull request of a migration archive")]
pub(super) struct MigratedPull<'a> {
    url: Text<'a>,
    user: Option<Text<'a>>,
    title: Text<'a>,
    base: Option<Branch<'a>>,
    head: Option<Branch<'a>>,
    labels: Option<List<Text<'a>>>,
    assignees: Option<List<Text<'a>>>,
    milestone: Option<Text<'a>>,
    review_requests: Option<List<ReviewRequest<'a>>>,
    work_in_progress: Option<bool>,
    created_at: Stamp,
    merged_at: Option<Stamp>,
    closed_at: Option<Stamp>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a branch")]
struct Branch<'a> {
    #[serde(rename = "ref")]
    name: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a review request")]
struct ReviewRequest<'a> {
    reviewer: Option<Text<'a>>,
}

impl MigratedPull<'_> {
    pub(super) fn records(&self) -> Result<Vec<Record>, String> {
        let address = Address::parse(&self.url);
        let placed = address.and_then(|address| Some((address.repo(), address.item()?.1)));
        let (repo, number) = placed.ok_or("its `url` is not that of a pull request")?;
        // The archive has no time of the last change, so any other copy counts as newer.
        let ended = self.closed_at.or(self.merged_at);
        let seen_at = ended.map_or(self.created_at.0, |end| end.0.max(self.created_at.0));
        let author = self.user.as_deref().map_or_else(Account::ghost, account);
        let mut header = Header::new(author, self.created_at.moment(), &self.title, seen_at);
        header.closed.value = ended.map(Stamp::moment);
        header.merged = self.merged_at.map(Stamp::moment);
        header.draft = self.work_in_progress.map(|is_draft| Seen::new(seen_at, is_draft));
        (header.base, header.head) = (branch(&self.base, seen_at), branch(&self.head, seen_at));
        header.labels = self.labels.as_ref().map(|labels| {
            let names = labels.0.iter().map(|url| after(url, "/labels/"));
            Seen::new(seen_at, names.collect())
        });
        let milestone = self.milestone.as_deref().and_then(|url| after(url, "/").parse().ok());
        header.milestone = Some(Seen::new(seen_at, milestone));
        header.requested = self.review_requests.as_ref().map(|requests| {
            let urls = requests.0.iter().filter_map(|request| request.reviewer.as_deref());
            let (teams, people): (Vec<_>, Vec<_>) = urls.partition(|url| url.contains("/teams/"));
            let teams = teams.into_iter().map(|url| after(url, "/teams/"));
            Seen::new(seen_at, Requested::new(people.into_iter().map(account), teams))
        });
        if let Some(assignees) = &self.assignees {
            header.set_assignees(assignees.0.iter().map(|url| account(url)));
        }
        let item = Item { header: Some(header), ..Item::new(ItemKind::Pull, number) };
        Ok(vec![Record { repo, seen_at, body: Body::Item(Box::new(item)) }])
    }
}

fn branch(branch: &Option<Branch<'_>>, seen_at: Time) -> Option<Seen<String>> {
    Some(Seen::new(seen_at, branch.as_ref()?.name.as_deref()?.to_owned()))
}

fn account(url: &str) -> Account {
    let login = after(url, "/");
    if url.contains("/apps/") { Account::app(None, &login) } else { Account::user(None, &login) }
}

/// The end of a URL, after the last `mark`.
fn after(url: &str, mark: &str) -> String {
    let end = url.rsplit(mark).next().unwrap_or(url);
    percent_decode_str(end).decode_utf8_lossy().replace('\0', "")
}
