//! Runs a GraphQL query against the fake's world.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Mutex;

use graphql_parser::query::{
    self as ast, Definition, OperationDefinition, Selection, TypeCondition,
};
use serde_json::{Map, Value, json};

use super::nodes;
use super::world::{CODE_OWNERS_BLOB, Repo, World};

/// GraphQL cuts a file's text off here.
const LONGEST_TEXT: usize = 512_000;

pub type Document = ast::Document<'static, &'static str>;
pub type Selections<'q> = ast::SelectionSet<'q, &'q str>;
type Field<'q> = ast::Field<'q, &'q str>;
type Broken = Option<(i64, Option<&'static str>)>;

#[derive(Clone)]
enum Node<'w> {
    Query,
    Owner(String),
    Repo(&'w Repo),
    Milestone(&'w Repo, &'w Value),
    Json(Cow<'w, Value>),
    List(Vec<Node<'w>>),
    Page { nodes: Vec<Node<'w>>, total: usize, info: Value, states: BTreeMap<String, usize> },
}

fn owned<'w>(value: impl Into<Value>) -> Node<'w> {
    Node::Json(Cow::Owned(value.into()))
}

fn borrowed(value: &Value) -> Node<'_> {
    Node::Json(Cow::Borrowed(value))
}

impl Node<'_> {
    fn type_name(&self) -> &str {
        match self {
            Self::Query => "Query",
            Self::Owner(_) => "Organization",
            Self::Repo(_) => "Repository",
            Self::Milestone(..) => "Milestone",
            Self::Json(value) => value["__typename"].as_str().unwrap_or("PageInfo"),
            _ => "",
        }
    }

    fn is_a<'q>(&self, TypeCondition::On(name): &TypeCondition<'q, &'q str>) -> bool {
        match *name {
            "Actor" => ["User", "Bot", "Mannequin", "Organization"].contains(&self.type_name()),
            "PullRequestTimelineItems" | "RequestedReviewer" => true,
            name => name == self.type_name(),
        }
    }
}

/// Parsing is slow, and the same queries come again and again.
pub fn parsed(query: &str) -> &'static Document {
    static PARSED: Mutex<BTreeMap<&str, &Document>> = Mutex::new(BTreeMap::new());
    if let Some(document) = PARSED.lock().unwrap().get(query) {
        return document;
    }
    let query: &'static str = query.to_owned().leak();
    let document: &'static Document = Box::leak(Box::new(ast::parse_query(query).unwrap()));
    PARSED.lock().unwrap().insert(query, document);
    document
}

pub fn operation_of(document: &Document) -> &Selections<'static> {
    match &document.definitions[0] {
        Definition::Operation(OperationDefinition::Query(operation)) => &operation.selection_set,
        other => panic!("not a query: {other}"),
    }
}

pub fn execute(world: &World, query: &str, variables: &Value, broken: Broken) -> Value {
    // GitHub checks scopes before it runs anything.
    if query.contains("slug") && !world.scopes.contains(&"read:org") {
        let message = "The 'slug' field requires one of the following scopes: ['read:org']";
        return json!({ "errors": [{ "type": "INSUFFICIENT_SCOPES", "message": message }] });
    }
    if query.contains("rules(") && world.lacks_rulesets {
        return json!({ "errors": [{ "message": "Field 'rules' doesn't exist on type 'Ref'" }] });
    }
    if query.contains("on EnterpriseTeam") && world.lacks_enterprise_teams {
        let message = "No such type EnterpriseTeam, so it can't be a fragment condition";
        return json!({ "errors": [{ "message": message }] });
    }
    let document = parsed(query);
    let (path, errors) = (Vec::new(), Vec::new());
    let mut run = Run { world, document, variables, broken, item: 0, path, errors };
    let mut reply = json!({ "data": run.complete(Node::Query, operation_of(document)) });
    if !run.errors.is_empty() {
        reply["errors"] = run.errors.into();
    }
    reply
}

struct Run<'w, 'd, 'q> {
    world: &'w World,
    document: &'d ast::Document<'q, &'q str>,
    variables: &'w Value,
    broken: Broken,
    /// The number of the item that is being written out.
    item: i64,
    path: Vec<Value>,
    errors: Vec<Value>,
}

