//! `job_status` and `job_kill`.

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::jobs::Jobs;
use crate::conversation::ToolResult;
use crate::protocol::JobId;
use crate::seam::{Effect, Tool};
use crate::tools::typed;

const MAX_LISTED: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Status {
    id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Kill {
    id: String,
}

pub(super) fn status(jobs: &Arc<Jobs>) -> Arc<dyn Tool> {
    let jobs = jobs.clone();
    let description = "List background jobs, or get one's output so far. Don't poll: you are told when a job ends.";
    typed("job_status", description, Effect::Reads, move |Status { id }, _| {
        std::future::ready(match id.filter(|id| !id.is_empty()) {
            Some(id) => jobs.get(&JobId(id)).map(|job| job.report()),
            None => Ok(overview(&jobs)),
        })
    })
}

pub(super) fn kill(jobs: &Arc<Jobs>) -> Arc<dyn Tool> {
    let jobs = jobs.clone();
    typed("job_kill", "Stop a background job.", Effect::Changes, move |Kill { id }, _| end(jobs.clone(), JobId(id)))
}

/// Whether a result is `job_status` saying that a job still runs. Asking that again is waiting, not being stuck.
pub fn is_poll(result: &ToolResult) -> bool {
    // The first job that is named is the one asked about, or a running one if there is any.
    let first = result.content.text.lines().find_map(|line| line.strip_prefix("bg-")?.split_once(' '));
    result.name == "job_status" && first.is_some_and(|(_, status)| status.starts_with("(running"))
}

fn overview(jobs: &Jobs) -> String {
    let (all, running) = (jobs.sorted(), jobs.running());
    let totals = format!("Jobs: {} in all, {running} running, {} ended.", all.len(), all.len() - running);
    let more = (all.len() > MAX_LISTED).then(|| format!("({} more are not shown.)", all.len() - MAX_LISTED));
    let rows = all.iter().take(MAX_LISTED).map(|job| job.summary());
    [totals].into_iter().chain(rows).chain(more).collect::<Vec<_>>().join("\n")
}

async fn end(jobs: Arc<Jobs>, id: JobId) -> Result<String> {
    let job = jobs.get(&id)?;
    job.execution.stop.cancel();
    job.execution.ended().await;
    Ok(job.report())
}
