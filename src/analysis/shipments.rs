//! Which tags and deployments are shipments, and of which service.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::model::{DeliveryNews, Deployment, Shipment, ShipmentKind, Success, Tag};
use crate::settings::{Hotfixes, Service, Settings};

const SHORT_HASH: usize = 7;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Two numbers or more, perhaps after a package's name. Anything but build data after them marks a
/// pre-release.
static VERSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^([^.]*[-_/@])?v?\d+(?:\.\d+)+(?:\+[\w.-]+)?$"));
static TRIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(alpha|beta|rc|pre|preview|test|dev|nightly|snapshot|canary|staging)[-_/@]$")
});
static PRODUCTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(^|[^a-z])(prod|production|prd|live)($|[^a-z])"));
static BEFORE_PRODUCTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(^|[^a-z])(pre|non|preview|staging|test|review)($|[^a-z])"));

/// What the settings say of one repository's services. Its JSON form is stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Scheme {
    /// Of the services that have any.
    pub paths: BTreeMap<String, Vec<String>>,
    pub hotfixes: Hotfixes,
    /// The services that its tags or environments point to, where the settings define none.
    pub suggestions: Vec<Service>,
}

/// What stands before the version in a tag. `None` for a tag that is no version, or a pre-release.
fn package(tag: &str) -> Option<&str> {
    let package = VERSION.captures(tag)?.get(1).map_or("", |found| found.as_str());
    (!TRIAL.is_match(package)).then_some(package)
}

fn is_production(environment: &str) -> bool {
    PRODUCTION.is_match(environment) && !BEFORE_PRODUCTION.is_match(environment)
}

/// `names` are those of the repository, in lower case.
pub(crate) fn shipments(
    stored: &DeliveryNews,
    settings: &Settings,
    names: &[String],
) -> (Scheme, Vec<Shipment>) {
    let is_here = |service: &&Service| names.contains(&service.repo.to_lowercase());
    let defined = Vec::from_iter(settings.services.iter().filter(is_here));
    let successes = stored.deployments.iter().filter_map(|one| Some((one, one.success.as_ref()?)));
    let (successes, versions) = (Vec::from_iter(successes), versions(stored));

    // A deployment may name a service that the settings do not have.
    let own = defined.is_empty().then_some("");
    let named = successes.iter().filter_map(|(_, success)| success.service.as_deref());
    let mut implied = BTreeSet::from_iter(named.chain(own));
    implied.retain(|name| !defined.iter().any(|service| service.name == *name));
    let implied =
        implied.into_iter().map(|name| Service { name: name.into(), ..Service::default() });

    let mut shipments = Vec::new();
    let defined_ones = defined.iter().map(|service| ((*service).clone(), true));
    for (service, is_defined) in defined_ones.chain(implied.map(|service| (service, false))) {
        let takes_unnamed = is_defined || service.name.is_empty();
        let deployed = deployments(&service, takes_unnamed, &successes);
        if takes_unnamed {
            let released = releases(&service, &versions);
            shipments.extend(released.map(|one| Shipment { counts: deployed.is_empty(), ..one }));
        }
        shipments.extend(deployed);
    }
    let with_paths = defined.iter().filter(|service| !service.paths.is_empty());
    let scheme = Scheme {
        paths: with_paths.map(|service| (service.name.clone(), service.paths.clone())).collect(),
        hotfixes: settings.hotfixes.clone(),
        suggestions: if defined.is_empty() { suggest(&versions, &successes) } else { Vec::new() },
    };
    (scheme, shipments)
}

/// The tags that are releases, each with the time of its publication if it has one.
fn versions(stored: &DeliveryNews) -> Vec<Tag> {
    let published = stored.releases.iter().flat_map(|seen| &seen.value);
    let published = HashMap::<_, _>::from_iter(published.map(|release| (&release.tag, release)));
    let tags = stored.tags.iter().flat_map(|seen| &seen.value);
    let dated = |tag: &Tag| match published.get(&tag.name) {
        Some(release) => (!release.is_prerelease).then(|| Tag { at: release.at, ..tag.clone() }),
        None => Some(tag.clone()),
    };
    tags.filter(|tag| package(&tag.name).is_some()).filter_map(dated).collect()
}