impl<'w, 'q> Run<'w, '_, 'q> {
    fn fail(&mut self, kind: &str, deeper: Option<&str>) -> Node<'w> {
        let path = Vec::from_iter(self.path.iter().cloned().chain(deeper.map(Value::from)));
        let message = match kind {
            "FORBIDDEN" => "Resource not accessible by integration",
            "NOT_FOUND" => "Could not resolve to a node with that name or number.",
            _ => "Something went wrong while executing your query.",
        };
        let locations = json!([{ "line": 1, "column": 1 }]);
        self.errors.push(
            json!({ "type": kind, "path": path, "locations": locations, "message": message }),
        );
        owned(Value::Null)
    }

    fn complete(&mut self, node: Node<'w>, selections: &Selections<'q>) -> Value {
        match node {
            Node::Json(value) if !value.is_object() => return value.into_owned(),
            Node::List(nodes) => {
                let values = nodes.into_iter().enumerate().map(|(index, node)| {
                    self.path.push(index.into());
                    let value = self.complete(node, selections);
                    self.path.pop();
                    value
                });
                return values.collect();
            }
            Node::Repo(repo) if repo.needs_sso => {
                self.fail("FORBIDDEN", None);
                self.errors.last_mut().unwrap()["message"] =
                    "Resource protected by organization SAML enforcement.".into();
                return Value::Null;
            }
            Node::Json(ref value) if ["PullRequest", "Issue"].contains(&node.type_name()) => {
                self.item = value["number"].as_i64().unwrap();
            }
            _ => {}
        }
        if node.type_name() == "PullRequestCommit" && self.world.hides_commits {
            self.fail("FORBIDDEN", None);
            return Value::Null;
        }
        let mut fields = Map::new();
        self.select(&node, selections, &mut fields);
        if fields.contains_key("title")
            && self.broken == Some((self.item, None))
            && fields.contains_key("id")
        {
            self.fail("INTERNAL", Some("title"));
            return Value::Null;
        }
        // The schema does not let this field be null, so its error empties its parent.
        if fields.get("deployments").is_some_and(Value::is_null) {
            return Value::Null;
        }
        fields.into()
    }

    fn select(
        &mut self,
        node: &Node<'w>,
        selections: &Selections<'q>,
        out: &mut Map<String, Value>,
    ) {
        for selection in &selections.items {
            match selection {
                Selection::Field(field) => {
                    let key = field.alias.unwrap_or(field.name);
                    self.path.push(key.into());
                    let resolved = self.resolve(node, field);
                    out.insert(key.into(), self.complete(resolved, &field.selection_set));
                    self.path.pop();
                }
                Selection::InlineFragment(fragment) => {
                    if fragment.type_condition.as_ref().is_none_or(|on| node.is_a(on)) {
                        self.select(node, &fragment.selection_set, out);
                    }
                }
                Selection::FragmentSpread(spread) => {
                    let found = self.document.definitions.iter().find_map(|found| match found {
                        Definition::Fragment(found) if found.name == spread.fragment_name => {
                            Some(found)
                        }
                        _ => None,
                    });
                    let fragment = found.expect(spread.fragment_name);
                    if node.is_a(&fragment.type_condition) {
                        self.select(node, &fragment.selection_set, out);
                    }
                }
            }
        }
    }

    fn value(&self, value: &ast::Value<'q, &'q str>) -> Value {
        match value {
            ast::Value::Variable(name) => self.variables[name].clone(),
            ast::Value::Int(number) => number.as_i64().into(),
            ast::Value::String(text) => text.as_str().into(),
            ast::Value::Enum(name) => (*name).into(),
            ast::Value::List(values) => values.iter().map(|value| self.value(value)).collect(),
            ast::Value::Object(fields) => fields.iter().map(|(k, v)| (*k, self.value(v))).collect(),
            other => panic!("unsupported argument {other}"),
        }
    }

    fn resolve(&mut self, node: &Node<'w>, field: &Field<'q>) -> Node<'w> {
        let args: Value =
            field.arguments.iter().map(|(name, value)| (*name, self.value(value))).collect();
        let (world, text) = (self.world, |name: &str| args[name].as_str().unwrap().to_owned());
        let kind = if field.name == "issues" { "Issue" } else { "PullRequest" };
        let found = match (node, field.name) {
            (_, "__typename") => return owned(node.type_name()),
            (_, name) if self.broken == Some((self.item, Some(name))) => {
                return self.fail("INTERNAL", None);
            }
            (Node::Repo(_), "issues") if world.hides_issues => return self.fail("FORBIDDEN", None),
            (Node::Query, "repository") => {
                let name = format!("{}/{}", text("owner"), text("name"));
                world.repos.iter().find(|repo| repo.is_called(&name)).map(Node::Repo)
            }
            (Node::Query, "node") => world.node(&text("id")).map(borrowed),
            (Node::Query, "organization" | "repositoryOwner") => {
                world.repos_of(&text("login")).next().map(|_| Node::Owner(text("login")))
            }
            (Node::Owner(_), "teams") => {
                return page(world.teams.iter().collect(), &args, borrowed);
            }
            (Node::Owner(owner), "repositories") => {
                return cut(world.repos_of(owner).map(Node::Repo).collect(), &args);
            }
            (Node::Repo(repo), "databaseId") => return owned(repo.id),
            (Node::Repo(repo), "nameWithOwner") => return owned(repo.name()),
            (Node::Repo(repo), "url") => {
                return owned(format!("https://github.com/{}", repo.name()));
            }
            (Node::Repo(repo), "isPrivate") => return owned(repo.is_private),
            (Node::Repo(repo), "pushedAt") => return owned(repo.pushed_at.as_str()),
            (_, "branchProtectionRule") if !world.is_admin => return self.fail("FORBIDDEN", None),
            (
                Node::Repo(Repo { required_approvals: (protection, ruleset), .. }),
                "defaultBranchRef",
            ) => {
                let count =
                    |name, n| json!({ "__typename": name, "requiredApprovingReviewCount": n });
                let rule = json!({ "parameters": count("PullRequestParameters", ruleset) });
                return owned(json!({
                    "branchProtectionRule": (*protection > 0).then(|| count("BranchProtectionRule", protection)),
                    // It holds the rules that are enforced on the viewer.
                    "refUpdateRule": (*protection > 0 && !world.is_admin).then(|| count("RefUpdateRule", protection)),
                    "rules": { "nodes": [rule] },
                }));
            }
            (Node::Repo(_), "owner") => return Node::Owner(String::new()),
            (Node::Repo(repo), "pullRequests" | "issues") => {
                let states = args["states"].as_array();
                let items = repo.items.values().filter(|item| {
                    item["__typename"] == kind
                        && states.is_none_or(|it| it.contains(&item["state"]))
                });
                return page(items.collect(), &args, borrowed);
            }
            (&Node::Repo(repo), "milestones") => {
                return page(repo.milestones.values().collect(), &args, |m| {
                    Node::Milestone(repo, m)
                });
            }
            (Node::Repo(_), "object") if world.hides_commits => {
                return self.fail("FORBIDDEN", None);
            }
            (Node::Repo(repo), "object") if args["oid"].is_string() => {
                return owned(nodes::history(&repo.commits, &text("oid")));
            }
            (Node::Repo(_), "deployments") if world.hides_deployments => {
                return self.fail("FORBIDDEN", None);
            }
            (Node::Repo(repo), "refs" | "releases" | "deployments") => {
                let all = match field.name {
                    "refs" => &repo.refs,
                    "releases" => &repo.releases,
                    _ => &repo.deployments,
                };
                return cut(all.iter().map(borrowed).collect(), &args);
            }
            (Node::Repo(repo), "object") => {
                let file =
                    repo.code_owners.as_deref().filter(|_| args["expression"] == "HEAD:CODEOWNERS");
                return owned(file.map(|text| json!({
                    "__typename": "Blob", "oid": CODE_OWNERS_BLOB, "byteSize": text.len(),
                    "text": text[..text.len().min(LONGEST_TEXT)], "isTruncated": text.len() > LONGEST_TEXT,
                })));
            }
            (_, "statusCheckRollup" | "checkSuites") if world.hides_checks => {
                return self.fail("FORBIDDEN", None);
            }
            (Node::Repo(repo), "issueOrPullRequest" | "pullRequest") => {
                repo.items.get(&args["number"].as_i64().unwrap()).map(borrowed)
            }
            (&Node::Repo(repo), "milestone") => {
                let found = repo.milestones.get(&args["number"].as_i64().unwrap());
                return found.map_or(owned(Value::Null), |found| Node::Milestone(repo, found));
            }
            (Node::Milestone(repo, milestone), "pullRequests" | "issues") => {
                let members = repo.items.values().filter(|item| {
                    item["__typename"] == kind
                        && item["milestone"]["number"] == milestone["number"]
                        && args["states"].as_array().unwrap().contains(&item["state"])
                });
                return page(members.collect(), &args, borrowed);
            }
            (Node::Page { states, .. }, "checkRunCountsByState") => {
                let count = |(state, count)| {
                    owned(
                        json!({ "__typename": "CheckRunStateCount", "state": state, "count": count }),
                    )
                };
                return Node::List(states.iter().map(count).collect());
            }
            (Node::Page { .. }, "statusContextCountsByState") => return Node::List(Vec::new()),
            (Node::Page { nodes, .. }, "nodes") => {
                assert!(nodes.len() <= 100, "a connection's nodes need `first`");
                return Node::List(nodes.clone());
            }
            (Node::Page { total, .. }, "totalCount") => return owned(*total),
            (Node::Page { info, .. }, "pageInfo") => return owned(info.clone()),
            (&(Node::Milestone(_, object) | Node::Json(Cow::Borrowed(object))), name) => {
                return match object.get(name).unwrap_or_else(|| panic!("no {name} in {object}")) {
                    Value::Array(nodes) => page(nodes.iter().collect(), &args, borrowed),
                    value => borrowed(value),
                };
            }
            (Node::Json(object), name) => {
                return match object[name].clone() {
                    Value::Array(nodes) => Node::List(nodes.into_iter().map(owned).collect()),
                    value => owned(value),
                };
            }
            (_, name) => panic!("the fake has no {}.{name}", node.type_name()),
        };
        found.unwrap_or_else(|| self.fail("NOT_FOUND", None))
    }
}

