//! Which items the filter picks, as sets. Packs and SQL both go by these.

use wildmatch::WildMatch;

use super::{Focus, Reader, Result};
use crate::dimensions::{
    Dimension, ItemSet, MILESTONE, OPENED_BY, REPO, REVIEWER, TEAM, Value, Values,
};
use crate::model::{ActorId, BadParam, Bots, Criterion, Excluded, Tenure};

#[derive(Default)]
pub(super) struct Selection {
    picks: Vec<Pick>,
    /// What the settings exclude, if they have any such rule.
    pub excluded: Option<ItemSet>,
    /// What `team` and `reviewer` ask of the people who review.
    pub reviewers: Vec<People>,
}

/// The items that have one of a criterion's values.
struct Pick {
    dimension: &'static Dimension,
    is_wanted: bool,
    items: ItemSet,
}

/// The people and teams that a criterion names.
#[derive(Clone)]
pub(super) struct People {
    pub is_wanted: bool,
    /// In order.
    pub members: Vec<(ActorId, Tenure)>,
    pub teams: Vec<String>,
}

impl People {
    pub fn admits(&self, person: ActorId, at: i64) -> bool {
        let from = &self.members[self.members.partition_point(|it| it.0 < person)..];
        from.iter().take_while(|it| it.0 == person).any(|it| it.1.holds(at)) == self.is_wanted
    }

    pub fn admits_team(&self, slug: &str) -> bool {
        self.teams.iter().any(|team| team == slug) == self.is_wanted
    }
}

impl Reader {
    pub(super) async fn select(&mut self) -> Result<Selection> {
        let (filter, rules) = (self.filter.clone(), self.rules.clone());
        let mut selection = Selection::default();
        // Every query lists the picked repositories, so they need no set.
        for criterion in Vec::from_iter(filter.criteria().filter(|it| *it.dimension != REPO)) {
            let Criterion { dimension, values, is_wanted } = criterion;
            if [&TEAM, &REVIEWER].contains(&dimension) {
                selection.reviewers.push(self.people(criterion).await?);
            }
            selection.picks.push(Pick {
                dimension,
                is_wanted,
                items: self.having(dimension, values).await?,
            });
        }
        for rule in &rules.settings.exclude {
            if rule.criteria().any(|criterion| self.spares_nothing(criterion)) {
                continue;
            }
            let mut fitting = !ItemSet::default();
            for Criterion { dimension, values, is_wanted } in Vec::from_iter(rule.criteria()) {
                let items = self.having(dimension, values).await?;
                fitting = fitting.and(&if is_wanted { items } else { !items });
            }
            selection.excluded = Some(selection.excluded.take().unwrap_or_default().or(fitting));
        }
        Ok(selection)
    }

    /// Whether an exclusion spares only teams or repositories that do not exist. A slip in such a
    /// name would exclude everything, so the rule is not applied.
    fn spares_nothing(&self, Criterion { dimension, values, is_wanted }: Criterion<'_>) -> bool {
        let exists = |name: String| match dimension.values {
            Values::Teams => self.directory.teams.members.contains_key(&name),
            Values::Repositories => {
                let pattern = WildMatch::new(&name);
                let mut known = self.directory.repos.values().flat_map(|repo| &repo.names);
                known.any(|known| pattern.matches(known))
            }
            _ => true,
        };
        !is_wanted && !values.iter().map(|name| name.to_lowercase()).any(exists)
    }

    /// From here on, only the items that also have this value pass the filter.
    pub(crate) async fn narrow(
        &mut self,
        dimension: &'static Dimension,
        value: &str,
    ) -> Result<()> {
        let items = self.having(dimension, &[value.to_owned()]).await?;
        self.selection.picks.push(Pick { dimension, is_wanted: true, items });
        Ok(())
    }

