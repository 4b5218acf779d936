//! Text as values: positions, splices, diffs, and finding what a model quoted. No I/O.
//!
//! Offsets are bytes. Lines end at LF, CRLF or CR, as in LSP.

mod common;
mod content;
mod diff;
mod hints;
mod indent;
mod lines;
mod loose;
pub mod patch;
mod position;
mod quote;
mod replace;
mod show;
mod splice;
mod unified;
mod words;

pub use content::{FileContent, Format, MAX_FILE_BYTES, MAX_LINES};
pub use diff::diff;
pub use lines::{has_odd_ends, is_line_start, line_end, lines, looks_the_same, with_lf, without_line_end};
pub use position::Encoding;
pub use replace::{Occurrences, replace, rewrite};
pub use show::{clip, fenced, visible};
pub use splice::{Shift, Splice, apply, invert};
pub use unified::unified;
pub use words::changed_words;