/// Filters, orders and cuts a connection. A cursor in an ordered one is a place in that order,
/// not an offset, so it holds while items are added.
fn page<'w>(
    mut values: Vec<&'w Value>,
    args: &Value,
    wrap: impl Fn(&'w Value) -> Node<'w>,
) -> Node<'w> {
    if let Some(types) = args["itemTypes"].as_array() {
        let names =
            Vec::from_iter(types.iter().map(|name| name.as_str().unwrap().replace('_', "")));
        values.retain(|v| {
            names.iter().any(|n| n.eq_ignore_ascii_case(v["__typename"].as_str().unwrap()))
        });
    }
    let Some(order) = args["orderBy"]["field"].as_str() else {
        return cut(values.into_iter().map(wrap).collect(), args);
    };
    assert_eq!(args["orderBy"]["direction"], "DESC");
    let field = if order == "CREATED_AT" { "createdAt" } else { "updatedAt" };
    let place =
        |v: &Value| format!("{} {:08}", v[field].as_str().unwrap(), v["number"].as_i64().unwrap());
    let mut placed = Vec::from_iter(values.into_iter().map(|value| (place(value), wrap(value))));
    placed.sort_by(|a, b| b.0.cmp(&a.0));
    let start =
        args["after"].as_str().map_or(0, |after| placed.partition_point(|(at, _)| **at >= *after));
    slice(placed, start, args)
}

