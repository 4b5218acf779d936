//! Replacing the text that a model quoted.
//!
//! Matching is done with every line end read as LF, and the result gets the file's own line ends back. Between two
//! places there is no guessing.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Result, bail, ensure};
use ropey::Rope;

use super::diff::conform;
use super::hints::{line_number, nearest, places};
use super::quote::{Edges, Haystack, MAX_MATCHES, Match};
use super::{MAX_FILE_BYTES, Splice, apply, line_end, lines, with_lf};

/// How many matches to replace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occurrences {
    OnlyOne,
    All,
}

/// `text` with `old` replaced by `new`. The error tells a model how to quote better.
pub fn replace(text: &Rope, old: &str, new: &str, occurrences: Occurrences) -> Result<Rope> {
    ensure!(!old.is_empty(), "old_text is empty. Quote the text to replace, or use write_file.");
    let raw = Cow::from(text);
    // Carriage returns in a quote that matches are meant, so they may be what the edit changes.
    if old.contains('\r') && new.contains('\n') && with_lf(old) == with_lf(new) && raw.matches(old).count() == 1 {
        let converted = raw.replacen(old, new, 1);
        // A quote that holds only half of a CRLF would add a line or drop one.
        if with_lf(&converted) == with_lf(&raw) {
            return Ok(converted.into());
        }
    }
    let (plain, old, new) = (with_lf(&raw), with_lf(old), with_lf(new));
    let haystack = Haystack::new(&plain);
    let mut matches = haystack.find(&old, Edges::Anywhere);
    ensure!(!matches.is_empty(), "old_text was not found. {}", nearest(&plain, &old));
    ensure!(matches.len() <= MAX_MATCHES, "old_text has over {MAX_MATCHES} matches.");
    if matches.len() > 1 && occurrences == Occurrences::OnlyOne {
        bail!("old_text has {}. Quote more of the lines around it, or set replace_all.", places(&plain, &matches));
    }
    matches.dedup_by(|next, kept| next.range().start < kept.range().end);
    let size = (matches.len() * new.len()) as u64;
    ensure!(size <= MAX_FILE_BYTES, "The new text would be over the limit of {} MiB.", MAX_FILE_BYTES >> 20);
    let shares_a_line = |pair: &[Match]| match pair {
        [Match::Loose(a), Match::Loose(b)] => !plain[a.end..b.start].contains('\n'),
        _ => false,
    };
    const SHARED: &str = "The matches share a line. Edit one at a time.";
    ensure!(!matches.windows(2).any(shares_a_line), SHARED);
    let mut splices = Vec::new();
    for found in &matches {
        splices.extend(haystack.splices(found, &old, &new)?);
    }
    ensure!(splices.is_sorted_by(|a, b| a.range.end <= b.range.start), SHARED);
    Ok(restore(text, &plain, &splices))
}

/// What `text` becomes when a model writes it anew as `new`: its line ends and byte order mark stay.
pub fn rewrite(text: &Rope, new: &str) -> Rope {
    let old = Cow::from(text);
    let mark = if old.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let new = format!("{mark}{}", new.trim_start_matches('\u{feff}'));
    if old.contains(['\n', '\r']) { conform(&old, &new, "\n").into() } else { new.into() }
}

/// Makes splices that were worked out on `plain`, the LF form of `text`, in `text` itself.
pub(super) fn restore(text: &Rope, plain: &str, splices: &[Splice]) -> Rope {
    if !text.chunks().any(|chunk| chunk.contains('\r')) {
        return apply(text, splices);
    }
    let (mut counted, mut line) = (0, 0);
    let restore_group = |group: &[Splice]| {
        let (first, last) = (group[0].range.start, group[group.len() - 1].range.end);
        let start = plain[..first].rfind('\n').map_or(0, |at| at + 1);
        let end = plain[last..].find('\n').map_or(plain.len(), |at| last + at + 1);
        let mut new = String::new();
        let mut at = start;
        for splice in group {
            new.extend([&plain[at..splice.range.start], &splice.text]);
            at = splice.range.end;
        }
        new.push_str(&plain[at..end]);
        line += line_number(&plain[counted..], start - counted) - 1;
        counted = start;
        replace_lines(text, line..line + lines(&plain[start..end]).count(), &new)
    };
    let no_line_between = |a: &Splice, b: &Splice| plain[a.range.end..b.range.start].matches('\n').nth(1).is_none();
    apply(text, &Vec::from_iter(splices.chunk_by(no_line_between).map(restore_group)))
}

/// The splice that puts `new`, whose line ends are LF, in the place of some lines of `text`.
fn replace_lines(text: &Rope, lines: Range<usize>, new: &str) -> Splice {
    let range = text.line_to_byte(lines.start)..text.line_to_byte(lines.end);
    let above = String::from(text.line(lines.start.saturating_sub(1)));
    let mut new = conform(&Cow::from(text.byte_slice(range.clone())), new, line_end(&above));
    // A lone CR and an LF that come to meet would read as one line end.
    let follows_cr = range.start > 0 && text.byte(range.start - 1) == b'\r';
    if follows_cr && new.starts_with('\n') {
        new.insert(0, '\r');
    }
    if text.get_byte(range.end) == Some(b'\n') && (new.ends_with('\r') || (new.is_empty() && follows_cr)) {
        new.push('\r');
    }
    Splice { range, text: new }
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
    fn a_cr_and_an_lf_are_never_joined_or_split() {
        check("a\r\nb", "a\r", "a\n", Ok("a\r\nb"));
        check("a\rb\n", "b", "", Ok("a\r\r\n"));
        check("a\rb\nc\n\n", "b\nc\n", "", Ok("a\r\r\n"));
        check("a\rb\n", "a\nb", "A\n", Ok("A\r\r\n"));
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
        check("b c\n\nd\n", "b\n\n\u{feff}", "x", Err("not found"));
        check("a b\nc\n", "\u{feff}\nb", "x", Err("not found"));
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

    #[test]
    fn each_match_takes_the_line_ends_of_its_own_place() {
        let replaced = replace(&"P\r\na\nP\nb\r\nc\rP\rP\r\nd\r\nP".into(), "P", "x\ny", Occurrences::All).unwrap();
        assert_eq!(replaced, "x\r\ny\r\na\nx\ny\nb\r\nc\rx\ry\r\nx\r\ny\r\nd\r\nx\r\ny");
    }

    #[test]
    fn refuses_to_build_a_text_that_could_not_be_held() {
        let refusal = |count, new: &str| replace(&"a".repeat(count).into(), "a", new, Occurrences::All).unwrap_err();
        assert!(refusal(100_000, &"b".repeat(100_000)).to_string().contains("64 MiB"));
        assert!(refusal(MAX_MATCHES + 1, "b").to_string().contains("matches"));
    }
}
