//! Settings for searches.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SearchSettings {
    /// Whether files that `.gitignore` leaves out are searched too.
    pub ignored: bool,
    /// The most matching lines that the model is shown. The rest go to a file that it can read.
    #[schemars(range(min = 1))]
    pub max_matches: usize,
    /// The most paths that the model is shown, newest first. The rest go to a file that it can read.
    #[schemars(range(min = 1))]
    pub max_paths: usize,
    /// The most bytes shown of one line, taken from around its first match.
    #[schemars(range(min = 1))]
    pub max_line_bytes: usize,
    /// How many milliseconds a search may take. It then returns what it has found.
    #[schemars(range(min = 1))]
    pub timeout_ms: u64,
    /// Prefixes, such as "nice -n 10", that are taken off an rg, grep or find command before it is routed to the
    /// built-in search.
    pub wrappers: Vec<String>,
}

impl Default for SearchSettings {
    fn default() -> Self {
        Self {
            ignored: false,
            max_matches: 250,
            max_paths: 100,
            max_line_bytes: 2000,
            timeout_ms: 30_000,
            wrappers: Vec::new(),
        }
    }
}