fn cut<'w>(nodes: Vec<Node<'w>>, args: &Value) -> Node<'w> {
    let last = args["last"].as_u64().map_or(0, |last| nodes.len().saturating_sub(last as usize));
    let start = args["after"].as_str().map_or(last, |after| after.parse().unwrap());
    slice((1..).map(|place: usize| place.to_string()).zip(nodes).collect(), start, args)
}

fn slice<'w>(placed: Vec<(String, Node<'w>)>, start: usize, args: &Value) -> Node<'w> {
    let (total, first) = (placed.len(), args["first"].as_u64());
    assert!(first.is_none_or(|first| (1..=100).contains(&first)), "`first` is {first:?}");
    let mut states = BTreeMap::new();
    for (_, node) in placed.iter().filter(|(_, node)| node.type_name() == "CheckRun") {
        let Node::Json(run) = node else { continue };
        *states
            .entry(run["conclusion"].as_str().unwrap_or("IN_PROGRESS").to_owned())
            .or_default() += 1;
    }
    let taken = placed.into_iter().skip(start).take(first.map_or(total, |first| first as usize));
    let (cursors, nodes): (Vec<_>, Vec<_>) = taken.unzip();
    let info = json!({ "hasNextPage": start + nodes.len() < total, "endCursor": cursors.last() });
    Node::Page { nodes, total, info, states }
}
