//! The settings, and what is known of the people, in the form that analysis needs.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use wildmatch::WildMatch;

use super::terms::Exceptions;
use super::values::work::WorkTest;
use super::{Calendar, Terms, Timeline};
use crate::model::{
    Actor, ActorId, ApprovalPatterns, Asked, BotRole, CodeOwners, EventKind, Item, PathPatterns,
    RepoDetails, RepoId, Roster, Time, ai_name, coding_tool, handle_digest, known_bot,
    known_handles, stable_hash,
};
use crate::settings::{DraftMarks, LabelPatterns, Settings, TurnLabels};

/// Raise this when analysis or the form of a stored fact changes. Stored facts are then derived
/// again at the next start, and older binaries refuse them.
pub(crate) const FACTS_VERSION: i32 = 60;

/// Folders that hold several areas.
const CONTAINERS: [&str; 6] = ["src", "packages", "crates", "services", "apps", "libs"];
const ROOT_AREA: &str = "(root)";

#[derive(Debug)]
pub(crate) struct Rules {
    pub settings: Settings,
    /// The company's.
    pub calendar: Calendar,
    pub(super) exceptions: Exceptions,
    pub(super) patterns: ApprovalPatterns,
    pub(super) draft_marks: Arc<DraftMarks>,
    pub(super) blocking_labels: LabelPatterns,
    pub(super) holding_labels: LabelPatterns,
    pub(super) author_labels: LabelPatterns,
    pub(super) work: Vec<WorkTest>,
    pub(crate) long_lived: Vec<WildMatch>,
    pub(super) generated: PathPatterns,
    /// In the order of the settings.
    areas: Vec<PathPatterns>,
    pub(super) required_checks: Vec<WildMatch>,
    /// Digests of the names of bots on the built-in list and in the settings.
    bot_handles: HashSet<i64>,
    person_handles: HashSet<i64>,
}

/// What analysis needs to know of an item's repository.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RepoRules {
    pub is_public: bool,
    /// From the beginning.
    pub required_approvals: u32,
    /// Each later number, with the time from which it applies.
    pub approval_changes: Vec<(Time, u32)>,
}

impl Default for RepoRules {
    fn default() -> Self {
        Self { is_public: false, required_approvals: 1, approval_changes: Vec::new() }
    }
}

impl Rules {
    /// Laying out the calendar takes milliseconds, so the last result is reused.
    pub(crate) fn of(settings: Settings) -> Arc<Self> {
        static LAST: Mutex<Option<Arc<Rules>>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(rules) = last.as_ref().filter(|rules| rules.settings == settings) {
            return Arc::clone(rules);
        }
        let bots = known_handles().map(handle_digest);
        let TurnLabels { blocked, held, author } = &settings.turn_labels;
        let rules = Self {
            blocking_labels: LabelPatterns::new(blocked),
            holding_labels: LabelPatterns::new(held),
            author_labels: LabelPatterns::new(author),
            work: WorkTest::all(&settings),
            calendar: Calendar::new(&settings.working_hours),
            exceptions: Exceptions::of(&settings),
            patterns: settings.approval_patterns(),
            draft_marks: Arc::new(settings.drafts.clone()),
            long_lived: settings
                .long_lived_branches
                .0
                .iter()
                .map(|pattern| WildMatch::new(pattern))
                .collect(),
            generated: PathPatterns::new(&settings.generated_files.0),
            areas: settings.areas.values().map(PathPatterns::new).collect(),
            required_checks: settings
                .required_checks
                .iter()
                .map(|pattern| WildMatch::new(pattern))
                .collect(),
            bot_handles: bots.chain(settings.bots.keys().map(|name| handle_digest(name))).collect(),
            person_handles: settings.not_bots.iter().map(|name| handle_digest(name)).collect(),
            settings,
        };
        Arc::clone(last.insert(Arc::new(rules)))
    }

