//! Reads one repository on Gitea: what changed, pages of its history and single items.

use async_trait::async_trait;
use chrono::{SecondsFormat, TimeDelta};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::item::{self, account};
use super::{client, code_owners};
use crate::model::{
    ApprovalPatterns, Body, GraphCommit, ItemKind, LARGEST_CODE_OWNERS, Record, RepoRef, Team,
    Time, owner_of,
};
use crate::sources::forge::fields::{encoded, entries, int, repo_path, required, text, time};
use crate::sources::forge::http::{Answer, Http, each, found};
use crate::sources::forge::{
    Batch, Changes, Counts, Fetcher, Glance, Page, PageSize, Reading, Result, Shipments, Trouble,
    approvals_record, deletion_record, record,
};

/// A change may be stamped this long before it is committed.
const SETTLING: TimeDelta = TimeDelta::seconds(10);
/// Each item takes a few requests, and they are stored together.
pub(super) const ITEMS_AT_ONCE: usize = 20;

pub(super) struct Repository<'a> {
    pub http: &'a Http,
    source: &'a str,
    patterns: &'a ApprovalPatterns,
    about: OnceCell<About>,
}

/// What Gitea says of the repository itself.
pub(super) struct About {
    pub repo: RepoRef,
    /// `/repos/OWNER/NAME`, under its present name.
    pub path: String,
    body: Value,
    date: Time,
}

impl<'a> Repository<'a> {
    pub(super) fn new(http: &'a Http, source: &'a str, patterns: &'a ApprovalPatterns) -> Self {
        Self { http, source, patterns, about: OnceCell::new() }
    }

    pub(super) async fn about(&self) -> Result<&About> {
        self.about.get_or_try_init(|| self.read_about()).await
    }

    async fn read_about(&self) -> Result<About> {
        let Some(Answer { body, date, .. }) =
            self.http.find(&format!("/repos/{}", self.source)).await?
        else {
            client::ping(self.http).await?;
            return Err(self
                .http
                .not_found(self.source, "check the name, and that the token has access to it"));
        };
        let name = required(repo_path(&body["full_name"]), "full_name")?;
        let (host, id) = (self.http.endpoint.host.clone(), required(body["id"].as_i64(), "id")?);
        Ok(About {
            path: format!("/repos/{name}"),
            repo: RepoRef { host, github_id: Some(id), name },
            body,
            date,
        })
    }

    pub(super) async fn glance(&self, since: Option<Time>) -> Result<Glance> {
        let about = self.about().await?;
        let milestones = self.milestones().await?;
        let mut updated = None;
        if let Some(since) =
            since.filter(|_| milestones.iter().all(|one| time(&one["updated_at"]) < since))
        {
            updated = Some(self.updated(since, !milestones.is_empty()).await?);
        }
        Ok(Glance {
            repo: about.repo.clone(),
            pushed_at: time(&about.body["updated_at"]),
            open_pulls: about.body["open_pr_counter"].as_i64(),
            updated,
            details: Some(self.details(about)),
        })
    }

    /// A repository that is not private is still hidden if its owner is.
    fn details(&self, About { repo, body, .. }: &About) -> Record {
        self.http.details(repo, body["private"] == false && body["owner"]["visibility"] == "public")
    }

    async fn milestones(&self) -> Result<Vec<Value>> {
        let path = format!("{}/milestones?state=all", self.about().await?.path);
        Ok(found(self.http.list(&path).await)?.unwrap_or_default())
    }

    /// The items that were updated at or after `since`, each with its time.
    async fn updated(&self, since: Time, with_issues: bool) -> Result<Vec<(i32, Time)>> {
        let since = encoded(&since.to_rfc3339_opts(SecondsFormat::Secs, true));
        let kind = if with_issues { "" } else { "&type=pulls" };
        let path = format!("{}/issues?state=all&since={since}{kind}", self.about().await?.path);
        let entry = |item: &Value| Some((int(item, "number")?, time(&item["updated_at"])?));
        Ok(self.http.list(&path).await?.iter().filter_map(entry).collect())
    }

    /// One page of a list that runs from the newest back. `None` if the token may not see that kind.
    async fn listed(&self, kind: ItemKind, limit: usize, page: u64) -> Result<Option<Answer>> {
        let (path, kind) =
            (&self.about().await?.path, if kind == ItemKind::Pull { "pulls" } else { "issues" });
        self.http
            .find(&format!("{path}/issues?state=all&type={kind}&limit={limit}&page={page}"))
            .await
    }

