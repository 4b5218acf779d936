//! Commands that run in the background.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{JobId, SessionId};

/// A background job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub job_id: JobId,
    pub command: String,
    pub state: JobState,
    /// It began in the foreground and ran too long, so a headless run waits for it. Its end starts a turn, whose
    /// `turnStarted` comes before the `job` event that reports the end.
    pub moved: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    pub elapsed_ms: u64,
}

/// Where a job stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum JobState {
    Running,
    Exited,
    Killed,
    TimedOut,
}

/// The parameters of a request about one job.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobParams {
    pub session_id: SessionId,
    pub job_id: JobId,
}

/// The result of `pilcrow/job/list`: running jobs first, then the newest.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct JobListResponse {
    pub jobs: Vec<Job>,
}

/// The result of `pilcrow/job/output`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct JobOutputResponse {
    pub job: Job,
    /// The head and tail of the output so far.
    pub output: String,
}
