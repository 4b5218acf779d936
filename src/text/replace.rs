//! Finding the text that a model quoted, and replacing it.
//!
//! Matching is done with every line end read as LF, and the result gets the file's own line ends back. An exact
//! match comes first, then one that differs only in whitespace. Between two places there is no guessing.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Result, bail, ensure};
use memchr::memmem;
use ropey::Rope;

use super::diff::conform;
use super::{Splice, apply, clip, line_end, lines, loose, with_lf};

/// How many matches to replace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occurrences {
    OnlyOne,
    All,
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

/// `text` with `old` replaced by `new`. The error tells a model how to quote better.
pub fn replace(text: &Rope, old: &str, new: &str, occurrences: Occurrences) -> Result<Rope> {
    ensure!(!old.is_empty(), "old_text is empty. Quote the text to replace, or use write_file.");
    let raw = Cow::from(text);
    // Carriage returns in a quote that matches are meant, so they may be what the edit changes.
    if old.contains('\r') && new.contains('\n') && with_lf(old) == with_lf(new) && raw.matches(old).count() == 1 {
        return Ok(raw.replacen(old, new, 1).into());
    }
    let (plain, old, new) = (with_lf(&raw), with_lf(old), with_lf(new));
    let mut matches = find(&plain, &old, Edges::Anywhere);
    ensure!(!matches.is_empty(), "old_text was not found. {}", nearest(&plain, &old));
    if matches.len() > 1 && occurrences == Occurrences::OnlyOne {
        bail!("old_text has {}. Quote more of the lines around it, or set replace_all.", places(&plain, &matches));
    }
    matches.dedup_by(|next, kept| next.range().start < kept.range().end);
    let mut splices = Vec::new();
    for found in &matches {
        splices.extend(found.splices(&plain, &old, &new)?);
    }
    ensure!(splices.is_sorted_by(|a, b| a.range.end <= b.range.start), "The matches share a line. Edit one at a time.");
    Ok(restore(text, &plain, &splices))
}

/// What `text` becomes when a model writes it anew as `new`: its line ends and byte order mark stay.
pub fn rewrite(text: &Rope, new: &str) -> Rope {
    let old = Cow::from(text);
    let mark = if old.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let new = format!("{mark}{}", new.trim_start_matches('\u{feff}'));
    if old.contains(['\n', '\r']) { conform(&old, &new, "\n").into() } else { new.into() }
}

/// Every match of the best kind that there is, overlapping ones included.
pub(super) fn find(text: &str, old: &str, edges: Edges) -> Vec<Match> {
    let is_good = |&start: &usize| match edges {
        Edges::WholeLines => matches!(text[..start].chars().next_back(), None | Some('\n' | '\u{feff}')),
        // A quote that starts partway through an indentation was indented wrongly, and so is its replacement.
        Edges::Anywhere => {
            let before = text[..start].trim_end_matches([' ', '\t']);
            let in_indentation = before.len() < start && (before.is_empty() || before.ends_with('\n'));
            !(in_indentation && old.starts_with([' ', '\t']) && !old.trim().is_empty())
        }
    };
    let mut exact: Vec<_> = starts(text, old).collect();
    // Beside a good match, such a one is a second place all the same.
    if edges == Edges::WholeLines || !exact.iter().any(is_good) {
        exact.retain(is_good);
    }
    if exact.is_empty() {
        return loose::find(text, old, edges).into_iter().map(Match::Loose).collect();
    }
    exact.into_iter().map(|at| Match::Exact(at..at + old.len())).collect()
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

impl Match {
    pub(super) fn range(&self) -> &Range<usize> {
        let (Self::Exact(range) | Self::Loose(range)) = self;
        range
    }

    pub(super) fn splices(&self, text: &str, old: &str, new: &str) -> Result<Vec<Splice>> {
        match self {
            Self::Exact(range) => Ok(vec![Splice { range: range.clone(), text: new.to_owned() }]),
            Self::Loose(range) => loose::splices(text, range, old, new),
        }
    }
}

/// Makes splices that were worked out on `plain`, the LF form of `text`, in `text` itself.
pub(super) fn restore(text: &Rope, plain: &str, splices: &[Splice]) -> Rope {
    let (Some(first), Some(last)) = (splices.first(), splices.last()) else { return text.clone() };
    if !text.chunks().any(|chunk| chunk.contains('\r')) {
        return apply(text, splices);
    }
    let start = plain[..first.range.start].rfind('\n').map_or(0, |at| at + 1);
    let end = plain[last.range.end..].find('\n').map_or(plain.len(), |at| last.range.end + at + 1);
    let mut new = String::new();
    let mut at = start;
    for splice in splices {
        new.extend([&plain[at..splice.range.start], &splice.text]);
        at = splice.range.end;
    }
    new.push_str(&plain[at..end]);

    let line = line_number(plain, start) - 1;
    let range = text.line_to_byte(line)..text.line_to_byte(line + lines(&plain[start..end]).count());
    let above = String::from(text.line(line.saturating_sub(1)));
    let new = conform(&Cow::from(text.byte_slice(range.clone())), &new, line_end(&above));
    apply(text, [&Splice { range, text: new }])
}

pub(super) fn line_number(plain: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &plain.as_bytes()[..offset]).count() + 1
}

