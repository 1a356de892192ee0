//! Releases on real histories, against what `git rev-list` and a plain search of ancestors say.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use chrono::{DateTime, Utc};
use flate2::read::GzDecoder;
use serde_json::Value;
use tempfile::TempDir;
use turnaround::testing::model::{DeliveryNews, GraphCommit, Seen, Tag};

use super::clones::git;
use super::graph::{Graph, ancestors};
use super::history::{pull, time};
use super::site::{Site, assert_has, block_on, rows};
use crate::support::shared;
use crate::sync::fake::FakeGithub;
use crate::sync::real::unpack;

const SECP: &str = "bitcoin-core/secp256k1";

fn unpacked(archive: &str) -> TempDir {
    let (folder, file) =
        (tempfile::tempdir().unwrap(), std::fs::File::open(shared(archive)).unwrap());
    tar::Archive::new(GzDecoder::new(file)).unpack(folder.path()).unwrap();
    folder
}

fn lines(text: impl std::io::Read) -> Vec<Value> {
    let all = serde_json::Deserializer::from_reader(std::io::BufReader::new(text)).into_iter();
    all.map(Result::unwrap).collect()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn assert_expected(site: &Site) {
    let repo = site.repo_named(SECP);
    let expected = lines(std::fs::File::open(shared("expected/secp256k1-releases.jsonl")).unwrap());
    assert_eq!(expected.len(), 944);
    for line in expected {
        assert_eq!(repo.pull(&line["number"])["shipped"]["name"], line["tag"], "{line}");
    }
    assert_has!(repo.report("delivery?range=all&bots=include")["services"], [{
        "pulls_in_first": 541, "pulls": 396, "waiting_to_ship": 3_664_944.5, "unshipped": 2,
        "unknown": [{"cause": "not_in_graph", "pulls": 5}],
    }]);
    let compared =
        site.text("/api/v1/compare?range=all&bots=include&metric=time_to_ship&group=repo");
    assert!(compared.contains("3664944.5"), "{compared}");
}

#[test]
#[ignore = "needs ../shared"]
fn secp256k1_has_its_releases_whichever_is_imported_first() {
    let clone = unpacked("data/secp256k1-git.tar.gz");
    for is_clone_first in [true, false] {
        let site = Site::new("");
        let mut imports = [
            site.test.cli().arg("import").arg(shared("data/secp256k1.tar.gz")),
            site.test
                .cli()
                .args(["import", "--repo", SECP, "--git"])
                .arg(clone.path().join("secp256k1-git")),
        ];
        imports.rotate_left(is_clone_first.into());
        imports.into_iter().for_each(|import| _ = block_on(import.run()).success());
        assert_expected(&site);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn secp256k1_has_its_releases_through_sync() {
    let clone = unpacked("data/secp256k1-git.tar.gz");
    let git = |args| git(&clone.path().join("secp256k1-git"), args);
    let (site, github) = (Site::new(""), block_on(FakeGithub::start()));
    for (_, backup) in
        unpack("data/secp256k1.tar.gz").into_iter().filter(|it| !it.0.ends_with("state.json"))
    {
        github.put(SECP, backup);
    }
    let at = |seconds: &str| DateTime::from_timestamp(seconds.parse().unwrap(), 0).unwrap();
    github.change(|world| {
        for line in git("rev-list --all --timestamp --parents").lines() {
            let words = Vec::from_iter(line.split(' ').map(str::to_owned));
            world.repo(SECP).commits.push(GraphCommit {
                at: at(&words[0]),
                hash: words[1].clone(),
                parents: words[2..].into(),
            });
        }
        for line in git(
            "for-each-ref --format=%(refname:strip=2),%(*objectname),%(creatordate:unix) refs/tags",
        )
        .lines()
        {
            let words = Vec::from_iter(line.split(','));
            world.repo(SECP).tag(words[0], words[1], Some(at(words[2])));
        }
    });
    block_on(github.configure(site.test.cli()).args(["sync", SECP]).run()).success();
    assert_expected(&site);
    let requests = github.requests().iter().filter(|it| it.operation == "History").count();
    let commits = github.change(|world| world.repo(SECP).commits.len());
    println!("{commits} commits took {requests} requests");
    // This is the manual's figure for a history with many merges.
    assert!(requests * 100 <= commits * 3, "{requests} requests");
}

fn saved_graph(folder: &Path) -> (Vec<GraphCommit>, Vec<Tag>) {
    let commit = |line: &Value| GraphCommit {
        hash: text(&line["oid"]),
        parents: rows(&line["parents"]).iter().map(text).collect(),
        at: time(&text(&line["committed"])),
    };
    let tag = |tag: &Value| Tag {
        name: text(&tag["name"]),
        commit: text(&tag["commit"]),
        at: time(&text(&tag["date"])),
    };
    let open = |name| std::fs::File::open(folder.join(name)).unwrap();
    let commits = lines(GzDecoder::new(open("commits.jsonl.gz"))).iter().map(commit).collect();
    (commits, rows(&lines(open("tags.json"))[0]).iter().map(tag).collect())
}

/// Each commit gets a pull request, which then shows its release.
#[test]
#[ignore = "needs ../shared"]
fn each_commit_has_the_first_release_that_a_plain_search_finds() {
    let (folder, site) = (unpacked("data/delivery.tar.gz"), Site::new(""));
    for (name, starts) in [("devlake", &["v", ""][..]), ("rust-sdk", &["rmcp-v", "rmcp-macros-v"])]
    {
        let (commits, tags) = saved_graph(&folder.path().join("delivery/graphs").join(name));
        let is_number = |rest: &str| {
            rest.contains('.') && rest.split('.').all(|part| part.parse::<u32>().is_ok())
        };
        let is_final = |tag: &&Tag| {
            starts.iter().any(|start| tag.name.strip_prefix(start).is_some_and(is_number))
        };
        let mut expected = HashMap::new();
        for tag in tags.iter().filter(is_final) {
            for commit in ancestors(&commits, &tag.commit) {
                expected
                    .entry(commit.hash.clone())
                    .and_modify(|at| *at = tag.at.min(*at))
                    .or_insert(tag.at);
            }
        }
        let pulls = (1..).zip(&commits).map(|(number, commit)| {
            pull(number, "ana").merge(1).set("/merge_commit_sha", &*commit.hash)
        });
        let news = DeliveryNews {
            commits: commits.clone(),
            tags: Some(Seen::new(Utc::now(), tags)),
            ..DeliveryNews::default()
        };
        let repo = site.repo().with(pulls).shipping(Graph(news));
        let mut found = BTreeMap::new();
        for release in rows(&repo.report("delivery?from=2020-01-01")["services"][0]["history"]) {
            let csv = site.text(&format!(
                "/pulls.csv?range=all&repo={}&release={}",
                repo.name,
                text(&release["name"])
            ));
            let numbers = csv
                .lines()
                .skip(1)
                .map(|line| line.split(',').nth(1).unwrap().parse::<usize>().unwrap());
            found.extend(numbers.map(|number| (number, time(&text(&release["at"])))));
        }
        for (number, commit) in (1..).zip(&commits) {
            assert_eq!(found.get(&number), expected.get(&commit.hash), "{name} {}", commit.hash);
        }
        println!("{name}: {} of {} commits are released", found.len(), commits.len());
        assert!(found.len() > commits.len() / 2);
    }
}
