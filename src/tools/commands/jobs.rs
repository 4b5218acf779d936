//! Commands that go on after their call has returned, and the news of their end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use super::execution::Execution;
use crate::events::Events;
use crate::protocol::{EventKind, Job, JobId, JobState};

const MAX_RUNNING: usize = 64;
/// Beyond this many, the oldest jobs that have ended are forgotten.
const MAX_KEPT: usize = 200;
/// While other jobs run, the end of one waits this long for theirs, so that the agent is woken once.
const GATHERING: Duration = Duration::from_millis(250);

pub(super) struct Jobs {
    events: Events,
    on_finished: Box<dyn Fn() + Send + Sync>,
    /// Oldest first.
    all: Mutex<Vec<Arc<Entry>>>,
}

pub(super) struct Entry {
    number: u64,
    command: String,
    moved: bool,
    pub execution: Arc<Execution>,
    /// Whether the model knows that it has ended.
    is_seen: AtomicBool,
    /// Whether its end has been announced. News that was taken any sooner would wake nobody.
    is_announced: AtomicBool,
}

impl Jobs {
    pub fn new(events: Events, on_finished: Box<dyn Fn() + Send + Sync>) -> Self {
        Self { events, on_finished, all: Mutex::default() }
    }

    pub fn check_room(&self) -> Result<()> {
        ensure!(
            self.running() < MAX_RUNNING,
            "{MAX_RUNNING} jobs are running, which is the limit. Use job_kill first."
        );
        Ok(())
    }

    /// Makes a job of a command. `moved` says that it was not meant to be one.
    pub fn add(self: &Arc<Self>, command: &str, execution: Arc<Execution>, moved: bool) -> JobId {
        let mut all = self.all.lock();
        let number = all.last().map_or(1, |last| last.number + 1);
        let (command, is_seen, is_announced) = (command.to_owned(), false.into(), false.into());
        let entry = Arc::new(Entry { number, command, moved, execution, is_seen, is_announced });
        if all.len() >= MAX_KEPT
            && let Some(oldest) = all.iter().position(|job| !job.is_running())
        {
            all.remove(oldest);
        }
        all.push(entry.clone());
        drop(all);
        self.events.emit(EventKind::Job { job: entry.describe() });
        let (id, jobs) = (entry.id(), Arc::downgrade(self));
        tokio::spawn(async move {
            entry.execution.ended().await;
            if let Some(jobs) = jobs.upgrade() {
                jobs.announce(&entry).await;
            }
        });
        id
    }

    async fn announce(&self, entry: &Entry) {
        if entry.execution.state() != JobState::Killed {
            if self.running() > 0 {
                tokio::time::sleep(GATHERING).await;
            }
            entry.is_announced.store(true, Ordering::Relaxed);
            if !entry.is_seen.load(Ordering::Relaxed) {
                (self.on_finished)();
            }
        }
        self.events.emit(EventKind::Job { job: entry.describe() });
    }

    pub fn get(&self, id: &JobId) -> Result<Arc<Entry>> {
        let job = self.all.lock().iter().find(|job| job.id() == *id).cloned();
        job.with_context(|| format!("there is no job {id} in this session"))
    }

    /// Running jobs first, then the newest.
    pub fn sorted(&self) -> Vec<Arc<Entry>> {
        let mut all = self.all.lock().clone();
        all.sort_by_cached_key(|job| std::cmp::Reverse((job.is_running(), job.number)));
        all
    }

    pub fn list(&self) -> Vec<Job> {
        self.sorted().iter().map(|job| job.describe()).collect()
    }

    pub fn running(&self) -> usize {
        self.all.lock().iter().filter(|job| job.is_running()).count()
    }

    /// The reports of the jobs whose end the model has not seen. A job that was killed is no reason to go on with a
    /// turn, so it is mentioned only along with others.
    pub fn take_unseen(&self) -> Option<String> {
        let mut unseen = self.all.lock().clone();
        unseen.retain(|job| !job.is_running() && !job.is_seen.load(Ordering::Relaxed));
        unseen.iter().any(|job| job.is_announced.load(Ordering::Relaxed)).then(|| {
            unseen.iter().map(|job| format!("Background job {}", job.report())).collect::<Vec<_>>().join("\n\n")
        })
    }
}

impl Entry {
    fn id(&self) -> JobId {
        JobId(format!("bg-{}", self.number))
    }

    pub fn is_running(&self) -> bool {
        self.execution.state() == JobState::Running
    }

    pub fn describe(&self) -> Job {
        Job {
            job_id: self.id(),
            command: self.command.clone(),
            state: self.execution.state(),
            moved: self.moved,
            exit_code: self.execution.exit_code(),
            elapsed_ms: self.execution.elapsed().as_millis() as u64,
        }
    }

    /// One line for the model.
    pub fn summary(&self) -> String {
        let command = self.command.trim().lines().next().unwrap_or_default();
        let (status, seconds) = (self.execution.status(), self.execution.elapsed().as_secs());
        format!("{} ({status}, {seconds} s): {command:.200}", self.id())
    }

    /// The summary and the output. If the job has ended, the model is not told so again.
    pub fn report(&self) -> String {
        self.is_seen.store(!self.is_running(), Ordering::Relaxed);
        format!("{}\n{}", self.summary(), self.execution.report()).trim_end().to_owned()
    }
}
