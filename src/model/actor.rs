//! People and bots.

use serde::{Deserialize, Serialize};

use super::{BotRole, GITHUB_HOST, Time, known_bot, stable_hash};

/// GitHub's stand-in for every deleted account.
const GHOST_GITHUB_ID: i64 = 10137;

/// An account as one source saw it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Account {
    /// Its id on its host.
    pub github_id: Option<i64>,
    /// Spelled as the REST API does: `github-actions[bot]`.
    pub login: String,
    /// GitHub's account type is `Bot`.
    pub is_app: bool,
}

impl Account {
    pub fn user(github_id: Option<i64>, login: &str) -> Self {
        Self { github_id, login: login.to_owned(), is_app: login.ends_with("[bot]") }
    }

    /// An account of type `Bot`, whose login may come with or without its suffix.
    pub fn app(github_id: Option<i64>, login: &str) -> Self {
        let login = if login.ends_with("[bot]") || login == "Copilot" {
            login.to_owned()
        } else {
            format!("{login}[bot]")
        };
        Self { github_id, login, is_app: true }
    }

    /// A login from a source that gives neither the account's type nor the `[bot]` suffix.
    pub fn untyped(login: &str) -> Self {
        match known_bot(None, &format!("{login}[bot]")) {
            Some(_) => Self::app(None, login),
            None => Self::user(None, login),
        }
    }

    pub fn ghost() -> Self {
        Self::user(None, "ghost")
    }

    /// The key for this account. It needs no look-up, and is the same in every database.
    pub fn id(&self, host: &str) -> ActorId {
        const SIGN_CLEARED: u64 = u64::MAX >> 1;
        const HASHED: u64 = 1 << 62;
        if self.login == "ghost" {
            return ActorId::GHOST;
        }
        match self.github_id {
            Some(GHOST_GITHUB_ID) if host == GITHUB_HOST => ActorId::GHOST,
            Some(id) if host == GITHUB_HOST && id > 0 => ActorId(id),
            Some(id) => {
                ActorId((stable_hash(&[host, &id.to_string()]) & SIGN_CLEARED | HASHED) as i64)
            }
            None => {
                let hash = stable_hash(&[host, &self.login.to_lowercase()]);
                ActorId(-((hash & SIGN_CLEARED | HASHED) as i64))
            }
        }
    }
}

/// Someone who has signed in. An id means something only on its host.
#[derive(Debug, Clone, PartialEq, Eq, Hash, sqlx::FromRow)]
pub(crate) struct Identity {
    pub host: String,
    #[sqlx(rename = "github_id")]
    pub id: i64,
    /// As pages write it, so it has a host if that login was first seen on another.
    pub login: String,
}

/// Who made a board or a link: their host and their id there, if they had signed in.
pub(crate) type MadeBy<'a> = Option<(&'a str, i64)>;

impl Identity {
    pub(crate) fn made(&self, made_by: MadeBy<'_>) -> bool {
        made_by == Some((&self.host, self.id))
    }
}

/// A stored account, under its newest login.
#[derive(Debug, Clone, PartialEq, sqlx::FromRow)]
pub(crate) struct Actor {
    pub id: ActorId,
    pub host: String,
    pub github_id: Option<i64>,
    pub login: String,
    pub is_app: bool,
    pub seen_at: Time,
    /// `None` for a person.
    pub role: Option<BotRole>,
}

/// The key of a stored account. Positive when GitHub's id is known, negative when only a login is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct ActorId(pub i64);

impl ActorId {
    pub const GHOST: Self = Self(0);

    /// What is kept of a forgotten account, to know it again without naming it.
    pub fn digest(self) -> i64 {
        stable_hash(&["forgotten", &self.0.to_string()]) as i64
    }
}

/// Orders by how much is known: the ghost, then logins, then ids.
impl Ord for ActorId {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (self.0 != 0, self.0).cmp(&(other.0 != 0, other.0))
    }
}

impl PartialOrd for ActorId {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}
