//! The patch format that GPT models are trained on.
//!
//! ```text
//! *** Begin Patch
//! *** Update File: src/a.rs
//! *** Move to: src/b.rs
//! @@ fn add
//!  context
//! -old
//! +new
//! *** End Patch
//! ```

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem;
use ropey::Rope;

use super::hints::{nearest, places};
use super::indent::indentation;
use super::quote::{Edges, Haystack, MAX_MATCHES};
use super::replace::restore;
use super::{Splice, clip, with_lf};

/// What a patch does to one file.
#[derive(Debug, PartialEq)]
pub enum Section {
    Add { path: String, text: String },
    Delete { path: String },
    Update { path: String, move_to: Option<String>, chunks: Vec<Chunk> },
}

/// One change within a file.
#[derive(Debug, Default, PartialEq)]
pub struct Chunk {
    /// The starts of lines that come before it, outermost first.
    headers: Vec<String>,
    old: String,
    new: String,
    at_end: bool,
}

pub fn parse(patch: &str) -> Result<Vec<Section>> {
    let patch = with_lf(patch);
    let mut lines = patch.lines().zip(1..).skip_while(|(line, _)| line.trim() != "*** Begin Patch");
    lines.next().context("A patch starts with the line `*** Begin Patch`.")?;
    let mut sections = Vec::new();
    let mut blank_lines = 0;
    for (line, number) in lines {
        // An empty line stands for one of the text, unless it only sets a section apart.
        if line.is_empty() {
            blank_lines += 1;
            continue;
        }
        if let Some(section) = sections.last_mut().filter(|_| !line.starts_with("*** ") && !line.starts_with("@@")) {
            (0..blank_lines).for_each(|_| Section::take(section, "").unwrap_or_default());
        }
        blank_lines = 0;
        let path_after = |marker: &str| line.strip_prefix(marker).map(|path| path.trim().to_owned());
        if line.trim_end() == "*** End Patch" {
            ensure!(!sections.is_empty(), "The patch names no file.");
            return Ok(sections);
        } else if let Some(path) = path_after("*** Add File:") {
            sections.push(Section::Add { path, text: String::new() });
        } else if let Some(path) = path_after("*** Delete File:") {
            sections.push(Section::Delete { path });
        } else if let Some(path) = path_after("*** Update File:") {
            sections.push(Section::Update { path, move_to: None, chunks: Vec::new() });
        } else if sections.last_mut().and_then(|section| section.take(line)).is_none() {
            bail!("Line {number} of the patch makes no sense there: {}", clip(line, 200));
        }
    }
    bail!("The patch has no `*** End Patch`, so it may be cut off. Nothing was changed.")
}

impl Section {
    fn take(&mut self, line: &str) -> Option<()> {
        match self {
            Self::Add { text, .. } => text.extend([line.strip_prefix('+').or(line.is_empty().then_some(""))?, "\n"]),
            Self::Delete { .. } => return None,
            Self::Update { move_to, .. } if line.starts_with("*** Move to:") => {
                *move_to = line.split_once(':').map(|(_, path)| path.trim().to_owned());
            }
            Self::Update { chunks, .. } if line.trim_end() == "*** End of File" => chunks.last_mut()?.at_end = true,
            Self::Update { chunks, .. } => {
                let header = line.strip_prefix("@@");
                if chunks.last().is_none_or(|chunk| header.is_some() && chunk.old.len() + chunk.new.len() > 0) {
                    chunks.push(Chunk::default());
                }
                chunks.last_mut()?.take(header, line)?;
            }
        }
        Some(())
    }
}

impl Chunk {
    fn take(&mut self, header: Option<&str>, line: &str) -> Option<()> {
        if let Some(header) = header {
            // The line numbers of a unified diff's header are not to be trusted.
            let is_numbers = header.starts_with(" -") && header.contains("@@");
            self.headers.extend((!is_numbers && !header.trim().is_empty()).then(|| header.trim().to_owned()));
            return Some(());
        }
        let (sign, text) = if line.is_empty() { (" ", "") } else { line.split_at_checked(1)? };
        let sides = match sign {
            " " => vec![&mut self.old, &mut self.new],
            "-" => vec![&mut self.old],
            "+" => vec![&mut self.new],
            _ => return None,
        };
        sides.into_iter().for_each(|side| side.extend([text, "\n"]));
        Some(())
    }

