//! Names, titles and remarks. None needs escaping in JSON or in a URL's path.

use super::dice::Dice;

pub(super) const OWNER: &str = "acme";

const REPOS: &str = "api web mobile infra docs billing search gateway sdk pipeline auth cli \
    design-system notifications analytics checkout catalog scheduler storage admin";
const TEAMS: &str = "platform product mobile reliability payments data growth security tools \
    identity";
const GIVEN_NAMES: &str = "amara bo carmen dev elif farid greta hiro ines jonas kavya luca mei \
    nadia omar priya quinn rafael sana tomas uma viktor wen ximena yusuf zoe anders bianca chidi \
    dara emeka freya goran hana idris jun kofi leila mateo noor oskar";
const FAMILY_NAMES: &str = "okafor lind reyes shah demir novak berg sato costa weber rao \
    ferrari chen petrov haddad nair walsh lima khan silva iyer kovac zhao rojas kaya moreau \
    holm ricci eze byrne obi strand ilic kim musa park mensah";

const PARTS: &str = "session cache,rate limiter,invoice export,search index,login form,\
    webhook delivery,audit log,upload queue,settings page,billing report,feature flags,\
    email templates,image resizer,permission check,order history,retry policy,date picker,\
    sync worker,health check,onboarding flow,connection pool,tax rules,push tokens,CSV import";
const FIXES: &str = "Fix a race in the {},Handle time-outs in the {},Fix time zones in the {},\
    Stop the {} from leaking memory,Fix an off-by-one in the {},Handle empty input in the {},\
    Fix the flaky test of the {}";
const FEATURES: &str = "Add pagination to the {},Add metrics to the {},Let admins reset the {},\
    Support several regions in the {},Add a dry run to the {},Show progress in the {},\
    Make the {} configurable";
const TIDYING: &str = "Simplify the {},Split up the {},Remove dead code from the {},\
    Move the {} to the new client";
const SPEED: &str = "Speed up the {},Batch the queries of the {},Load the {} lazily";
const DOCS: &str = "Document the {},Add a runbook for the {}";
const COMPLAINTS: &str = "The {} is slow for large accounts,Redesign the {},\
    The {} fails after a restart,Make the {} accessible,Migrate the {},Add alerts for the {}";
const PACKAGES: &str = "serde,tokio,react,vite,eslint,axios,typescript,postcss,redis,\
    actions/checkout,terraform,okhttp";

/// One for each seat in a team.
pub(super) const AREAS: [&str; 7] =
    ["src/accounts", "src/orders", "src/search", "deploy", "src/billing", "src/ui", "migrations"];
pub(super) const FILES: [&str; 7] =
    ["index.ts", "model.ts", "routes.ts", "store.ts", "jobs.ts", "model.test.ts", "routes.test.ts"];
pub(super) const TRAILERS: [&str; 3] = [
    "Co-authored-by: Claude <noreply@anthropic.com>",
    "Co-authored-by: Claude <noreply@anthropic.com>",
    "Co-authored-by: Cursor <cursoragent@cursor.com>",
];

/// The nth of a list of names, numbered once they have all been used.
fn nth(names: &str, index: usize) -> String {
    let names: Vec<_> = names.split(' ').collect();
    match index / names.len() {
        0 => names[index].to_owned(),
        round => format!("{}-{}", names[index % names.len()], round + 1),
    }
}

pub(super) fn repo(index: usize) -> String {
    nth(REPOS, index)
}

pub(super) fn team(index: usize) -> String {
    nth(TEAMS, index)
}

pub(super) fn login(index: usize) -> String {
    // The two lists have prime lengths, so every pair comes up once before any repeats.
    let (given, family) = (GIVEN_NAMES.split(' ').count(), FAMILY_NAMES.split(' ').count());
    let round = index / (given * family);
    format!(
        "{}-{}",
        nth(GIVEN_NAMES, index % given),
        nth(FAMILY_NAMES, index % family + round * family)
    )
}

fn any(list: &'static str, dice: &mut Dice) -> &'static str {
    list.split(',').nth(dice.index(list.split(',').count())).unwrap_or_default()
}

/// A title, and the label that goes with it.
pub(super) fn change(dice: &mut Dice) -> (String, &'static str) {
    let (titles, label) = match dice.index(100) {
        0..34 => (FIXES, "bug"),
        34..70 => (FEATURES, "feature"),
        70..85 => (TIDYING, "refactor"),
        85..93 => (SPEED, "performance"),
        _ => (DOCS, "documentation"),
    };
    (any(titles, dice).replace("{}", any(PARTS, dice)), label)
}

pub(super) fn complaint(dice: &mut Dice) -> String {
    any(COMPLAINTS, dice).replace("{}", any(PARTS, dice))
}

pub(super) fn bump(dice: &mut Dice) -> String {
    let (major, minor, patch) = (dice.between(1, 9), dice.between(0, 24), dice.between(0, 6));
    let package = any(PACKAGES, dice);
    format!("Bump {package} from {major}.{minor}.{patch} to {major}.{}.0", minor + 1)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn ten_thousand_people_have_different_logins() {
        assert_eq!((0..10_000).map(super::login).collect::<HashSet<_>>().len(), 10_000);
    }
}