    async fn listed_pulls(&self) -> Result<Answer> {
        let advice = "its pull requests are switched off, or the token's account may not read them";
        self.listed(ItemKind::Pull, 1, 1)
            .await?
            .ok_or_else(|| self.http.not_found(self.source, advice))
    }

    async fn read_all(&self, numbers: &[i32]) -> Result<Batch> {
        let reads = numbers.iter().map(|number| self.read(*number)).collect();
        let mut batch = Batch::default();
        for (number, read) in numbers.iter().zip(each(reads).await?) {
            batch.add(*number, read)?;
        }
        Ok(batch)
    }

    async fn read(&self, number: i32) -> Result<Vec<Record>> {
        let About { repo, path, .. } = self.about().await?;
        let (kind, node) = match self.http.find(&format!("{path}/pulls/{number}")).await? {
            Some(pull) => (ItemKind::Pull, pull.body),
            None => match self.http.find(&format!("{path}/issues/{number}")).await? {
                Some(issue) if issue.body["pull_request"].is_null() => {
                    (ItemKind::Issue, issue.body)
                }
                Some(_) => {
                    return Err(self.http.failing("it lists a pull request that it cannot find"));
                }
                // A token that has lost its access finds nothing either.
                None => {
                    return Ok(vec![deletion_record(
                        repo,
                        number,
                        self.listed_pulls().await?.date,
                    )]);
                }
            },
        };
        // Asked for in pages, the timeline has short pages and no count. Without them it is whole.
        let timeline = self.http.get(&format!("{path}/issues/{number}/timeline")).await?.body;
        let (mut reviews, mut on_lines) = (Vec::new(), Vec::new());
        let has_reviews = entries(&timeline).iter().any(|entry| entry["type"] == "review");
        if kind == ItemKind::Pull && (has_reviews || node["review_comments"].as_i64() > Some(0)) {
            reviews = self.http.list(&format!("{path}/pulls/{number}/reviews")).await?;
        }
        reviews.retain(|review| item::verdict(review).is_some());
        for review in reviews.iter().filter(|review| review["comments_count"] != 0) {
            let address = format!("{path}/pulls/{number}/reviews/{}/comments", review["id"]);
            on_lines.extend_from_slice(entries(&self.http.get(&address).await?.body));
        }
        let parts = item::Parts {
            node: &node,
            timeline: entries(&timeline),
            reviews: &reviews,
            on_lines: &on_lines,
        };
        let item = parts.decode(kind, number, &repo.name, self.patterns)?;
        let milestone = item::milestone(&node["milestone"]).map(Body::Milestone);
        Ok(milestone
            .into_iter()
            .chain([Body::Item(Box::new(item))])
            .map(|body| record(repo, body))
            .collect())
    }
}

