//! Runs a GraphQL query against the fake GitLab's world, with GitLab's limits.

use graphql_parser::query::{self as ast, Definition, Selection};
use serde_json::{Map, Value, json};

use super::fake::{Caller, World};
use crate::forges::list;
use crate::sync::fake::execute::{Document, Selections, operation_of, parsed};

const LONGEST_QUERY: usize = 10_000;
const LONGEST_PAGE: u64 = 100;

type Field = ast::Field<'static, &'static str>;

pub fn execute(world: &World, caller: &Caller, query: &str, variables: &Value) -> Value {
    assert!(query.len() <= LONGEST_QUERY, "GitLab refuses so long a query");
    let run = Run { world, caller, document: parsed(query), variables };
    let operation = operation_of(run.document);
    let (mut errors, complexity) = (run.unknown_fields(operation), run.complexity(operation));
    if errors.is_empty() && complexity > world.most_complexity {
        let most = world.most_complexity;
        errors.push(format!(
            "Query has complexity of {complexity}, which exceeds max complexity of {most}"
        ));
    }
    match errors.is_empty() {
        true => json!({ "data": run.object(&Value::Null, operation) }),
        false => {
            json!({ "errors": Vec::from_iter(errors.iter().map(|it| json!({ "message": it }))) })
        }
    }
}

struct Run<'a> {
    world: &'a World,
    caller: &'a Caller,
    document: &'static Document,
    variables: &'a Value,
}