    /// Changes when every fact must be derived again. Bots and teams are left out, because a
    /// change to them touches only the pull requests that name them.
    pub(crate) fn fingerprint(&self) -> i64 {
        let Settings { working_hours, merge_bots, drafts, passers_by, .. } = &self.settings;
        let approvals = (&self.settings.required_approvals, self.patterns.fingerprint());
        let marks = (drafts, &self.settings.long_lived_branches, &self.settings.turn_labels);
        let Settings { areas, generated_files, required_checks, .. } = &self.settings;
        let code =
            (areas, generated_files, required_checks, &self.settings.work, &self.settings.projects);
        let personal = self
            .settings
            .people
            .iter()
            .filter_map(|person| Some((&person.login, person.hours.as_ref()?)));
        let nesting =
            Some(&self.settings.subteams).filter(|_| !self.settings.team_hours.is_empty());
        let hours = (working_hours, &self.settings.team_hours, nesting, Vec::from_iter(personal));
        let parts = (FACTS_VERSION, hours, merge_bots, marks, passers_by, approvals, code);
        let mut text = serde_json::to_string(&parts).unwrap_or_default();
        for former in &self.settings.past.required_approvals {
            text += &serde_json::to_string(former).unwrap_or_default();
        }
        stable_hash(&[&text]) as i64
    }

    /// For a repository that has had these names, in lower case.
    pub(crate) fn for_repo(&self, names: &[String], details: &RepoDetails) -> RepoRules {
        let readings = Vec::from_iter(details.approval_readings());
        let (required_approvals, approval_changes) =
            self.settings.approvals_over_time(names, &readings);
        RepoRules {
            is_public: details.is_public.as_ref().is_some_and(|seen| seen.value),
            required_approvals,
            approval_changes,
        }
    }

    /// Whether some rule gives a kind of work by this label.
    pub(crate) fn tells_work(&self, label: &str) -> bool {
        self.work.iter().any(|test| test.labels.fit(label))
    }

    pub(super) fn is_long_lived(&self, branch: &str) -> bool {
        self.long_lived.iter().any(|pattern| pattern.matches(branch))
    }

    /// The areas of the settings that a file is in, or else that of its folder.
    pub(crate) fn areas_of<'a>(&'a self, path: &'a str) -> Vec<&'a str> {
        let named = self.settings.areas.keys().zip(&self.areas).filter(|area| area.1.fit(path));
        let named = Vec::from_iter(named.map(|(name, _)| name.as_str()));
        if !named.is_empty() {
            return named;
        }
        let mut folder_ends = path.match_indices('/').map(|(end, _)| &path[..end]);
        vec![match folder_ends.next() {
            None => ROOT_AREA,
            Some(top) if CONTAINERS.contains(&top) => folder_ends.next().unwrap_or(top),
            Some(top) => top,
        }]
    }

    /// A pull request is timed on the hours of its owner's team.
    pub(crate) fn terms_of(&self, timeline: &Timeline, participants: &Participants) -> Terms<'_> {
        self.pull_terms(
            participants.teams_with_hours.teams_of(timeline.owner_or_author()),
            timeline.opened_at().timestamp(),
        )
    }

    /// A request is timed on the hours of whoever was asked.
    pub(crate) fn terms_of_request(
        &self,
        asked: &Asked,
        at: Time,
        participants: &Participants,
    ) -> Terms<'_> {
        match asked {
            Asked::Team(slug) => self.team_terms(slug, at.timestamp()),
            Asked::Person(id) => self.personal_terms(
                participants.login(*id),
                participants.teams_with_hours.teams_of(*id),
                at.timestamp(),
            ),
        }
    }

    /// The digests of mentions that these rules and `other` may read differently.
    pub(crate) fn differing_handles(&self, other: &Self) -> Vec<i64> {
        let bots = self.bot_handles.symmetric_difference(&other.bot_handles);
        bots.chain(self.person_handles.symmetric_difference(&other.person_handles))
            .copied()
            .collect()
    }

    pub(super) fn mentions_a_bot(&self, mention: i64, participants: &Participants) -> bool {
        !self.person_handles.contains(&mention)
            && (self.bot_handles.contains(&mention) || participants.bot_handles.contains(&mention))
    }

    /// `None` for a person.
    pub(crate) fn role_of(&self, actor: &Actor) -> Option<BotRole> {
        let names = |name: &str| is_login(name, &actor.login);
        if actor.id == ActorId::GHOST || self.settings.not_bots.iter().any(|name| names(name)) {
            return None;
        }
        let set = self.settings.bots.iter().find(|(name, _)| names(name)).map(|(_, role)| *role);
        set.or_else(|| known_bot(actor.github_id, &actor.login))
            .or(actor.is_app.then_some(BotRole::Other))
    }
}

/// Whether a name in the settings means this login. The `[bot]` suffix may be left off.
pub(super) fn is_login(name: &str, login: &str) -> bool {
    let name = name.trim_start_matches('@');
    name.eq_ignore_ascii_case(login) || name.eq_ignore_ascii_case(login.trim_end_matches("[bot]"))
}

