//! `import --git`, on clones that the tests make.

use std::path::Path;
use std::process::Command;

use super::history::pull;
use super::site::{Site, assert_has, block_on, column};

pub fn git(folder: &Path, args: &str) -> String {
    let mut git = Command::new("git");
    git.current_dir(folder)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_COMMITTER_DATE", "2025-03-04T09:00:00Z");
    let output = git
        .args(["-c", "user.name=Ana", "-c", "user.email=ana@example.com"])
        .args(args.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "git {args}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
#[ignore = "needs git"]
fn merges_by_rebase_are_matched_past_stray_tags_and_a_shallow_clone_guesses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let git = |args: &str| git(folder.path(), args);
    git("init --initial-branch main");
    git("commit --allow-empty -m root");
    let mut pulls = Vec::new();
    for (number, tags) in
        (1..).zip([&["-a v1.0 -m One"][..], &["backup", "v1.1-rc1"], &["v1.1"], &["wip-2"]])
    {
        git(&format!("checkout -b change-{number} main~{}", number.min(2) - 1));
        for part in ["a", "b"] {
            std::fs::write(folder.path().join(format!("{number}{part}")), part).unwrap();
            git("add .");
            git(&format!("commit -m {number}{part}"));
        }
        git("rebase main");
        git("checkout -B main");
        pulls.push(
            pull(number, "ana").merge(number).set("/merge_commit_sha", git("rev-parse HEAD")),
        );
        tags.iter().for_each(|tag| _ = git(&format!("tag {tag}")));
    }
    git("tag v9.9 HEAD^{tree}");
    git(&format!("clone --bare --depth 4 file://{} shallow", folder.path().display()));

    let site = Site::new("");
    let repo = site.repo_named("acme/api").with(pulls);
    let import = |path: &Path| {
        block_on(site.test.cli().args(["import", "--repo", "acme/api", "--git"]).arg(path).run())
    };
    assert!(
        import(&folder.path().join("shallow")).success().stdout.contains("The clone is shallow")
    );
    let service = || repo.report("delivery?range=all")["services"][0].take();
    assert_has!(service()["unknown"][0], {"cause": "not_in_graph", "pulls": 2});

    assert!(import(folder.path()).success().stdout.contains("9 commits and 5 tags"));
    assert_has!(service(), {"unknown": [], "waiting": [{"number": 4}]});
    assert_eq!(column(&service()["history"], "pulls"), serde_json::json!([2, 1]));
    assert_has!(service()["history"], [{"name": "v1.1", "direct_commits": 0}, {"name": "v1.0"}]);
    assert!(import(tempfile::tempdir().unwrap().path()).failure().stderr.contains("git"));
}
