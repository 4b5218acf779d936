//! What the short commands print.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::client::view::render::notice;
use crate::client::view::text::{colours, one_line, paint};
use crate::protocol::Severity;

/// Writes a message to stderr.
pub fn tell(severity: Severity, message: &str) {
    let _ = io::stderr().write_all(paint(&notice(severity, message, usize::MAX), colours(&io::stderr())).as_bytes());
}

/// Writes aligned columns to stdout, under their headings.
pub fn print_table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> io::Result<()> {
    let rows = rows.map(|row| row.map(|cell| one_line(&cell)));
    let rows: Vec<_> = [headings.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let mut stdout = io::BufWriter::new(io::stdout());
    for row in &rows {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.width())));
        writeln!(stdout, "{}", cells.collect::<String>().trim_end())?;
    }
    stdout.flush()
}

/// Writes a value to stdout as JSON.
pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)
}