    /// The chunk's splices, and where it ends. It lies after `from`.
    fn locate(&self, haystack: &Haystack<'_>, mut from: usize) -> Result<(Vec<Splice>, usize)> {
        let plain = haystack.text;
        let mut pinned = false;
        let mut after_header = plain.len();
        for header in &self.headers {
            let found = header_lines(plain, from, header);
            let first = found.first().with_context(|| format!("No line starts with the header `{header}`."))?;
            (from, after_header, pinned) = (first.start, first.end, found.len() == 1);
        }
        if self.old.is_empty() {
            ensure!(pinned || self.headers.is_empty(), "Several lines start with the header. Add lines of context.");
            let at = if self.at_end { plain.len() } else { after_header };
            return Ok((vec![Splice { range: at..at, text: self.new.clone() }], at));
        }
        let mut matches = haystack.find(&self.old, Edges::WholeLines);
        ensure!(matches.len() <= MAX_MATCHES, "A chunk has over {MAX_MATCHES} matches. Add lines of context.");
        let earliest_end = if self.at_end { plain.trim_end().len() } else { 0 };
        matches.retain(|found| found.range().start >= from && found.range().end >= earliest_end);
        match matches.as_slice() {
            [] => bail!(
                "The lines of a chunk were not found after those of the one before. {}",
                nearest(plain, &self.old)
            ),
            [first, _, ..] if !pinned || !is_under_header(&plain[from..first.range().start]) => {
                bail!("A chunk has {}. Add lines of context, or a unique `@@` header.", places(plain, &matches))
            }
            [found, ..] => {
                // The next chunk may repeat this one's trailing context.
                let context = self.old.lines().rev().zip(self.new.lines().rev()).take_while(|(old, new)| old == new);
                let context: usize = context.map(|(line, _)| line.len() + 1).sum();
                let mut splices = haystack.splices(found, &self.old, &self.new)?;
                splices.iter_mut().for_each(|splice| trim_context(splice, plain, context));
                let end = splices.last().map_or(found.range().start, |splice| splice.range.end);
                Ok((splices, end))
            }
        }
    }
}

/// Whether the lines from a header to a match stay within the header's block. Only then does it single the match out.
fn is_under_header(between: &str) -> bool {
    let mut depths =
        between.lines().filter(|line| !["", "{"].contains(&line.trim())).map(|line| indentation(line).len());
    depths.next().is_none_or(|header| depths.all(|depth| depth > header))
}

fn trim_context(splice: &mut Splice, plain: &str, context: usize) {
    let old = &plain[splice.range.clone()];
    let kept = splice.text.len().saturating_sub(context);
    if splice.text.get(kept..).is_some_and(|end| end.len() == context && old.ends_with(end)) {
        splice.text.truncate(kept);
        splice.range.end -= context;
    }
}

/// The lines after `from` that are the header, or failing that start with it.
fn header_lines(plain: &str, from: usize, header: &str) -> Vec<std::ops::Range<usize>> {
    let line_from = |at: usize| {
        let before = plain[..at].trim_end_matches(|it: char| it.is_whitespace() && it != '\n');
        let end = || plain[at..].find('\n').map_or(plain.len(), |end| at + end + 1);
        (before.is_empty() || before.ends_with('\n')).then(|| before.len()..end())
    };
    let found: Vec<_> = memmem::find_iter(plain.as_bytes(), header).filter_map(line_from).collect();
    let exact: Vec<_> = found.iter().filter(|span| plain[(*span).clone()].trim() == header).cloned().collect();
    let mut found = if exact.is_empty() { found } else { exact };
    match found.iter().position(|span| span.start >= from) {
        Some(first) => found.split_off(first),
        // A second chunk in one function repeats the header.
        None => found.pop().map(|_| from..from).into_iter().collect(),
    }
}

