//! The real server, a scripted model and a stand-in editor, in a temporary folder with a clean environment.
//!
//! ```ignore
//! let mut t = Setup::new().file("a.txt", "one\n").replies([edit("a.txt", "one", "two"), say("Done.")]).start();
//! t.send("Change it");
//! let approval = t.approval();
//! t.accept(&approval);
//! assert_eq!(t.finish().text(), "Done.");
//! assert_eq!(t.read("a.txt"), "two\n");
//! ```
//!
//! Every wait fails the test after [`PATIENCE`]. A failing test prints the events and the server's log.

#![allow(dead_code, reason = "each suite uses its own part")]

mod editing;
mod place;
mod server;
mod setup;
mod turns;

use std::time::Duration;

pub use pilcrow::client::model::Reply;
pub use place::Place;
pub use serde_json::{Value, json};
pub use server::Server;
pub use setup::Setup;
#[allow(unused_imports, reason = "each suite uses its own part")]
pub use turns::{Outcome, Turn};

/// How long any wait may take.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A reply of text.
pub fn say(text: &str) -> Reply {
    Reply::default().text(text)
}

/// A reply of so many pieces of text, a word each, of which `last` is the last.
pub fn in_deltas(count: usize, last: &str) -> Reply {
    (1..count).fold(Reply::default(), |reply, _| reply.text("word ")).text(last)
}

/// A reply that calls a tool.
pub fn call(name: &str, arguments: Value) -> Reply {
    Reply::default().call(name, arguments)
}

/// A reply that calls `edit_file`.
pub fn edit(path: &str, old_text: &str, new_text: &str) -> Reply {
    call("edit_file", json!({"path": path, "old_text": old_text, "new_text": new_text}))
}

/// A reply that calls `run_command`.
pub fn run(command: &str) -> Reply {
    call("run_command", json!({"command": command}))
}

/// Asserts that `text` holds `part`, and shows both if not.
#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "expected {part:?} in:\n{}", text.as_ref());
}

/// Asserts that `text` does not hold `part`.
#[track_caller]
pub fn assert_lacks(text: impl AsRef<str>, part: &str) {
    assert!(!text.as_ref().contains(part), "did not expect {part:?} in:\n{}", text.as_ref());
}

/// Polls for something that sends no event, such as the end of a process.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
