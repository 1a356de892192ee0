//! The repositories and teams that a viewer may know of, and which of them a filter picks. None of
//! it needs any facts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chrono::{TimeDelta, Utc};

use super::newcomers::Organisations;
use super::{ReadError, Result};
use crate::analysis::Rules;
use crate::model::dimensions::{REPO, TEAM};
use crate::model::{
    ActorId, BadParam, Bots, Clock, Filter, GENERATED_HOST, RepoId, TeamPicks, Time, Visibility,
};
use crate::snapshot::{Accounts, Catalog, KnownTeams, Snapshots, Teams};
use crate::store::repos::Repo;

/// Data that is younger than this is taken to be of the present, as after a sync by cron.
const RECENT_ENOUGH: TimeDelta = TimeDelta::hours(1);
/// The sample is made anew only once a day.
const SAMPLE_LASTS: TimeDelta = TimeDelta::days(1);

pub(crate) struct Scope {
    pub(super) catalog: Arc<Catalog>,
    pub rules: Arc<Rules>,
    pub(super) visibility: Visibility,
    /// Every repository that the viewer may see.
    pub visible: Arc<BTreeMap<RepoId, Repo>>,
    /// `HOST/PATH`, for those of them that have a namesake among them.
    full_names: BTreeMap<RepoId, String>,
    /// Those of them that the filter picks, in order.
    pub repos: Vec<RepoId>,
    /// With each team under its present name.
    pub(crate) filter: Filter,
    /// The filter's `as_of`, or the present minute if that is earlier.
    pub(crate) now: Time,
    pub(crate) known_teams: Arc<KnownTeams>,
    pub(super) organisations: Organisations,
    /// Who is new goes by every stored repository, as it does in messages, which have no one viewer.
    pub(super) judges_by_all: bool,
}

impl Scope {
    pub(crate) async fn open(
        snapshots: &Snapshots,
        visibility: &Visibility,
        filter: &Filter,
    ) -> Result<Self> {
        Self::new(snapshots.now().await?.catalog, visibility, filter)
    }

    pub(crate) fn new(
        catalog: Arc<Catalog>,
        visibility: &Visibility,
        filter: &Filter,
    ) -> Result<Self> {
        let visible = match visibility {
            Visibility::All => Arc::clone(&catalog.repos),
            Visibility::Only(ids) => {
                let known = ids.iter().filter_map(|id| catalog.repos.get(id));
                Arc::new(known.map(|repo| (repo.id, repo.clone())).collect())
            }
        };
        let known_teams = match (visibility, filter.as_of) {
            (Visibility::All, None) => Arc::clone(&catalog.teams),
            (_, as_of) => {
                let at = as_of.map_or(Utc::now(), |as_of| as_of.min(Utc::now()));
                Arc::new(KnownTeams::of(&catalog.team_rows, &catalog.rules.settings, &visible, at))
            }
        };
        let namesakes = catalog
            .namesakes
            .iter()
            .map(|ids| Vec::from_iter(ids.iter().filter_map(|id| visible.get(id))));
        let namesakes = namesakes.filter(|repos| repos.len() > 1).flatten();
        let full_names = namesakes.map(|repo| (repo.id, repo.full_name())).collect();
        let (rules, now) = (Arc::clone(&catalog.rules), filter.moment());
        let mut scope = Self {
            catalog,
            rules,
            visibility: visibility.clone(),
            visible,
            full_names,
            repos: Vec::new(),
            filter: filter.clone(),
            now,
            known_teams,
            organisations: Organisations::default(),
            judges_by_all: false,
        };
        scope.follow_team_renames();
        scope.repos = scope.picked_repos()?;
        Ok(scope)
    }

    fn follow_team_renames(&mut self) {
        let Filter { team, not, .. } = &mut self.filter;
        for slug in team.iter_mut().chain(not.get_mut(TEAM.name).into_iter().flatten()) {
            let lower = slug.to_lowercase();
            let present = self.catalog.team_renames.get(&lower);
            if let Some(present) =
                present.filter(|_| !self.known_teams.members.contains_key(&lower))
            {
                slug.clone_from(present);
            }
        }
    }

    fn picked_repos(&self) -> Result<Vec<RepoId>> {
        let ids = |names: &[String]| {
            let ids = names.iter().map(|name| self.repo_named(name).map(|repo| repo.id));
            ids.collect::<Result<BTreeSet<_>>>()
        };
        let (picked, left_out) = (ids(&self.filter.repo)?, ids(self.filter.left_out(&REPO))?);
        let passes =
            |id: &RepoId| (picked.is_empty() || picked.contains(id)) && !left_out.contains(id);
        Ok(self.visible.keys().copied().filter(passes).collect())
    }

    pub(super) fn is_picked(&self, repo: RepoId) -> bool {
        self.repos.binary_search(&repo).is_ok()
    }

    pub(super) fn sees_all(&self) -> bool {
        self.visible.len() == self.catalog.repos.len()
    }

