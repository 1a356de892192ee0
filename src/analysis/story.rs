//! Made-up pull requests for unit tests. Times are hours after the opening.

use std::collections::HashSet;

use chrono::TimeDelta;

use super::rules::RepoRules;
use super::{Participants, Rules, Timeline, analyse};
use crate::model::EventKind::{self, *};
use crate::model::{
    Actor, ActorId, ApprovalPatterns, Association, Coverage, Event, Header, Item, ItemKind, Moment,
    PullFacts, RepoId, Time, Verdict, known_bot,
};
use crate::settings::Settings;

pub(crate) const LOGINS: [&str; 8] = [
    "ana",
    "bo",
    "cy",
    "di",
    "stranger",
    "dependabot[bot]",
    "copilot-swe-agent[bot]",
    "k8s-ci-robot",
];
pub(crate) const AGENT: &str = LOGINS[6];

pub(crate) fn id(login: &str) -> ActorId {
    ActorId(1 + LOGINS.iter().position(|known| *known == login).unwrap() as i64)
}

pub(crate) fn hour(hours: i64) -> Time {
    "2025-03-03T09:00:00Z".parse::<Time>().unwrap() + TimeDelta::hours(hours)
}

/// An open pull request in a public repository, where `bo` and `cy` are the team `core`.
pub(crate) struct Pull {
    pub header: Header,
    pub events: Vec<Event>,
    pub required_approvals: u32,
    pub coverage: Coverage,
}

pub(crate) fn by(author: &str) -> Pull {
    let header = Header::new(id(author), Moment::exact(hour(0)), "Change", hour(100));
    Pull { header, events: Vec::new(), required_approvals: 1, coverage: Coverage::whole(hour(100)) }
}

pub(crate) fn ana() -> Pull {
    by("ana")
}

impl Pull {
    pub(crate) fn with(
        mut self,
        at: i64,
        kind: EventKind,
        who: &str,
        fill: impl FnOnce(&mut Event),
    ) -> Self {
        let actor = (!who.is_empty()).then(|| id(who));
        let mut event = Event::new(kind, Moment::exact(hour(at)), actor);
        event.association = (who == "stranger").then_some(Association::Stranger);
        fill(&mut event);
        self.events.push(event);
        self
    }

    pub(crate) fn does(self, at: i64, who: &str, kind: EventKind) -> Self {
        self.with(at, kind, who, |_| {})
    }

    pub(crate) fn names(self, at: i64, who: &str, kind: EventKind, subject: &str) -> Self {
        self.with(at, kind, who, |event| match subject.strip_prefix('@') {
            Some(login) => event.person = Some(id(login)),
            None => event.subject = Some(subject.to_owned()),
        })
    }

    /// A person is written `@login`, and a team by its slug.
    pub(crate) fn ask(self, at: i64, whom: &str) -> Self {
        self.names(at, "ana", ReviewRequested, whom)
    }

    pub(crate) fn say(self, at: i64, who: &str, body: &str) -> Self {
        self.with(at, Commented, who, |event| event.read_text(body, &ApprovalPatterns::default()))
    }

    pub(crate) fn review(self, at: i64, who: &str, verdict: Verdict) -> Self {
        self.with(at, Reviewed, who, |event| (event.id, event.verdict) = (Some(at), Some(verdict)))
    }

    pub(crate) fn approve(self, at: i64, who: &str) -> Self {
        self.review(at, who, Verdict::Approved)
    }

    pub(crate) fn object(self, at: i64, who: &str) -> Self {
        self.review(at, who, Verdict::ChangesRequested)
    }

    pub(crate) fn edit(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub(crate) fn merge(self, at: i64) -> Self {
        let end = Moment::exact(hour(at));
        self.does(at, "ana", Merged)
            .edit(|item| (item.header.merged, item.header.closed.value) = (Some(end), Some(end)))
    }

    pub(crate) fn facts(self) -> PullFacts {
        let rules = Rules::of(Settings::default());
        let (timeline, participants) = self.timeline(&rules);
        analyse(&timeline, &rules, &participants).pull.unwrap()
    }

    pub(crate) fn timeline(self, rules: &Rules) -> (Timeline, Participants) {
        let actor = |login: &str| Actor {
            id: id(login),
            host: String::new(),
            github_id: None,
            login: login.to_owned(),
            is_app: false,
            seen_at: hour(0),
            role: known_bot(None, login),
        };
        let repo = RepoRules {
            is_public: true,
            required_approvals: self.required_approvals,
            ..RepoRules::default()
        };
        let participants = Participants {
            actors: LOGINS.map(|login| (id(login), actor(login))).into(),
            teams: [("core".to_owned(), HashSet::from([id("bo"), id("cy")]))].into(),
            repos: [(RepoId(1), repo)].into(),
            ..Participants::default()
        };
        let mut item = Item::new(ItemKind::Pull, 1);
        (item.header, item.events) = (Some(self.header), self.events);
        item.coverage = self.coverage;
        (Timeline::in_repo(RepoId(1), &item, rules, &participants).unwrap(), participants)
    }
}
