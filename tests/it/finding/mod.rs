//! Listing, searching, routed commands, and the undo of what commands change.

mod parity;
mod routing;
mod tools;
mod tracker;
mod undo;

use crate::harness::*;

/// What the model is told of a command that needs no approval.
#[track_caller]
fn routed(t: &mut Server, command: &str) -> String {
    t.model.push([run(command), say("Done.")]);
    t.turn("Go").done();
    t.tool_results().pop().unwrap()
}

/// The file that holds the whole of a result that was cut.
fn spilled(result: &str) -> Option<&str> {
    result.lines().find_map(|row| row.strip_prefix("[Cut to")?.split_once("read the rest in ")?.1.strip_suffix(']'))
}
