//! How large a server's message may be. One that is larger is never built, and costs one call and not the server.

use serde_json::json;

use crate::protocol::json::has_more_values;

pub(super) const MAX_BYTES: usize = 16 << 20;
/// A value can be sent in two bytes, and takes hundreds on its way through the library.
const MAX_VALUES: usize = 1_000_000;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum TooLarge {
    #[error("its answer is over the limit of {} MiB", MAX_BYTES >> 20)]
    Bytes,
    #[error("its answer is over the limit of {MAX_VALUES} values")]
    Values,
}

pub(super) fn check(message: &[u8]) -> Result<(), TooLarge> {
    if message.len() > MAX_BYTES {
        Err(TooLarge::Bytes)
    } else if has_more_values(message, MAX_VALUES) {
        Err(TooLarge::Values)
    } else {
        Ok(())
    }
}

impl TooLarge {
    /// The message that stands in for the answer to a request.
    pub fn answer(self, id: impl serde::Serialize) -> String {
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32603, "message": self.to_string()}}).to_string()
    }
}