/// Such as `2 matches, at lines 3, 9`.
pub(super) fn places(plain: &str, matches: &[Match]) -> String {
    let numbers: Vec<_> =
        matches.iter().take(20).map(|found| line_number(plain, found.range().start).to_string()).collect();
    let more = if matches.len() > numbers.len() { ", …" } else { "" };
    format!("{} matches, at lines {}{more}", matches.len(), numbers.join(", "))
}

/// Shows the part of the text that is most like `old`.
pub(super) fn nearest(plain: &str, old: &str) -> String {
    let file: Vec<_> = plain.lines().collect();
    let quoted: HashMap<_, _> = old.lines().map(str::trim).zip(0..).filter(|(line, _)| !line.is_empty()).collect();
    // Each line of the file that is also in the quote votes, by its length, for where the quote would start.
    let mut votes = vec![0; file.len()];
    for (index, line) in file.iter().enumerate() {
        if let Some(&offset) = quoted.get(line.trim()) {
            votes[index.saturating_sub(offset)] += line.trim().len();
        }
    }
    if let Some((longest, &offset)) = quoted.iter().max_by_key(|(line, offset)| (line.len(), **offset))
        && votes.iter().all(|&votes| votes < 8)
    {
        let longest = clip(longest, 200);
        for (index, line) in file.iter().enumerate() {
            let likeness = (strsim::sorensen_dice(&clip(line.trim(), 200), &longest) * 100.0) as usize;
            let start = &mut votes[index.saturating_sub(offset)];
            *start = likeness.max(*start);
        }
    }
    match (0..file.len()).rev().max_by_key(|&start| votes[start]).filter(|&start| votes[start] > 0) {
        Some(start) => format!("The nearest text is {}", excerpt(&file[start..], start + 1, old.lines().count())),
        None => "Nothing in the file is like it; read the file again.".to_owned(),
    }
}

