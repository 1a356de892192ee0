//! Every query, put together from the definitions in `queries.graphql`.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::LazyLock;

use graphql_parser::query::{Definition, OperationDefinition, parse_query};

const DEFINITIONS: &str = include_str!("queries.graphql");

/// Naming a team takes the scope `read:org`, and without it the whole query fails.
const NAMELESS_TEAM: &str = "fragment TeamName on Team { __typename }";
/// An older Enterprise Server does not know that type, and then the whole query fails.
const NO_ENTERPRISE_TEAM: &str = "fragment EnterpriseTeamName on Team { __typename }";

/// Which teams a query may name. It only ever falls.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TeamNames {
    None,
    OfOrganisations,
    All,
}

/// The text of the operation or fragment called `name`.
pub(super) fn definition(name: &str) -> &'static str {
    static BY_NAME: LazyLock<HashMap<&str, String>> = LazyLock::new(|| {
        let document = parse_query::<&str>(DEFINITIONS).expect("the queries are valid");
        let named = document.definitions.iter().filter_map(|definition| match definition {
            Definition::Operation(OperationDefinition::Query(query)) => {
                Some((query.name?, query.to_string()))
            }
            Definition::Fragment(fragment) => Some((fragment.name, fragment.to_string())),
            Definition::Operation(_) => None,
        });
        named.collect()
    });
    BY_NAME.get(name).map_or("", String::as_str)
}

/// `operation` and exactly the fragments that it uses: an unused one is an error.
pub(super) fn document(operation: &str, teams: TeamNames) -> String {
    let mut parts = vec![operation];
    let mut next = 0;
    while let Some(&part) = parts.get(next) {
        for spread in part.split("...").skip(1) {
            let fragment = match spread.split(|c: char| !c.is_alphanumeric()).next() {
                None | Some("") => continue,
                Some("TeamName") if teams == TeamNames::None => NAMELESS_TEAM,
                Some("EnterpriseTeamName") if teams < TeamNames::All => NO_ENTERPRISE_TEAM,
                Some(name) => definition(name),
            };
            if !parts.contains(&fragment) {
                parts.push(fragment);
            }
        }
        next += 1;
    }
    parts.join("\n")
}

/// Reads items by number, each under the alias `n` and its number.
fn by_number(
    operation: &str,
    variables: &str,
    numbers: &[i32],
    field: impl Fn(i32) -> String,
) -> String {
    let fields =
        String::from_iter(numbers.iter().map(|number| format!("n{number}: {}\n", field(*number))));
    format!(
        "query {operation}($owner: String!, $name: String!{variables}) {{
           repository(owner: $owner, name: $name) {{ ...Identity {fields} }}
         }}"
    )
}

pub(super) fn items(numbers: &[i32]) -> String {
    by_number("Items", ", $inner: Int!, $threads: Int!", numbers, |number| {
        format!("issueOrPullRequest(number: {number}) {{ __typename ...Pull ...Issue }}")
    })
}

pub(super) fn files(numbers: &[i32]) -> String {
    by_number("Files", ", $inner: Int!", numbers, |number| {
        format!(
            "pullRequest(number: {number}) {{ __typename id updatedAt headRefOid changedFiles ...PullRequestFiles }}"
        )
    })
}

/// A rollup's checks. A fragment cannot take the number that `isRequired` needs.
fn contexts(number: i32) -> String {
    let required = format!("isRequired(pullRequestNumber: {number})");
    format!(
        "contexts(first: 100) {{ pageInfo {{ ...Next }} nodes {{
           __typename ... on CheckRun {{ ...Run {required} }} ... on StatusContext {{ ...StatusNow {required} }}
         }} }}"
    )
}

pub(super) fn checks(numbers: &[i32]) -> String {
    by_number("Checks", "", numbers, |number| {
        let contexts = contexts(number);
        format!(
            "pullRequest(number: {number}) {{
               number ...Pulse
               commits(last: 5) {{ nodes {{ commit {{ oid statusCheckRollup {{ __typename id {contexts} }} }} }} }}
               lastCommit: commits(last: 1) {{ nodes {{ commit {{ __typename id oid ...CommitCheckSuites }} }} }}
             }}"
        )
    })
}

/// Asks each of several repositories for its selection. For each, `$owner` and `$name` with its
/// index say which it is; the reply is under `r` and that index.
pub(super) fn across<'a>(operation: &str, selections: impl Iterator<Item = &'a str>) -> String {
    let (mut variables, mut fields) = (Vec::new(), String::new());
    for (index, selection) in selections.enumerate() {
        variables.push(format!("$owner{index}: String!, $name{index}: String!"));
        let _ = writeln!(
            fields,
            "r{index}: repository(owner: $owner{index}, name: $name{index}) {{ {selection} }}"
        );
    }
    format!("query {operation}({}) {{\n{fields}}}", variables.join(", "))
}

/// Reads the next page of several connections, each given by its holder's type, its name and the
/// number of its pull request. For each, `$id` and `$after` with its index say where; the reply
/// is under `m` and that index.
pub(super) fn more(connections: &[(&str, &str, i32)]) -> String {
    let (mut variables, mut fields) = (String::new(), String::new());
    for (index, (type_name, field, number)) in connections.iter().enumerate() {
        // The first page's definition says what to ask for, so that later pages cannot differ.
        let first = match *field {
            "contexts" => format!("{{ {} }}", contexts(*number)),
            _ => definition(&fragment_name(type_name, field)).to_owned(),
        };
        let selection = first.split_once('{').map_or("", |(_, rest)| rest);
        let selection = selection.replacen("first: ", &format!("after: $after{index}, first: "), 1);
        let selection =
            ["$threads", "20", "25", "100"].iter().fold(selection, |selection, size| {
                selection.replace(&format!("first: {size}"), "first: $inner")
            });
        let _ = write!(variables, ", $id{index}: ID!, $after{index}: String!");
        let _ = writeln!(
            fields,
            "m{index}: node(id: $id{index}) {{ __typename ... on {type_name} {{ {selection} }}"
        );
    }
    format!("query More($inner: Int!{variables}) {{\n{fields}}}")
}

/// The fragment for `Team.members` is `TeamMembers`.
fn fragment_name(type_name: &str, field: &str) -> String {
    let (initial, rest) = field.split_at(field.len().min(1));
    format!("{type_name}{}{rest}", initial.to_uppercase())
}