#[async_trait]
impl Fetcher for Repository<'_> {
    async fn changes(&self, since: Option<Time>) -> Result<Changes> {
        let about = self.about().await?;
        let (pulls, milestones) = (self.listed_pulls().await?, self.milestones().await?);
        let has_tracker = about.body["internal_tracker"].is_object();
        let issues = match has_tracker && !milestones.is_empty() {
            true => Some(self.listed(ItemKind::Issue, 1, 1).await?),
            false => None,
        };
        let numbers = match since {
            Some(since) => self.updated(since, !milestones.is_empty()).await?,
            None => Vec::new(),
        };
        let milestones = Vec::from_iter(milestones.iter().filter_map(item::milestone));
        // Gitea's count has a milestone's pull requests too, so a deleted issue may show only later.
        let open_issues =
            milestones.iter().filter_map(|one| Some((one.number, one.open_items? as usize)));
        Ok(Changes {
            repo: about.repo.clone(),
            is_organisation: true,
            pulls: pulls.total.unwrap_or(0),
            hides_issues: matches!(issues, Some(None)),
            issues: issues.flatten().and_then(|issues| issues.total).unwrap_or(0),
            numbers: numbers.into_iter().map(|(number, _)| number).collect(),
            next_since: about.date - SETTLING,
            details: Some(self.details(about)),
            counts: Counts {
                open_pulls: int(&about.body, "open_pr_counter").map(|count| count as usize),
                milestones: Some(milestones.len()),
                open_issues: open_issues.collect(),
            },
            milestones: milestones
                .into_iter()
                .map(|one| record(&about.repo, Body::Milestone(one)))
                .collect(),
            nameless: 0,
        })
    }

    /// The cursor is the next page, and the length that the list had before it.
    async fn page(&self, kind: ItemKind, after: Option<&str>, size: &mut PageSize) -> Result<Page> {
        let cursor = after.and_then(|text| text.split_once('/'));
        let cursor = cursor.and_then(|(page, total)| page.parse().ok().zip(total.parse().ok()));
        let (page, earlier_total): (u64, u64) = cursor.unwrap_or((1, 0));
        let limit = if *size == PageSize::ONE && after.is_none() { 1 } else { ITEMS_AT_ONCE };
        let Some(Answer { body, total, .. }) = self.listed(kind, limit, page).await? else {
            self.listed_pulls().await?;
            return Ok(Page { batch: Batch::default(), len: 0, next: None });
        };
        let total = total.unwrap_or(0);
        if total < earlier_total && page > 1 {
            // Deletions have moved unread items to earlier pages, and a page holds one at least.
            let back = (earlier_total - total).min(page - 1);
            return Ok(Page {
                batch: Batch::default(),
                len: 0,
                next: Some(format!("{}/{total}", page - back)),
            });
        }
        let numbers = Vec::from_iter(entries(&body).iter().filter_map(|item| int(item, "number")));
        let is_last =
            numbers.is_empty() || (page == 1 && numbers.len() as u64 >= total && total > 0);
        let next = (!is_last).then(|| format!("{}/{total}", page + 1));
        Ok(Page { batch: self.read_all(&numbers).await?, len: numbers.len(), next })
    }

    async fn items(&self, numbers: &[i32], _: &mut PageSize) -> Result<(Batch, usize)> {
        self.about().await?;
        let asked = &numbers[..numbers.len().min(ITEMS_AT_ONCE)];
        Ok((self.read_all(asked).await?, asked.len()))
    }

    async fn required_approvals(&self, repo: &RepoRef) -> Result<Record> {
        let branch = self.about().await?.body["default_branch"].as_str().unwrap_or_default();
        Ok(approvals_record(repo, int(&self.branch(branch).await?, "required_approvals")))
    }

    async fn teams(&self, repo: &RepoRef) -> Result<(Vec<Record>, u64)> {
        // An owner who is a person has none.
        let teams = found(self.http.list(&format!("/orgs/{}/teams", owner_of(&repo.name))).await)?;
        let (mut records, mut unread) = (Vec::new(), 0);
        for team in teams.unwrap_or_default() {
            match self.http.list(&format!("/teams/{}/members", team["id"])).await {
                Ok(members) => {
                    let (slug, members) = (
                        required(text(&team["name"]), "name")?,
                        members.iter().filter_map(account),
                    );
                    records
                        .push(record(repo, Body::Team(Team { slug, members: members.collect() })));
                }
                Err(error) if matches!(error.trouble, Trouble::Denied | Trouble::NotFound) => {
                    unread += 1
                }
                Err(error) => return Err(error),
            }
        }
        Ok((records, unread))
    }

    async fn files(&self, numbers: &[i32], _: &mut PageSize) -> Result<Reading> {
        self.read_files(&numbers[..numbers.len().min(ITEMS_AT_ONCE)]).await
    }

    async fn checks(&self, numbers: &[i32], _: &mut PageSize) -> Result<Reading> {
        self.read_checks(&numbers[..numbers.len().min(ITEMS_AT_ONCE)]).await
    }

    async fn shipments(&self, _: Option<Time>) -> Result<Shipments> {
        self.read_shipments().await
    }

    async fn commits(&self, from: &str) -> Result<Vec<GraphCommit>> {
        self.read_commits(from).await
    }

    async fn code_owners(&self, repo: &RepoRef) -> Result<Record> {
        let path = &self.about().await?.path;
        for place in code_owners::PLACES {
            if let Some(file) = self.http.file(&format!("{path}/raw/{place}")).await? {
                let file = if file.len() < LARGEST_CODE_OWNERS { &file } else { "" };
                return Ok(record(repo, Body::CodeOwners(code_owners::parse(file))));
            }
        }
        Ok(record(repo, Body::CodeOwners(Vec::new())))
    }
}
