//! Planning the nudges of a large company, and a page's time meanwhile.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::importing::load;
use crate::rig::Rig;
use crate::{medians, ms, shapes};

const PEOPLE: i64 = 1_000;
const OPEN: i64 = 5_000;

pub async fn run(rig: &Rig) -> Result<()> {
    let (database, file) = ("nudges", rig.path("waiting.jsonl"));
    let pulls =
        (1..=OPEN).map(|number| format!("{}\n", shapes::waiting_on_reviewer(number, OPEN, PEOPLE)));
    std::fs::write(&file, String::from_iter(pulls))?;
    load(rig, database, &file).await?;
    let plan = async || {
        let mut command = rig.command();
        command.env("DATABASE_URL", rig.url(database)).env("RUST_LOG", "error");
        let output = command.args(["nudge", "--dry-run", "--format", "json"]).output().await?;
        let people = serde_json::from_slice::<Vec<Value>>(&output.stdout)?.len();
        ensure!(people as i64 == PEOPLE, "only {people} people would be nudged");
        Ok(())
    };
    let planning = medians(1, 5, async |_| plan().await).await?[0];
    let server = rig.serve(database).await?;
    let page = async || {
        let fetch = async |_| server.fetch_uncached("/?range=all").await.map(drop);
        anyhow::Ok(medians(1, 41, fetch).await?[0])
    };
    let idle = page().await?;
    let keep_planning = async {
        loop {
            if let Err(error) = plan().await {
                return error;
            }
        }
    };
    let busy = tokio::select! {
        time = page() => time?,
        error = keep_planning => return Err(error),
    };
    println!(
        "\nPlanning nudges for {PEOPLE} people and {OPEN} open pull requests: {}. The overview takes {} idle, and {} while plans are made without a pause.",
        ms(planning),
        ms(idle),
        ms(busy)
    );
    Ok(())
}