    async fn people(&mut self, criterion: Criterion<'_>) -> Result<People> {
        let mut people =
            People { is_wanted: criterion.is_wanted, members: Vec::new(), teams: Vec::new() };
        if *criterion.dimension == REVIEWER {
            let accounts = self.accounts_named(criterion.values).await?;
            people.members.extend(accounts.into_iter().map(|id| (id, Tenure::default())));
        } else {
            let is_unknown = |slug: &&String| !self.teams().contains_key(&slug.to_lowercase());
            if let Some(slug) = criterion.values.iter().find(is_unknown) {
                return Err(BadParam::new(
                    &criterion.parameter(),
                    format!("no team is called {slug:?}"),
                )
                .into());
            }
            people.teams = self.with_subteams(criterion.values);
            let theirs = self
                .teams
                .roster
                .memberships()
                .filter(|it| people.teams.iter().any(|team| team == it.1));
            people.members = theirs.map(|(person, _, tenure)| (person, tenure)).collect();
        }
        people.members.sort();
        Ok(people)
    }

    /// These teams and all that are inside them, in lower case.
    pub(crate) fn with_subteams(&self, slugs: &[String]) -> Vec<String> {
        let own = Vec::from_iter(slugs.iter().map(|slug| slug.to_lowercase()));
        let inside = own.iter().flat_map(|slug| self.rules.settings.subteams.inside(slug));
        inside.map(str::to_owned).chain(own.clone()).collect()
    }

    /// The items of the picked repositories that have one of these values.
    pub(super) async fn having(
        &mut self,
        dimension: &'static Dimension,
        values: &[String],
    ) -> Result<ItemSet> {
        let (matcher, mut items) = (self.matcher(dimension, values).await?, ItemSet::default());
        let fits = |repo, value: &Value<'_>| matcher.matches(repo, value);
        let repos = self.repos.clone();
        self.each_fitting(dimension, &repos, fits, |part, _, bits| items.add(part, bits)).await?;
        Ok(items)
    }

    /// The items that `bots` lets through.
    pub(super) async fn passing(&mut self, bots: Bots) -> Result<ItemSet> {
        let unwanted = match bots {
            Bots::Include => return Ok(!ItemSet::default()),
            Bots::Exclude => "bot",
            Bots::Only => "person",
        };
        Ok(!self.having(&OPENED_BY, &[unwanted.to_owned()]).await?)
    }

    /// Whether some item has one of the values that the filter gives for this parameter.
    pub(super) fn has_match(&self, criterion: Criterion<'_>) -> bool {
        let is_it =
            |it: &&Pick| (it.dimension, it.is_wanted) == (criterion.dimension, criterion.is_wanted);
        self.selection
            .picks
            .iter()
            .find(is_it)
            .is_some_and(|pick| pick.items.parts().next().is_some())
    }

    /// The pull requests that pass the filter and the settings' exclusions; `None` for all.
    pub(super) fn picked_pulls(&self, focus: Focus) -> Option<ItemSet> {
        let excluded = || self.selection.excluded.clone();
        let by_settings = match self.filter.excluded {
            None => excluded().map(|excluded| !excluded),
            Some(Excluded::Include) => None,
            Some(Excluded::Only) => Some(excluded().unwrap_or_default()),
        };
        self.meeting_criteria(focus).into_iter().chain(by_settings).reduce(|a, b| a.and(&b))
    }

    /// The same whatever the settings exclude.
    pub(super) fn meeting_criteria(&self, focus: Focus) -> Option<ItemSet> {
        self.meeting(|pick| match focus {
            Focus::Authors => true,
            Focus::Reviewers => ![&TEAM, &REVIEWER].contains(&pick.dimension),
            Focus::AnyTeam => *pick.dimension != TEAM || !pick.is_wanted,
        })
    }

    /// The items of milestones that pass the filter. Its milestones pick milestones, not items, and
    /// what the settings exclude is still work to be done.
    pub(super) fn picked_in_milestones(&self) -> Option<ItemSet> {
        self.meeting(|pick| *pick.dimension != MILESTONE)
    }

    /// Whether [`Self::picked_in_milestones`] is a set, without the cost of making it.
    pub(super) fn picks_in_milestones(&self) -> bool {
        self.selection.picks.iter().any(|pick| *pick.dimension != MILESTONE)
    }

    fn meeting(&self, applies: impl Fn(&Pick) -> bool) -> Option<ItemSet> {
        let passing = |it: &Pick| if it.is_wanted { it.items.clone() } else { !it.items.clone() };
        self.selection
            .picks
            .iter()
            .filter(|pick| applies(pick))
            .map(passing)
            .reduce(|a, b| a.and(&b))
    }
}
