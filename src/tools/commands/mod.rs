//! The tools that run programs: `run_command`, its background jobs, and `script_edit`.
//!
//! A call is permitted (`permit`), started (`start`) and then followed by a task of its own (`execution`). The call
//! only waits for that task, so it can stop waiting: the command then goes on as a job (`jobs`).

mod copies;
mod execution;
mod job_tools;
mod jobs;
mod output;
mod permit;
mod run_command;
mod script_edit;
mod start;

use std::sync::{Arc, OnceLock};

use anyhow::Result;
pub use job_tools::is_poll;
use jobs::Jobs;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::Kit;
use crate::process::{Sandbox, TemporaryFolder};
use crate::protocol::{Job, JobId, JobOutputResponse};
use crate::seam::Tool;
use crate::watch::Tracker;

/// One session's commands. Dropping it ends them all.
pub struct Commands {
    kit: Arc<Kit>,
    jobs: Arc<Jobs>,
    tracker: Arc<Tracker>,
    /// Set once the sandbox has held. A failure is not remembered, so installing it needs no restart.
    sandbox: OnceLock<Sandbox>,
    /// What sandboxed commands see as their temporary folder.
    temporary: TemporaryFolder,
    /// The parent of every command's stop token.
    stop: Mutex<CancellationToken>,
}

impl Commands {
    /// `on_finished` is called when a job has ended by itself, and [`Commands::take_finished`] has something to say.
    pub fn new(kit: Arc<Kit>, on_finished: Box<dyn Fn() + Send + Sync>) -> Arc<Self> {
        let own_folders = [&kit.config.folders.data, TemporaryFolder::parent()];
        Arc::new(Self {
            jobs: Arc::new(Jobs::new(kit.events.clone(), on_finished)),
            tracker: Arc::new(Tracker::new(kit.workspace.clone()).leaving_out(&own_folders)),
            sandbox: OnceLock::new(),
            temporary: TemporaryFolder::new("tmp"),
            stop: Mutex::default(),
            kit,
        })
    }

    pub fn tools(self: &Arc<Self>) -> Vec<Arc<dyn Tool>> {
        vec![
            run_command::tool(self),
            job_tools::status(&self.jobs),
            job_tools::kill(&self.jobs),
            script_edit::tool(self),
        ]
    }

    /// Running jobs first, then the newest.
    pub fn jobs(&self) -> Vec<Job> {
        self.jobs.list()
    }

    pub fn output(&self, id: &JobId) -> Result<JobOutputResponse> {
        let job = self.jobs.get(id)?;
        Ok(JobOutputResponse { job: job.describe(), output: job.execution.output() })
    }

    /// Tells a job to end. A `job` event follows when it has.
    pub fn kill(&self, id: &JobId) -> Result<()> {
        self.jobs.get(id).map(|job| job.execution.stop.cancel())
    }

    /// Ends every command and job, and whatever they left running.
    pub fn kill_all(&self) {
        std::mem::take(&mut *self.stop.lock()).cancel();
    }

    /// One note about all the jobs whose end the model has not seen.
    pub fn take_finished(&self) -> Option<String> {
        self.jobs.take_unseen().map(|note| self.kit.spill.bound(self.kit.mask.apply(note)))
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        self.kill_all();
    }
}