/// The accounts and teams that some items name.
#[derive(Debug, Default)]
pub(crate) struct Participants {
    pub actors: HashMap<ActorId, Actor>,
    /// Everyone who was ever in each team, by slug in lower case. A team that is missing has
    /// unknown members.
    pub teams: HashMap<String, HashSet<ActorId>>,
    /// When they were in those teams. Someone who is not listed always was.
    pub(crate) roster: Roster,
    /// When the accounts were in the teams that have their own working hours.
    pub(crate) teams_with_hours: Roster,
    /// Those of the accounts that GitHub calls strangers who are in some known team.
    pub(crate) team_members: HashSet<ActorId>,
    /// Digests of the logins of all stored bots.
    pub(crate) bot_handles: HashSet<i64>,
    pub(crate) repos: HashMap<RepoId, RepoRules>,
    pub(crate) hosts: HashMap<RepoId, String>,
    /// Each of a person's other accounts, with the one that it counts as.
    pub(crate) joined: HashMap<ActorId, ActorId>,
    /// For the repositories in which a source has looked for the file.
    pub(crate) code_owners: HashMap<RepoId, Arc<CodeOwners>>,
}

impl Participants {
    pub(crate) fn is_bot(&self, id: ActorId) -> bool {
        self.actors.get(&id).is_some_and(|actor| actor.role.is_some())
    }

    /// The item with each team that it asks called `HOST/SLUG`, where that is the team's name here.
    pub(super) fn with_team_names<'a>(&self, repo: RepoId, item: &'a Item) -> Cow<'a, Item> {
        let has_such_teams = self.teams.keys().any(|slug| slug.contains('/'));
        let Some(host) = self.hosts.get(&repo).filter(|_| has_such_teams) else {
            return Cow::Borrowed(item);
        };
        let mut item = item.clone();
        let requests = item.events.iter_mut().filter(|event| {
            matches!(event.kind, EventKind::ReviewRequested | EventKind::ReviewRequestRemoved)
        });
        let lists = item.header.iter_mut().flat_map(|header| &mut header.requested);
        let listed = lists.flat_map(|list| &mut list.value.teams);
        for slug in requests.flat_map(|event| &mut event.subject).chain(listed) {
            let name = format!("{host}/{}", slug.to_lowercase());
            if self.teams.contains_key(&name) {
                *slug = name;
            }
        }
        Cow::Owned(item)
    }

    /// The item with each person under one account.
    pub(super) fn with_main_accounts<'a>(&self, item: Cow<'a, Item>) -> Cow<'a, Item> {
        if self.joined.is_empty() || !item.actors().any(|id| self.joined.contains_key(&id)) {
            return item;
        }
        Cow::Owned(
            item.into_owned().map_actors(&mut |id| self.joined.get(&id).copied().unwrap_or(id)),
        )
    }

    /// Whether this person's response answers a request to the team.
    pub(super) fn answers_for(&self, slug: &str, person: ActorId, at: Time) -> bool {
        let Some(members) = self.teams.get(slug) else { return true };
        let mut tenures =
            self.roster.teams_of(person).iter().filter(|tenure| tenure.0 == slug).peekable();
        members.contains(&person)
            && (tenures.peek().is_none() || tenures.any(|tenure| tenure.1.holds(at.timestamp())))
    }

    /// Any AI tool that opens a pull request acts as a coding agent, whatever else it does.
    pub(super) fn is_ai(&self, id: ActorId) -> bool {
        let role = self.actors.get(&id).and_then(|actor| actor.role);
        matches!(role, Some(BotRole::AiCoding | BotRole::AiReview))
    }

    /// `None` unless the account is an AI tool's.
    pub(crate) fn ai_name(&self, id: ActorId) -> Option<String> {
        let actor = self.actors.get(&id).filter(|_| self.is_ai(id))?;
        Some(ai_name(actor.github_id, &actor.login))
    }

    /// A coding tool opens pull requests, pushes and replies under several accounts.
    pub(super) fn is_same_tool(&self, a: ActorId, b: ActorId) -> bool {
        let tool =
            |id| self.actors.get(&id).and_then(|actor| coding_tool(actor.github_id, &actor.login));
        self.is_bot(a) && self.is_bot(b) && tool(a).is_some_and(|name| Some(name) == tool(b))
    }

    pub(crate) fn login(&self, id: ActorId) -> &str {
        self.actors.get(&id).map_or("ghost", |actor| &actor.login)
    }
}
