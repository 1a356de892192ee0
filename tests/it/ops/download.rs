//! The one-time download, from a mirror on loopback.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use axum::http::{StatusCode, Uri};
use flate2::Compression;
use flate2::write::GzEncoder;
use ring::digest::{SHA256, digest};
use tempfile::TempDir;
use turnaround::testing::embedded::{find_binaries, release_name};

use super::fixtures::{DataDir, History};
use crate::support::Cli;

/// A release whose programs hand over to the installed ones.
async fn release() -> Vec<u8> {
    let installed = find_binaries(None).await.unwrap();
    archive(|program| format!("exec '{}' \"$@\"", installed.join(program).display()))
}

fn archive(script_of: impl Fn(&str) -> String) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for program in ["initdb", "postgres"] {
        let script = format!("#!/bin/sh\n{}\n", script_of(program));
        let mut header = tar::Header::new_gnu();
        header.set_size(script.len() as u64);
        header.set_mode(0o755);
        let path = format!("{}/bin/{program}", release_name());
        archive.append_data(&mut header, path, script.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

struct Mirror {
    url: String,
    downloads: Arc<AtomicU32>,
    cache: TempDir,
}

impl Mirror {
    /// Serves `archive`, and publishes the checksum of `signed`.
    async fn start(archive: Vec<u8>, signed: &[u8]) -> Self {
        let file = format!("{}.tar.gz", release_name());
        let checksum = format!("{}  {file}\n", hex::encode(digest(&SHA256, signed)));
        let downloads = Arc::new(AtomicU32::new(0));
        let counter = Arc::clone(&downloads);
        let routes = axum::Router::new().fallback(async move |uri: Uri| {
            match uri.path().strip_prefix(&format!("/18.6.0/{file}")) {
                Some(".sha256") => Ok(checksum.into_bytes()),
                Some("") => {
                    counter.fetch_add(1, Ordering::SeqCst);
                    Ok(archive)
                }
                _ => Err(StatusCode::NOT_FOUND),
            }
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, routes).into_future());
        let cache = tempfile::tempdir().unwrap();
        fs::set_permissions(cache.path(), Permissions::from_mode(0o755)).unwrap();
        Self { url, downloads, cache }
    }

    fn cli(&self) -> (Cli, DataDir) {
        let data = DataDir::new();
        let cli = data.cli().env("TURNAROUND_POSTGRES", "download");
        let cli = cli.env("TURNAROUND_POSTGRES_MIRROR", &self.url);
        (cli.env("TURNAROUND_CACHE_DIR", self.cache.path()), data)
    }
}

#[tokio::test]
async fn postgres_is_downloaded_once() {
    let (release, history) = (release().await, History::generate(5).await);
    let mirror = Mirror::start(release.clone(), &release).await;
    for _ in 0..2 {
        let (cli, _data) = mirror.cli();
        history.import(cli).run().await.success();
        assert_eq!(mirror.downloads.load(Ordering::SeqCst), 1);
    }
}

#[tokio::test]
async fn a_failed_download_keeps_nothing_and_names_the_package() {
    let release = release().await;
    let tampered = Mirror::start(release.clone(), b"something else").await;
    let mut missing = Mirror::start(release.clone(), &release).await;
    missing.url.push_str("/elsewhere");
    for (mirror, cause) in [(tampered, "does not match its published SHA-256"), (missing, "404")] {
        let (cli, _data) = mirror.cli();
        let stderr = cli.args(["import", "."]).run().await.failure().stderr;
        assert!(stderr.contains(cause) && stderr.contains("apt install postgresql"), "{stderr}");
        assert_eq!(fs::read_dir(mirror.cache.path()).unwrap().count(), 0);
    }
}

#[tokio::test]
async fn a_download_that_does_not_run_is_reported_in_the_loaders_words() {
    let release =
        archive(|_| "echo 'libxml2.so.2: cannot open shared object' >&2; exit 127".into());
    let mirror = Mirror::start(release.clone(), &release).await;
    let (cli, _data) = mirror.cli();
    let stderr = cli.args(["import", "."]).run().await.failure().stderr;
    assert!(stderr.contains("/18.6.1/") && stderr.contains("libxml2.so.2"), "{stderr}");
}

#[tokio::test]
async fn a_download_that_is_older_than_its_name_makes_no_data_folder() {
    let release = archive(|_| "echo 'postgres (PostgreSQL) 18.1'".into());
    let mirror = Mirror::start(release.clone(), &release).await;
    // The second time, it is in the cache.
    for _ in 0..2 {
        let (cli, _data) = mirror.cli();
        let stderr = cli.args(["import", "."]).run().await.failure().stderr;
        assert!(
            stderr.contains("18.6.0 holds Postgres 18.1") && stderr.contains("apt install"),
            "{stderr}"
        );
    }
}