fn releases(service: &Service, versions: &[Tag]) -> impl Iterator<Item = Shipment> {
    let pattern = service.tags.as_deref().map(WildMatch::new);
    // Beside plain versions, one with a package's name is that of something else.
    let is_plain = |tag: &Tag| package(&tag.name) == Some("");
    let has_plain = versions.iter().any(is_plain);
    let is_its = |tag: &&Tag| match &pattern {
        Some(pattern) => pattern.matches(&tag.name),
        None => is_plain(tag) == has_plain,
    };
    let mut by_commit = BTreeMap::<_, Vec<&Tag>>::new();
    versions
        .iter()
        .filter(is_its)
        .for_each(|tag| by_commit.entry(&tag.commit).or_default().push(tag));
    by_commit.into_values().map(|mut tags| {
        tags.sort_by_key(|tag| (tag.name.len(), &tag.name));
        Shipment {
            service: service.name.clone(),
            kind: ShipmentKind::Release,
            key: tags[0].name.clone(),
            name: tags[0].name.clone(),
            other_tags: tags[1..].iter().map(|tag| tag.name.clone()).collect(),
            hash: tags[0].commit.clone(),
            at: tags.iter().map(|tag| tag.at).fold(tags[0].at, Ord::min),
            is_estimate: false,
            is_failed: false,
            counts: true,
        }
    })
}

fn deployments(
    service: &Service,
    takes_unnamed: bool,
    successes: &[(&Deployment, &Success)],
) -> Vec<Shipment> {
    let pattern = service.environment.as_ref().map(|name| WildMatch::new(&name.to_lowercase()));
    let is_its = |Success { service: named, environment, .. }: &Success| {
        let fits = pattern.as_ref().map(|pattern| pattern.matches(&environment.to_lowercase()));
        match named {
            Some(name) => {
                *name == service.name && (fits == Some(true) || is_production(environment))
            }
            None => fits
                .unwrap_or(takes_unnamed && service.tags.is_none() && is_production(environment)),
        }
    };
    let shipment = |(deployment, success): &(&Deployment, &Success)| Shipment {
        service: service.name.clone(),
        kind: ShipmentKind::Deployment,
        key: deployment.id.clone(),
        name: format!("{} {:.SHORT_HASH$}", success.environment, success.commit),
        other_tags: Vec::new(),
        hash: success.commit.clone(),
        at: success.at,
        is_estimate: success.is_estimate,
        is_failed: deployment.is_failed,
        counts: true,
    };
    successes.iter().filter(|(_, success)| is_its(success)).map(shipment).collect()
}

fn suggest(versions: &[Tag], successes: &[(&Deployment, &Success)]) -> Vec<Service> {
    let packages = BTreeSet::from_iter(versions.iter().filter_map(|tag| package(&tag.name)));
    let by_tags = packages.iter().filter(|package| !package.is_empty()).map(|package| {
        // The `v` keeps `api-v*` from taking `api-docs-v1.0` too.
        let has_v = versions.iter().any(|tag| tag.name.starts_with(&format!("{package}v")));
        let tags = Some(format!("{package}{}*", if has_v { "v" } else { "" }));
        Service { name: package[..package.len() - 1].to_owned(), tags, ..Service::default() }
    });
    let unnamed = successes.iter().filter(|(_, success)| success.service.is_none());
    let mut environments = BTreeSet::from_iter(unnamed.map(|(_, success)| &success.environment));
    environments.retain(|environment| is_production(environment));
    let by_environments = environments.iter().map(|name| Service {
        name: name.to_string(),
        environment: Some(name.to_string()),
        ..Service::default()
    });
    let by_tags = by_tags.filter(|_| packages.len() > 1);
    by_tags.chain(by_environments.filter(|_| environments.len() > 1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_a_version_and_no_pre_release() {
        for (tag, expected) in [
            ("v1.2.3", Some("")),
            ("2026.07", Some("")),
            ("1.0.0+build.5", Some("")),
            ("rmcp-macros-v0.2.0", Some("rmcp-macros-")),
            ("@acme/ui@4.1.0", Some("@acme/ui@")),
            ("v1", None),
            ("20220520", None),
            ("v1.0.0-rc.1", None),
            ("v1.0.0-beta-1.2", None),
            ("v0.10.1.fix", None),
            ("nightly-2026.07.01", None),
            ("latest", None),
        ] {
            assert_eq!(package(tag), expected, "{tag}");
        }
    }

    #[test]
    fn production_is_known_by_its_name() {
        let is = ["Production", "prod", "prod-eu", "api (production)", "production/web"];
        let is_not = ["staging", "pre-prod", "preprod", "product-demo", "github-pages"];
        assert_eq!((is.map(is_production), is_not.map(is_production)), ([true; 5], [false; 5]));
    }
}