    /// By any name it has had, with or without its host. The present holder of a name comes first.
    pub(crate) fn repo_named(&self, name: &str) -> Result<&Repo> {
        let lower = name.to_lowercase();
        let mut named = Vec::from_iter(self.visible.values().filter(|repo| repo.is_called(&lower)));
        let holds_it = |repo: &&Repo| {
            [&repo.name, &repo.full_name()].iter().any(|known| known.eq_ignore_ascii_case(name))
        };
        if named.iter().any(holds_it) {
            named.retain(holds_it);
        }
        let unknown =
            || ReadError::UnknownRepo { name: name.to_owned(), meant: self.repo_meant_by(&lower) };
        let first = *named.first().ok_or_else(unknown)?;
        if !self.filter.is_stored && named.iter().any(|repo| repo.host != first.host) {
            let choices = Vec::from_iter(named.iter().map(|repo| repo.full_name())).join(" or ");
            return Err(BadParam::new(
                REPO.name,
                format!("{name} is on several hosts; write {choices}"),
            )
            .into());
        }
        let on_first_host = named.into_iter().filter(|repo| repo.host == first.host);
        Ok(on_first_host.max_by_key(|repo| repo.seen_at).unwrap_or(first))
    }

    fn repo_meant_by(&self, text: &str) -> Option<String> {
        let text = text.trim_end_matches('/').trim_end_matches(".git");
        let mut fitting = self.visible.values().filter(|repo| {
            let name = repo.name.to_lowercase();
            name.ends_with(&format!("/{text}")) || text.ends_with(&format!("{}/{name}", repo.host))
        });
        fitting
            .next()
            .filter(|_| fitting.next().is_none())
            .map(|repo| self.repo_name(repo.id).to_owned())
    }

    /// With its host, where the name alone would be ambiguous.
    pub(crate) fn repo_name(&self, id: RepoId) -> &str {
        let name = self.full_names.get(&id).or_else(|| Some(&self.visible.get(&id)?.name));
        name.map_or("", String::as_str)
    }

    /// Those of the settings, and of the owners of the repositories that the viewer sees.
    pub(crate) fn teams(&self) -> &Teams {
        &self.known_teams.members
    }

    /// These teams and all that are inside them, in lower case.
    pub(crate) fn with_subteams(&self, slugs: &[String]) -> Vec<String> {
        let own = Vec::from_iter(slugs.iter().map(|slug| slug.to_lowercase()));
        let inside = own.iter().flat_map(|slug| self.rules.settings.subteams.inside(slug));
        inside.map(str::to_owned).chain(own.clone()).collect()
    }

    /// Only for the ids and the names that come out of the facts or the filter.
    /// Whether the team is known, and the filter neither picks only others nor leaves it out.
    pub(crate) fn picks_team(&self, slug: &str) -> bool {
        let is_among = |teams: &[String]| {
            teams.iter().any(|team| self.rules.settings.present_team(team) == slug)
        };
        let is_picked = self.filter.team.is_empty() || is_among(&self.filter.team);
        self.teams().contains_key(slug)
            && is_picked
            && !is_among(self.filter.left_out(&crate::model::dimensions::TEAM))
    }

    pub(crate) fn accounts(&self) -> &Accounts {
        &self.catalog.accounts
    }

    pub(crate) fn is_away(&self, person: ActorId) -> bool {
        let mut absences = self.catalog.absences.iter();
        absences.any(|&(id, from, until)| id == person && (from..until).contains(&self.now))
    }

    /// Where people's load is counted.
    pub(super) fn team_picks_reviewers(&self) -> bool {
        self.filter.team_picks != Some(TeamPicks::Authors)
    }

    pub(crate) fn clock(&self) -> Clock {
        self.filter.clock.unwrap_or(Clock::Calendar)
    }

    /// What the filter says of bots' pull requests, where a report would else take them all.
    pub(crate) fn bots(&self) -> Bots {
        self.filter.bots.unwrap_or(Bots::Include)
    }

    /// What merge figures do with bots' pull requests.
    pub(crate) fn merge_bots(&self) -> Bots {
        self.filter.bots.unwrap_or(Bots::Exclude)
    }

    /// Whether some pull request's comments were read under other approval patterns.
    pub(crate) fn has_stale_approvals(&self) -> bool {
        self.catalog.stale_approvals.iter().any(|repo| self.is_picked(*repo))
    }

    /// Whether files that an earlier version imported lack facts that this one reads.
    pub(crate) fn needs_import(&self) -> bool {
        self.catalog
            .read_earlier
            .iter()
            .any(|repo| self.is_picked(*repo) && !self.is_kept_in_sync(*repo))
    }

    /// Whether one of the picked repositories may lack its earlier history.
    pub(crate) fn has_imported_history(&self) -> bool {
        self.repos.iter().any(|repo| !self.is_kept_in_sync(*repo))
    }

    pub(crate) fn is_kept_in_sync(&self, repo: RepoId) -> bool {
        self.catalog.kept_in_sync.contains(&repo)
    }

    /// Whether the repository's data ends before `now`.
    pub(crate) fn is_behind(&self, repo: &Repo, now: Time) -> bool {
        let lasts = if repo.host == GENERATED_HOST { SAMPLE_LASTS } else { RECENT_ENOUGH };
        now - repo.seen_at > lasts && !self.is_kept_in_sync(repo.id)
    }

    /// Up to when the repository's data would show anything that happened.
    pub(crate) fn data_end(&self, repo: RepoId) -> Time {
        let behind = self.visible.get(&repo).filter(|repo| self.is_behind(repo, self.now));
        behind.map_or(self.now, |repo| repo.seen_at)
    }

    /// The moment at which a repository's waits, targets and due dates are judged.
    pub(crate) fn judged_at(&self, repo: RepoId) -> Time {
        // Whoever names a moment in the past asks about exactly that moment.
        if self.filter.as_of == Some(self.now) { self.now } else { self.data_end(repo) }
    }
}