/// Up to `count` of `lines`, the first of which has the number `first`.
pub(super) fn excerpt(lines: &[&str], first: usize, count: usize) -> String {
    let shown: Vec<_> = lines.iter().take(count.min(40)).map(|line| clip(line, 400)).collect();
    format!("at line {first}:\n{}", shown.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, old: &str, new: &str, expected: Result<&str, &str>) {
        match (replace(&text.into(), old, new, Occurrences::OnlyOne), expected) {
            (Ok(found), Ok(expected)) => assert_eq!(found.to_string(), expected),
            (Err(found), Err(expected)) => assert!(found.to_string().contains(expected), "{found}"),
            (found, _) => panic!("{found:?}"),
        }
    }

    #[test]
    fn never_guesses_between_places() {
        check("return 0;\nx\nreturn 0;\n", "return 0;", "return 1;", Err("2 matches, at lines 1, 3"));
        check("a\na\na\n", "a\na\n", "b\n", Err("2 matches, at lines 1, 2"));
        check("\ta b\n  a  b\n", "    a b", "    c", Err("2 matches"));
        check("x\r\ny\r\nx\ny\n", "x\ny", "z", Err("2 matches"));
    }

    #[test]
    fn shows_the_nearest_text() {
        check("one\nlet total = sum(a);\nthree\n", "let totl = sum(a)", "", Err("at line 2:\nlet total = sum(a);"));
        check("a\nfn main() {\n  go();\n}\n", "fn main() {\n  stop();\n}", "", Err("at line 2:\nfn main() {\n  go();"));
    }

    #[test]
    fn keeps_line_ends() {
        check("one\r\ntwo\r\n", "one\ntwo", "one\nmid\ntwo", Ok("one\r\nmid\r\ntwo\r\n"));
        check("a\r\nb\nc\r\nd", "b\nc\nd", "b\nC\nd\ne", Ok("a\r\nb\nC\r\nd\r\ne"));
        check("a\r\nb", "b", "b\nc", Ok("a\r\nb\r\nc"));
        check("a\nb\n", "a\r\nb", "a\r\nc", Ok("a\nc\n"));
        check("a\r\nb\r\n", "\nb", "", Ok("a\r\n"));
        check("k=1\nj=2", "k=1", "k=3", Ok("k=3\nj=2"));
        check("a\r\nb\n", "a\r\n", "a\n", Ok("a\nb\n"));
    }

    #[test]
    fn keeps_the_indentation_of_the_file() {
        check("all:\n\tcc a\n", "    cc a", "    cc b\n    strip b", Ok("all:\n\tcc b\n\tstrip b\n"));
        check("\tif a {\n\t\tb\n\t}\n", "  if a {\n    b\n", "  if a {\n    if c {\n      b\n    }\n", {
            Ok("\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n")
        });
        check(
            "    if a:\n        b\n",
            "if a:\n    b",
            "if a:\n    if c:\n        b",
            Ok("    if a:\n        if c:\n            b\n"),
        );
        check("    a\n", "  a", "  a\n  b", Ok("    a\n    b\n"));
        check("  f(a,\n    b)\n", "f(a, \n    b)", "g(a,\n    c)", Ok("  g(a,\n    c)\n"));
    }

    #[test]
    fn refuses_an_indentation_that_could_mean_two_things() {
        check("    a\n", "  a", "  a\n    b", Err("at line 1:\n    a"));
        check("\tf(a,\n\t    b);\n\tg();\n", "    g();", "    g(c,\n        d);", Err("indentation"));
        check("a\n  b\nc\n", "a\nb\nc", "a\nx\nc", Err("indentation"));
    }

    #[test]
    fn keeps_the_whitespace_that_the_quote_got_wrong() {
        check("a  = 1 \n\n\nb = 2\n", "a = 1\nb = 2", "a = 1\nb = 3", Ok("a  = 1 \n\n\nb = 3\n"));
        check("x(a,  b); y\n", "a, b", "c", Ok("x(c); y\n"));
        check("\u{feff}a  b\nc", "a b\nc\n", "z\nc\nd\n", Ok("\u{feff}z\nc\nd"));
        check("max = 1\n", "  x = 1", "  x = 2", Err("not found"));
        check("a\n\tb\n\nc\n", "  b\n\n", "", Ok("a\nc\n"));
    }

    #[test]
    fn replaces_all_with_the_very_characters_given() {
        let replaced = replace(&"P P\r\nP".into(), "P", r"$& $1 $$ ${x} \1", Occurrences::All).unwrap();
        assert_eq!(replaced, "$& $1 $$ ${x} \\1 $& $1 $$ ${x} \\1\r\n$& $1 $$ ${x} \\1");
        assert_eq!(replace(&"  f\n    f\n".into(), "  f", "  g", Occurrences::All).unwrap(), "  g\n    g\n");
        assert_eq!(replace(&"aaaaa".into(), "aa", "b", Occurrences::All).unwrap(), "bba");
    }
}
