//! Keeps a server that talks without end from taking pilcrow's time and memory.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt};
use rmcp::RoleClient;
use rmcp::model::JsonRpcMessage;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

const MESSAGES: Rate = Rate { each: Duration::from_millis(1), burst: 1000 };
/// 4 MB a second. The burst lets even the longest line through at once.
const BYTES: Rate = Rate { each: Duration::from_nanos(250), burst: 64 << 20 };
/// A server that asks this much without taking the answers is cut off.
pub(super) const MAX_UNANSWERED: usize = 100;

/// The time that one item counts for, and how many may come at once after a quiet spell.
struct Rate {
    each: Duration,
    burst: u32,
}

struct Pace {
    rate: Rate,
    /// When all that has come so far would have come, at the rate.
    due: Instant,
}

impl Pace {
    fn new(rate: Rate) -> Self {
        Self { rate, due: Instant::now() }
    }

    async fn wait(&self) {
        let burst = self.rate.each * self.rate.burst;
        if Instant::now() + burst < self.due {
            sleep_until(self.due - burst).await;
        }
    }

    fn count(&mut self, items: usize) {
        self.due = self.due.max(Instant::now()) + self.rate.each * items as u32;
    }
}

/// A server's output, whether or not it holds messages.
pub(super) fn paced_bytes<E>(chunks: impl Stream<Item = Result<Bytes, E>>) -> impl Stream<Item = Result<Bytes, E>> {
    futures::stream::unfold((Box::pin(chunks), Pace::new(BYTES)), |(mut chunks, mut pace)| async move {
        pace.wait().await;
        let chunk = chunks.next().await?;
        pace.count(chunk.as_ref().map_or(0, Bytes::len));
        Some((chunk, (chunks, pace)))
    })
}

/// A server's messages.
pub(super) struct Paced<T> {
    inner: T,
    pace: Pace,
    /// A permit for each request that the server may still make.
    room: Arc<Semaphore>,
    /// Fires when it makes one more.
    overrun: CancellationToken,
}

impl<T> Paced<T> {
    pub fn new(inner: T, overrun: CancellationToken) -> Self {
        Self { inner, pace: Pace::new(MESSAGES), room: Arc::new(Semaphore::new(MAX_UNANSWERED)), overrun }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Paced<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleClient>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let is_answer = matches!(message, JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_));
        let (sending, room) = (self.inner.send(message), self.room.clone());
        async move {
            let sent = sending.await;
            room.add_permits(is_answer.into());
            sent
        }
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleClient>> {
        self.pace.wait().await;
        let message = self.inner.receive().await?;
        self.pace.count(1);
        if matches!(message, JsonRpcMessage::Request(_)) {
            self.room.try_acquire().inspect_err(|_| self.overrun.cancel()).ok()?.forget();
        }
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn output_comes_at_once_until_the_burst_is_spent_and_then_at_the_rate() {
        let megabyte = Ok::<_, ()>(Bytes::from(vec![0; 1_000_000]));
        for (megabytes, seconds) in [(67, 0), (109, 10)] {
            let began = Instant::now();
            paced_bytes(futures::stream::repeat(megabyte.clone())).take(megabytes).count().await;
            assert_eq!(began.elapsed().as_secs(), seconds);
        }
    }
}
