//! What the demo's repositories ship. One deploys each working day, and the others make releases.

use chrono::{Datelike, NaiveTime, TimeDelta};

use crate::model::{DeliveryNews, Deployment, GraphCommit, Seen, Tag, Time, stable_hash};

/// One deployment in this many is rolled back.
const ROLLED_BACK: usize = 17;
const DAYS_BETWEEN_RELEASES: i64 = 21;

pub(super) fn merge_commit(repo: usize, number: i32) -> String {
    let hash = |part: &str| stable_hash(&[&number.to_string(), &repo.to_string(), part]);
    format!("{:016x}{:016x}{:08x}", hash("a").swap_bytes(), hash("b"), hash("c") as u32)
}

/// `merges` are the repository's merge commits, in order of time.
pub(crate) fn shipped(merges: &[(String, Time)], deploys: bool, now: Time) -> DeliveryNews {
    let commit = |(place, (hash, at)): (usize, &(String, Time))| {
        let parents = Vec::from_iter(merges[..place].last().map(|(parent, _)| parent.clone()));
        GraphCommit { hash: hash.clone(), parents, at: *at }
    };
    let commits = merges.iter().enumerate().map(commit).collect();
    // Counted back from today, so that something is always waiting to ship.
    let afternoon = NaiveTime::from_hms_opt(15, 0, 0).unwrap_or_default();
    let (step, last) = if deploys { (1, 1) } else { (DAYS_BETWEEN_RELEASES, 9) };
    let days =
        (0..500 / step).rev().map(|back| now.date_naive() - TimeDelta::days(last + back * step));
    let days = days.filter(|day| !deploys || day.weekday().number_from_monday() <= 5);
    let mut heads = Vec::from_iter(days.filter_map(|day| {
        let at = day.and_time(afternoon).and_utc();
        Some((&merges[..merges.partition_point(|(_, merged)| *merged < at)].last()?.0, at))
    }));
    heads.dedup_by_key(|(hash, _)| *hash);

    let (mut tags, mut deployments) = (Vec::new(), Vec::new());
    for (place, (hash, at)) in heads.iter().copied().enumerate() {
        let deployment = |id, hash: &String, at| {
            Deployment::succeeded(id, hash.clone(), "production".into(), at)
        };
        if !deploys {
            tags.push(Tag { name: format!("v1.{place}.0"), commit: hash.clone(), at });
            continue;
        }
        deployments.push(deployment(place.to_string(), hash, at));
        if place > 0 && (heads.len() - place) % ROLLED_BACK == 5 {
            let later = at + TimeDelta::minutes(25 + place as i64 % 40);
            deployments.push(deployment(format!("{place}-back"), heads[place - 1].0, later));
        }
    }
    DeliveryNews { commits, tags: Some(Seen::new(now, tags)), releases: None, deployments }
}
