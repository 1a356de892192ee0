//! Accounts that count as people but behave like bots.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{ActorId, BotRole, Second, known_bot};
use crate::settings::Settings;
use crate::snapshot::{Accounts, Entry};

/// Instant first comments on this many pull requests, and on most, are no person's.
const INSTANT_PULLS: i64 = 5;

/// An account that counts as a person but behaves like a bot.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct BotSuggestion {
    /// Their present login.
    pub login: String,
    /// Why it looks like a bot.
    pub reason: String,
    /// The line for the `[bots]` table of the settings.
    pub setting: String,
    #[serde(skip)]
    pub(crate) role: BotRole,
    /// Else it only opened pull requests.
    #[serde(skip)]
    pub(crate) has_commented: bool,
}

/// The people who opened something, or commented on another's pull request, in the window.
#[derive(Default)]
pub(super) struct Suspects(FxHashMap<ActorId, FirstComments>);

#[derive(Default)]
struct FirstComments {
    pulls: i64,
    instant: i64,
}

impl Suspects {
    pub(super) fn add(&mut self, pull: Entry<'_>, start: i64, holds: &impl Fn(Second) -> bool) {
        if !pull.author_is_bot && holds(pull.opened_at) {
            self.0.entry(pull.author).or_default();
        }
        let firsts = pull
            .comments()
            .iter()
            .filter(|comment| holds(comment.when.at) && comment.when.is_first_since(start));
        for comment in firsts
            .filter(|comment| !comment.is_bot && pull.authors().all(|own| own != comment.actor))
        {
            let comments = self.0.entry(comment.actor).or_default();
            comments.pulls += 1;
            comments.instant += i64::from(comment.is_instant);
        }
    }

    pub(super) fn suggestions(&self, actors: &Accounts, settings: &Settings) -> Vec<BotSuggestion> {
        // A setting names a login, which two accounts can have had.
        let mut by_login: FxHashMap<&str, FirstComments> = FxHashMap::default();
        for (id, comments) in &self.0 {
            let Some(actor) = actors.get(*id) else { continue };
            let sum = by_login.entry(&actor.login).or_default();
            sum.pulls += comments.pulls;
            sum.instant += comments.instant;
        }
        let suggest = |(login, FirstComments { pulls, instant }): (&str, _)| {
            let (reason, role) = if instant >= INSTANT_PULLS && instant * 2 > pulls {
                let of = if settings.hide_individuals {
                    "most pull requests".to_owned()
                } else {
                    format!("{instant} of {pulls} pull requests")
                };
                (format!("Commented within 90 seconds of the opening on {of}."), BotRole::Ci)
            } else if is_named_like_a_bot(login) {
                ("Its name looks like a bot's.".to_owned(), BotRole::Other)
            } else {
                return None;
            };
            let is_settled = settings.not_bots.iter().any(|name| name.eq_ignore_ascii_case(login))
                || known_bot(None, login).is_some();
            let setting = format!("{login:?} = \"{role}\"");
            (!is_settled).then(|| {
                (
                    pulls,
                    BotSuggestion {
                        login: login.to_owned(),
                        reason,
                        setting,
                        role,
                        has_commented: pulls > 0,
                    },
                )
            })
        };
        let mut found = Vec::from_iter(by_login.into_iter().filter_map(suggest));
        found.sort_by_cached_key(|(pulls, suggestion)| (Reverse(*pulls), suggestion.login.clone()));
        found.into_iter().map(|(_, suggestion)| suggestion).collect()
    }
}

/// `deploy-bot` and `DeployBot`, but not `abbot` or `robot-dreams`.
fn is_named_like_a_bot(login: &str) -> bool {
    let is = |word: &str, wanted| word.eq_ignore_ascii_case(wanted);
    let last = login.rsplit_once(['-', '_']).map(|(_, last)| last);
    login.ends_with("Bot")
        || login.split(['-', '_']).any(|word| is(word, "bot"))
        || last.is_some_and(|last| is(last, "robot") || is(last, "ci"))
}
