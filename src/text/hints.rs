//! What a model is told when its quote does not lead to one place. All text here has LF line ends.

use std::collections::HashMap;

use super::clip;
use super::quote::Match;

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
