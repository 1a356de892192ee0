//! Who may sign in, and what they see beyond what the forge confirms.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::model::{Forge, GENERATED_HOST, patterns_covering, stable_hash};
use crate::secrets::{Secrets, Variables};
use crate::settings::Source;
use crate::store::repos::Repo;

#[derive(Clone, Default, clap::Args)]
#[group(id = "policy")]
pub(crate) struct Args {
    /// Let the members of this organisation or group sign in
    #[arg(long, env = "TURNAROUND_ALLOW_ORG", value_name = "ORG", value_delimiter = ',')]
    allow_org: Vec<String>,
    /// Let this person sign in: a login, or id:NUMBER, which a rename cannot pass on
    #[arg(long, env = "TURNAROUND_ALLOW_USER", value_name = "LOGIN", value_delimiter = ',')]
    allow_user: Vec<String>,
    /// Make this person an admin, as the owners of each --allow-org are: a login, or id:NUMBER
    #[arg(long, env = "TURNAROUND_ADMIN", value_name = "LOGIN", value_delimiter = ',')]
    admin: Vec<String>,
    /// Show everyone who signs in this OWNER/REPO or OWNER/*, where the forge cannot be asked about it
    #[arg(long, env = "TURNAROUND_SHOW_UNVERIFIED", value_name = "REPO", value_delimiter = ',')]
    show_unverified: Vec<String>,
    /// How long the forge's word on what a person may read is relied on
    #[arg(long, env = "TURNAROUND_RECHECK", value_name = "SECONDS", default_value_t = 300)]
    recheck: u32,
}

impl Args {
    /// The organisation from the set-up may sign in, unless the flags say who may. A person who owns
    /// the App is an admin.
    pub(crate) fn or_stored(mut self, forge: Forge, secrets: &Secrets) -> Self {
        if self.allow_org.is_empty() && self.allow_user.is_empty() {
            self.allow_org.extend(secrets.get(Variables::of(forge).organisation));
        }
        self.admin.extend(secrets.get(Variables::of(forge).admin));
        self
    }
}

/// Names are in lower case.
pub(crate) struct Policy {
    pub orgs: Vec<String>,
    users: Vec<String>,
    admins: Vec<String>,
    unverified: Vec<String>,
    is_demo: bool,
    pub recheck: Duration,
    /// Stored with each session, so that a change of options is in force at once.
    pub fingerprint: String,
}

impl Policy {
    pub(crate) fn new(args: &Args, is_demo: bool) -> Result<Self> {
        let is_user = |text: &str| match text.strip_prefix("id:") {
            Some(id) => id.parse::<u64>().is_ok(),
            None => is_name(text),
        };
        let is_repo = |text: &str| !text.contains("://") && text.parse::<Source>().is_ok();
        let is_org = |text: &str| text.split('/').all(is_name);
        let orgs = tidy(&args.allow_org, "--allow-org", "an organisation's login", is_org)?;
        let users = tidy(&args.allow_user, "--allow-user", "a login or id:NUMBER", is_user)?;
        let admins = tidy(&args.admin, "--admin", "a login or id:NUMBER", is_user)?;
        let unverified =
            tidy(&args.show_unverified, "--show-unverified", "OWNER/REPO or OWNER/*", is_repo)?;
        let lists = [&orgs, &users, &admins, &unverified].map(|names| names.join(","));
        Ok(Self {
            fingerprint: stable_hash(&lists.each_ref().map(String::as_str)).to_string(),
            orgs,
            users,
            admins,
            unverified,
            is_demo,
            recheck: Duration::from_secs(args.recheck.into()),
        })
    }

    pub(crate) fn names_anyone(&self) -> bool {
        !self.orgs.is_empty() || !self.users.is_empty() || !self.admins.is_empty()
    }

    pub(crate) fn names(&self, github_id: i64, login: &str) -> bool {
        is_listed(&self.users, github_id, login)
    }

    pub(crate) fn names_as_admin(&self, github_id: i64, login: &str) -> bool {
        is_listed(&self.admins, github_id, login)
    }

    /// For a repository that is on another host, or known only by its name.
    pub(crate) fn shows_unverified(&self, repo: &Repo) -> bool {
        let covers = |name: &String| {
            self.unverified.contains(name)
                || patterns_covering(name).any(|pattern| self.unverified.contains(&pattern))
        };
        let names = [repo.name.to_lowercase(), repo.full_name().to_lowercase()];
        (self.is_demo && repo.host == GENERATED_HOST) || names.iter().any(covers)
    }
}

fn is_listed(people: &[String], github_id: i64, login: &str) -> bool {
    people.contains(&login.to_lowercase()) || people.contains(&format!("id:{github_id}"))
}

fn tidy(
    given: &[String],
    flag: &str,
    expected: &str,
    is_valid: impl Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let names = given.iter().map(|name| name.trim().trim_start_matches('@').to_lowercase());
    let mut names = Vec::from_iter(names.filter(|name| !name.is_empty()));
    for name in &names {
        ensure!(is_valid(name), "{flag} {name:?}: expected {expected}");
    }
    names.sort();
    Ok(names)
}

fn is_name(text: &str) -> bool {
    !text.trim_matches('.').is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}
