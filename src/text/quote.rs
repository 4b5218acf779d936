//! Finding the text that a model quoted: an exact match first, then one that differs only in whitespace.

use std::ops::Range;

use anyhow::Result;
use memchr::memmem;

use super::Splice;
use super::loose::Loose;

/// More than any change that a person would review, and few enough to hold in memory.
pub(super) const MAX_MATCHES: usize = 1_000_000;

/// A text with LF line ends, in which any number of quotes can be looked for.
pub(super) struct Haystack<'a> {
    pub text: &'a str,
    loose: Loose<'a>,
}

/// Where a match may begin and end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edges {
    Anywhere,
    WholeLines,
}

/// A place where the quote was found.
pub(super) enum Match {
    Exact(Range<usize>),
    Loose(Range<usize>),
}

impl<'a> Haystack<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, loose: Loose::new(text) }
    }

    /// Every match of the best kind that there is, overlapping ones included, up to one over [`MAX_MATCHES`].
    pub fn find(&self, old: &str, edges: Edges) -> Vec<Match> {
        let is_indented = old.starts_with([' ', '\t']) && !old.trim().is_empty();
        let is_good = |&start: &usize| match edges {
            Edges::WholeLines => matches!(self.text[..start].chars().next_back(), None | Some('\n' | '\u{feff}')),
            // A quote that starts partway through an indentation was indented wrongly, and so is its replacement.
            Edges::Anywhere => !(is_indented && ends_in_indentation(&self.text[..start])),
        };
        // Beside a good match, one that starts within an indentation is a second place all the same.
        let places = starts(self.text, old).filter(|start| edges == Edges::Anywhere || is_good(start));
        let places: Vec<_> = places.take(MAX_MATCHES + 1).collect();
        if !places.iter().any(is_good) {
            return self.loose.find(old, edges).into_iter().map(Match::Loose).collect();
        }
        places.into_iter().map(|at| Match::Exact(at..at + old.len())).collect()
    }

    /// The splices that turn `old` into `new` at a place where it was found.
    pub fn splices(&self, found: &Match, old: &str, new: &str) -> Result<Vec<Splice>> {
        match found {
            Match::Exact(range) => Ok(vec![Splice { range: range.clone(), text: new.to_owned() }]),
            Match::Loose(range) => self.loose.splices(range, old, new),
        }
    }
}

impl Match {
    pub fn range(&self) -> &Range<usize> {
        let (Self::Exact(range) | Self::Loose(range)) = self;
        range
    }
}

/// Whether the last line of `text` is spaces and tabs, at least one.
fn ends_in_indentation(text: &str) -> bool {
    let before = text.trim_end_matches([' ', '\t']);
    before.len() < text.len() && (before.is_empty() || before.ends_with('\n'))
}

/// Where `needle` starts, also within an earlier match. A second overlap adds nothing, and would cost quadratic time.
pub(super) fn starts<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = usize> + 'a {
    let finder = memmem::Finder::new(needle);
    let (mut from, mut end, mut overlapped) = (0, 0, false);
    std::iter::from_fn(move || {
        let start = from + finder.find(text.as_bytes().get(from..)?)?;
        overlapped = start < end && !overlapped;
        (from, end) = if overlapped { (end, end) } else { (start + 1, start + needle.len()) };
        Some(start)
    })
}
