//! Keeps a server that talks without end from taking pilcrow's time and memory.

use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::JsonRpcMessage;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};

/// Messages that answer nothing are read one in each interval, after a burst of a second's worth.
const INTERVAL: Duration = Duration::from_millis(1);
const BURST: Duration = Duration::from_secs(1);
/// A server that asks this much without taking the answers is cut off.
const MAX_UNANSWERED: usize = 100;

pub(super) struct Paced<T> {
    inner: T,
    not_before: Instant,
    /// A permit for each request that the server may still make.
    room: Arc<Semaphore>,
}

impl<T> Paced<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, not_before: Instant::now(), room: Arc::new(Semaphore::new(MAX_UNANSWERED)) }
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
        if Instant::now() + BURST < self.not_before {
            sleep_until(self.not_before - BURST).await;
        }
        let message = self.inner.receive().await?;
        if matches!(message, JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_)) {
            self.not_before = self.not_before.max(Instant::now()) + INTERVAL;
        }
        if matches!(message, JsonRpcMessage::Request(_)) {
            self.room
                .try_acquire()
                .inspect_err(|_| tracing::warn!("an MCP server asks, but takes no answers"))
                .ok()?
                .forget();
        }
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
