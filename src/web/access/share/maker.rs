//! Whether the maker of a share link can still read what it shows.
//!
//! Their own visits confirm that. Someone who has left makes none, so when a link is opened,
//! the forge is also asked with the server's credentials.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use crate::model::without_host;
use crate::sources::forge::Client;
use crate::store::access::shares::{self, Link};
use crate::store::repos::{self, Repo};
use crate::web::App;
use crate::web::access::session::SignIn;

/// After this long the reader is served on the last answer, and the check goes on without them.
const PATIENCE: Duration = Duration::from_secs(10);
/// Each repository costs a request, so a link over more than this many is checked less often.
const REPOS_PER_RECHECK: usize = 10;
const REQUESTS_AT_ONCE: usize = 4;

/// In rising order, so that "all of" is the least and "any of" is the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Answer {
    No,
    Unknown,
    Yes,
}

impl From<Option<bool>> for Answer {
    fn from(answer: Option<bool>) -> Self {
        answer.map_or(Self::Unknown, |is_yes| if is_yes { Self::Yes } else { Self::No })
    }
}

pub(super) async fn has_access(app: &App, sign_in: Arc<SignIn>, link: &Link) -> bool {
    // Nobody can be asked about someone who signed in elsewhere.
    if !link.maker_host.as_ref().map_or(sign_in.has_earlier_makers(), |host| host == sign_in.host())
    {
        return link.maker_has_access();
    }
    let rechecks = link.repo_ids.len().div_ceil(REPOS_PER_RECHECK).max(1);
    let interval = sign_in.policy.recheck * rechecks as u32;
    if link.asked_at + interval > chrono::Utc::now() {
        return link.maker_has_access();
    }
    let (app, asked) = (app.clone(), link.clone());
    let check = tokio::spawn(async move {
        let answer = check(&app, &sign_in, &asked).await;
        answer
            .inspect_err(|error| tracing::warn!("cannot check a share link's maker: {error:#}"))
            .unwrap_or(Answer::Unknown)
    });
    match tokio::time::timeout(PATIENCE, check).await {
        Ok(Ok(Answer::Yes)) => true,
        Ok(Ok(Answer::No)) => false,
        _ => link.maker_has_access(),
    }
}

/// Asks the forge unless another request already does, and stores the answer.
async fn check(app: &App, sign_in: &SignIn, link: &Link) -> anyhow::Result<Answer> {
    if !shares::claim_check(&app.db, link).await? {
        return Ok(Answer::Unknown);
    }
    let repos = repos::with_ids(&mut *app.db.primary().acquire().await?, &link.repo_ids).await?;
    let client = app.forges.get(sign_in.forge()).client().await?;
    let inquiry = Inquiry { client: client.as_ref(), sign_in, link };
    let mut answer = inquiry.may_sign_in().await;
    let questions = Vec::from_iter(repos.iter().map(|repo| inquiry.reads(repo)));
    let mut answers = stream::iter(questions).buffer_unordered(REQUESTS_AT_ONCE);
    while answer != Answer::No
        && let Some(next) = answers.next().await
    {
        answer = answer.min(next);
    }
    if answer != Answer::Unknown {
        shares::record_answer(&app.db, &link.id, answer == Answer::Yes).await?;
    }
    Ok(answer)
}

struct Inquiry<'a> {
    /// `None` on a server that has no credentials of its own.
    client: Option<&'a Client>,
    sign_in: &'a SignIn,
    link: &'a Link,
}

impl Inquiry<'_> {
    async fn may_sign_in(&self) -> Answer {
        let (policy, Link { maker_id, maker, .. }) = (&self.sign_in.policy, self.link);
        let maker = without_host(maker);
        if policy.names(*maker_id, maker) || policy.names_as_admin(*maker_id, maker) {
            return Answer::Yes;
        }
        let mut answer = Answer::No;
        for org in &policy.orgs {
            let Some(client) = self.client else { return Answer::Unknown };
            answer =
                answer.max(client.is_member(org, maker, *maker_id).await.ok().flatten().into());
        }
        answer
    }

    async fn reads(&self, repo: &Repo) -> Answer {
        // Only the maker's own visits tell whether they are still an admin.
        if self.sign_in.shows_only_admins(repo) {
            return Answer::Unknown;
        }
        if repo.is_public() || !self.sign_in.can_vouch_for(repo) {
            return Answer::Yes;
        }
        let Some(client) = self.client else { return Answer::Unknown };
        let Link { maker_id, maker, .. } = self.link;
        client
            .is_reader(&repo.name, without_host(maker), Some(*maker_id))
            .await
            .ok()
            .flatten()
            .into()
    }
}