impl Run<'_> {
    /// With the fragments spread, and without what `@include` leaves out.
    fn fields(&self, selections: &'static Selections) -> Vec<&'static Field> {
        let spread = |selection: &'static Selection<_>| match selection {
            Selection::Field(field) => {
                let is_left_out =
                    field.directives.iter().any(|it| self.value(&it.arguments[0].1) == false);
                Vec::from_iter((!is_left_out).then_some(field))
            }
            Selection::FragmentSpread(spread) => {
                let found = self.document.definitions.iter().find_map(|found| match found {
                    Definition::Fragment(it) if it.name == spread.fragment_name => Some(it),
                    _ => None,
                });
                self.fields(&found.expect(spread.fragment_name).selection_set)
            }
            Selection::InlineFragment(fragment) => self.fields(&fragment.selection_set),
        };
        selections.items.iter().flat_map(spread).collect()
    }

    fn value(&self, value: &ast::Value<'static, &'static str>) -> Value {
        match value {
            ast::Value::Variable(name) => self.variables[name].clone(),
            ast::Value::Int(number) => number.as_i64().into(),
            ast::Value::Boolean(flag) => (*flag).into(),
            ast::Value::String(text) => text.as_str().into(),
            ast::Value::Enum(name) => (*name).into(),
            ast::Value::List(values) => values.iter().map(|value| self.value(value)).collect(),
            other => panic!("unsupported argument {other}"),
        }
    }

    fn arguments(&self, field: &Field) -> Value {
        field.arguments.iter().map(|(name, value)| (*name, self.value(value))).collect()
    }

    fn is_connection(&self, field: &'static Field) -> bool {
        self.fields(&field.selection_set).iter().any(|it| ["nodes", "count"].contains(&it.name))
    }

    fn unknown_fields(&self, selections: &'static Selections) -> Vec<String> {
        let of_field = |field: &'static Field| match self.world.lacks.contains(&field.name) {
            true => vec![format!("Field '{}' doesn't exist on type 'Object'", field.name)],
            false => self.unknown_fields(&field.selection_set),
        };
        self.fields(selections).into_iter().flat_map(of_field).collect()
    }

    /// By the formula in GitLab's `base_field.rb`, at its dearest: every connection has a resolver,
    /// and every field that may read git does.
    fn complexity(&self, selections: &'static Selections) -> u64 {
        let cost = |field: &'static Field| {
            let reads_git = ["diff", "commits", "conflicts", "repository", "blobs", "raw"];
            let own = 1 + u64::from(reads_git.iter().any(|start| field.name.starts_with(start)));
            let (cost, args) = (own + self.complexity(&field.selection_set), self.arguments(field));
            let percent = if args["iids"].is_array() { 5 } else { 1 };
            match self.is_connection(field) {
                true => {
                    cost + cost * percent * args["first"].as_u64().unwrap_or(LONGEST_PAGE) / 100
                }
                false => cost,
            }
        };
        self.fields(selections).into_iter().map(cost).sum()
    }

    /// The root is null.
    fn object(&self, node: &Value, selections: &'static Selections) -> Value {
        let entry = |field: &'static Field| {
            (field.alias.unwrap_or(field.name).to_owned(), self.field(node, field))
        };
        Map::from_iter(self.fields(selections).into_iter().map(entry)).into()
    }

    fn field(&self, node: &Value, field: &'static Field) -> Value {
        let (args, World { projects, groups, .. }) = (self.arguments(field), self.world);
        let visible = || projects.iter().filter(|project| self.caller.sees(project));
        let is_at = |one: &&Value| one["fullPath"] == args["fullPath"];
        let is_below = |one: &&Value| {
            let [path, top] = [one, node].map(|it| it["fullPath"].as_str().unwrap_or_default());
            node.is_null() || path.starts_with(&format!("{top}/"))
        };
        let numbered = |key: &str| list(&node[key]).iter().find(|one| one["iid"] == args["iid"]);
        let found = match field.name {
            "__typename" => return "Object".into(),
            "currentUser" => Some(&self.caller.user),
            "project" if node.is_null() => visible().find(is_at),
            "group" | "namespace" if node.is_null() => groups.iter().find(is_at),
            "projects" => return self.page(visible().filter(is_below).collect(), field),
            "descendantGroups" => {
                return self.page(groups.iter().filter(is_below).collect(), field);
            }
            "userPermissions" => return json!({ "readMergeRequest": self.caller.reads(node) }),
            "openMergeRequestsCount" => {
                let all = list(&node["mergeRequests"]).iter();
                return all.filter(|pull| pull["state"] == "opened").count().into();
            }
            "mergeRequest" => numbered("mergeRequests"),
            "pipeline" => {
                let all = list(&node["mergeRequests"]).iter().flat_map(|it| list(&it["pipelines"]));
                all.into_iter().find(|one| one["iid"] == args["iid"])
            }
            name => Some(node.get(name).unwrap_or_else(|| panic!("the fake has no {name}"))),
        };
        match found.unwrap_or(&Value::Null) {
            Value::Array(all) if self.is_connection(field) => {
                self.page(all.iter().collect(), field)
            }
            Value::Array(all) => {
                all.iter().map(|it| self.object(it, &field.selection_set)).collect()
            }
            one @ Value::Object(_) => self.object(one, &field.selection_set),
            scalar => scalar.clone(),
        }
    }

    fn page(&self, mut nodes: Vec<&Value>, field: &'static Field) -> Value {
        let args = self.arguments(field);
        for (name, wanted) in args.as_object().unwrap().iter().filter(|(_, it)| !it.is_null()) {
            let is_among = |value: &Value| wanted == value || list(wanted).contains(value);
            nodes.retain(|node| match name.as_str() {
                "iids" => is_among(&node["iid"]),
                "ids" => is_among(&node["id"]),
                "fullPaths" => is_among(&node["fullPath"]),
                "paths" => is_among(&node["path"]),
                "milestoneTitle" => is_among(&node["milestone"]["title"]),
                "milestoneWildcardId" => node["milestone"].is_object(),
                "updatedAfter" => node["updatedAt"].as_str() >= wanted.as_str(),
                _ => true,
            });
        }
        if let Some(sort) = args["sort"].as_str() {
            let key = if sort == "CREATED_DESC" { "createdAt" } else { "updatedAt" };
            nodes.sort_by_cached_key(|node| std::cmp::Reverse(node[key].as_str()));
        }
        let start = args["after"].as_str().map_or(0, |after| after.parse().unwrap());
        let size = args["first"].as_u64().unwrap_or(LONGEST_PAGE).min(LONGEST_PAGE);
        let end = nodes.len().min(start + size as usize);
        let info = json!({ "hasNextPage": end < nodes.len(), "endCursor": end.to_string() });
        let part = |part: &'static Field| {
            let of = |node: &Value| self.object(node, &part.selection_set);
            match part.name {
                "count" => (part.name, nodes.len().into()),
                "pageInfo" => (part.name, of(&info)),
                _ => (part.name, nodes[start..end].iter().copied().map(of).collect()),
            }
        };
        self.fields(&field.selection_set).into_iter().map(part).collect()
    }
}
