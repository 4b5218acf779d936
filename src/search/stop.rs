//! Runs a search off the runtime's thread, and ends it on time or when nobody waits for it any more.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::timeout;

/// How long a search that is out of time has to hand over what it found.
const GRACE: Duration = Duration::from_secs(2);

/// Tells a search to end.
#[derive(Clone, Default)]
pub(super) struct Stop(Arc<AtomicBool>);

impl Stop {
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// A reader that fails once the search is to end, so that one huge file cannot hold it up.
    pub fn reader<R: Read>(&self, inner: R) -> impl Read {
        Stoppable { inner, stop: self }
    }
}

pub(super) async fn run<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce(&Stop) -> Result<T> + Send + 'static,
) -> Result<T> {
    let stop = Stop::default();
    let waiting = SetOnDrop(stop.clone());
    let mut task = tokio::task::spawn_blocking(move || work(&stop));
    if let Ok(done) = timeout(limit, &mut task).await {
        return done?;
    }
    drop(waiting);
    timeout(GRACE, task).await.context("the search ran out of time waiting for the file system")??
}

struct SetOnDrop(Stop);

impl Drop for SetOnDrop {
    fn drop(&mut self) {
        self.0.0.store(true, Ordering::Relaxed);
    }
}

struct Stoppable<'a, R> {
    inner: R,
    stop: &'a Stop,
}

impl<R: Read> Read for Stoppable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.stop.is_set() { Err(io::Error::other("stopped")) } else { self.inner.read(buffer) }
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

    use super::*;

    fn read_for_ever(stop: &Stop) -> io::Error {
        io::copy(&mut stop.reader(io::repeat(0)), &mut io::sink()).unwrap_err()
    }

    #[tokio::test]
    async fn dropping_the_future_ends_the_work() {
        let ((began, has_begun), (ended, has_ended)) = (oneshot::channel(), oneshot::channel());
        let search = run(Duration::from_secs(3600), |stop| {
            began.send(()).unwrap();
            Ok(ended.send(read_for_ever(stop)))
        });
        tokio::select! {
            _ = search => panic!("the work ended by itself"),
            _ = has_begun => {}
        }
        assert_eq!(has_ended.await.unwrap().to_string(), "stopped");
    }

    #[tokio::test]
    async fn work_that_is_out_of_time_still_gives_its_result() {
        let result = run(Duration::from_millis(1), |stop| Ok(read_for_ever(stop))).await;
        assert_eq!(result.unwrap().to_string(), "stopped");
    }
}