/// `text` with the chunks applied, in order.
pub fn apply(text: &Rope, chunks: &[Chunk]) -> Result<Rope> {
    // Every line of a chunk has an end, so a last line without one borrows it for the while.
    let is_open = text.len_bytes() > 0 && !matches!(text.byte(text.len_bytes() - 1), b'\n' | b'\r');
    let mut text = text.clone();
    if is_open {
        let first_line = String::from(text.line(0));
        text.append(Some(super::line_end(&first_line)).filter(|end| !end.is_empty()).unwrap_or("\n").into());
    }
    let raw = String::from(&text);
    let plain = with_lf(&raw);
    let (haystack, mut splices, mut from) = (Haystack::new(&plain), Vec::new(), 0);
    for chunk in chunks {
        let (found, end) = chunk.locate(&haystack, from)?;
        splices.extend(found);
        from = end;
    }
    ensure!(splices.is_sorted_by(|a, b| a.range.end <= b.range.start), "Two chunks overlap. Join them into one.");
    let mut patched = restore(&text, &plain, &splices);
    if is_open && patched.len_lines() > 1 {
        let last_line = String::from(patched.line(patched.len_lines() - 2));
        patched.remove(patched.len_chars() - super::line_end(&last_line).len()..);
    }
    Ok(patched)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patched(text: &str, body: &str) -> Result<String, String> {
        let sections = parse(&format!("*** Begin Patch\n*** Update File: a\n{body}\n*** End Patch\n")).unwrap();
        let [Section::Update { chunks, .. }] = sections.as_slice() else { panic!("{sections:?}") };
        apply(&text.into(), chunks).map(String::from).map_err(|error| error.to_string())
    }

    #[test]
    fn reads_every_kind_of_section() {
        let patch = "*** Begin Patch\r\n*** Add File: a b\r\n+x\r\n\n+y\n\n*** Delete File: c\n*** Update File: d\n*** Move to: e\n*** End Patch";
        let moved = Section::Update { path: "d".into(), move_to: Some("e".into()), chunks: Vec::new() };
        let expected =
            [Section::Add { path: "a b".into(), text: "x\n\ny\n".into() }, Section::Delete { path: "c".into() }, moved];
        assert_eq!(parse(patch).unwrap(), expected);
        assert!(parse("*** Begin Patch\n*** Add File: a\n+x\n").unwrap_err().to_string().contains("cut off"));
        assert!(
            parse("*** Begin Patch\n*** Add File: a\né\n*** End Patch").unwrap_err().to_string().contains("Line 3")
        );
    }

    #[test]
    fn a_header_chooses_between_equal_lines_and_nothing_else_does() {
        let text = "fn a() {\n  0\n}\nfn b() {\n  0\n}\n";
        assert_eq!(patched(text, "@@ fn b\n-  0\n+  1").unwrap(), "fn a() {\n  0\n}\nfn b() {\n  1\n}\n");
        assert!(patched(text, "@@\n-  0\n+  1").unwrap_err().contains("2 matches, at lines 2, 5"));
        assert!(patched(text, "@@ fn\n-  0\n+  1").unwrap_err().contains("2 matches"));
        assert!(patched(&format!("fn z() {{\n}}\n{text}"), "@@ fn z\n-  0\n+  1").unwrap_err().contains("2 matches"));
        assert_eq!(patched("x\nx\n", "-x\n+y\n*** End of File").unwrap(), "x\ny\n");
    }

    #[test]
    fn keeps_line_ends_and_a_missing_final_one() {
        assert_eq!(patched("a\r\nb\r\nc", " a\n+x\n b\n@@\n b\n-c\n+d\n+e").unwrap(), "a\r\nx\r\nb\r\nd\r\ne");
        assert_eq!(patched("a", "+b").unwrap(), "a\nb");
        assert_eq!(patched("ab\n\tb\n", "-b\n+c").unwrap(), "ab\n\tc\n");
    }
}
