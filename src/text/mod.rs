//! Text as values: positions, splices, diffs, and finding what a model quoted. No I/O.
//!
//! Offsets are bytes. Lines end at LF, CRLF or CR, as in LSP.

mod content;
mod diff;
mod lines;
mod position;
mod splice;

pub use content::{FileContent, Format};
pub use diff::{conform, diff};
pub use lines::{clip, is_line_start, line_end, lines, without_line_end};
pub use position::Encoding;
pub use splice::{Shift, Splice, apply, invert};
