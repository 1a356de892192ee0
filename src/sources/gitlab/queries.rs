//! Every query, put together from the definitions in `queries.graphql`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use graphql_parser::query::{
    Definition, Document, Field, OperationDefinition, Selection, SelectionSet, parse_query,
};

static DEFINITIONS: LazyLock<Document<'static, &'static str>> =
    LazyLock::new(|| parse_query(include_str!("queries.graphql")).expect("the queries are valid"));

/// The operation and exactly the fragments that it uses, without the fields that a server lacks.
pub(super) fn document(operation: &'static str, lacking: &BTreeSet<String>) -> String {
    let (mut wanted, mut definitions) = (vec![operation], Vec::new());
    while let Some(&name) = wanted.get(definitions.len()) {
        let is_named = |definition: &&Definition<'static, &'static str>| match definition {
            Definition::Operation(OperationDefinition::Query(query)) => query.name == Some(name),
            Definition::Fragment(fragment) => fragment.name == name,
            Definition::Operation(_) => false,
        };
        let mut definition =
            DEFINITIONS.definitions.iter().find(is_named).expect("it is defined").clone();
        match &mut definition {
            Definition::Operation(OperationDefinition::Query(query)) => {
                prune(&mut query.selection_set, lacking, &mut wanted);
            }
            Definition::Fragment(fragment) => {
                prune(&mut fragment.selection_set, lacking, &mut wanted)
            }
            Definition::Operation(_) => {}
        }
        definitions.push(definition);
    }
    Document { definitions }.to_string()
}

/// Takes the lacking fields out, and adds the fragments that remain in use to `used`.
fn prune(
    selections: &mut SelectionSet<'static, &'static str>,
    lacking: &BTreeSet<String>,
    used: &mut Vec<&'static str>,
) {
    for selection in &mut selections.items {
        match selection {
            // A selection may not be empty, so a harmless field takes its place.
            Selection::Field(field) if lacking.contains(field.name) => {
                let selection_set =
                    SelectionSet { span: field.selection_set.span, items: Vec::new() };
                let (arguments, directives) = Default::default();
                *field = Field {
                    alias: None,
                    name: "__typename",
                    arguments,
                    directives,
                    selection_set,
                    ..*field
                };
            }
            Selection::Field(field) => prune(&mut field.selection_set, lacking, used),
            Selection::FragmentSpread(spread) if !used.contains(&spread.fragment_name) => {
                used.push(spread.fragment_name);
            }
            _ => {}
        }
    }
}

#[test]
fn a_lacking_field_takes_its_fragments_with_it() {
    let whole = document("Issues", &BTreeSet::new());
    assert!(whole.contains("fragment Milestone") && !whole.contains("fragment Notes"));
    let less = document("Issues", &BTreeSet::from(["milestone".to_owned()]));
    assert!(less.contains("fragment Person") && !less.contains("Milestone {"), "{less}");
}
