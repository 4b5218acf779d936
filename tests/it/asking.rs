//! A short way to send a request about the current session.

use crate::harness::{Server, Value, json};

impl Server {
    #[track_caller]
    pub fn ask(&mut self, method: &str, mut params: Value) -> Value {
        params["sessionId"] = json!(self.session());
        self.raw(method, params).unwrap()
    }
}
