//! Walking and searching the workspace, on ripgrep's libraries.
//!
//! Everything here sees unsaved buffers in place of their files, never leaves the workspace folders or reads a file on
//! the deny list, and stops when its future is dropped.

mod complete;
mod found;
mod listing;
pub mod parallel;
mod paths;
mod scope;
mod stop;
mod text;
mod walk;

pub use complete::find_files;
pub use found::Found;
pub use listing::listing;
pub use paths::paths;
pub use scope::{
    Entry, Filter, Ignore, Kind, Scope, Select, Verdict, ignore_rules, is_in_repository, is_version_control,
};
pub use text::{Binary, Case, Output, Query, text};

use std::path::Path;

use crate::workspace::Workspace;

/// A path as it stands in a row of a result, which a line break in a name must not split.
fn shown(workspace: &Workspace, path: &Path) -> String {
    one_line(workspace.display(path))
}

fn one_line(name: String) -> String {
    if name.contains(char::is_control) { format!("{name:?}") } else { name }
}
