//! Quote matching and patches. The input is `FILE|OLD|NEW` for a replacement, or `FILE|CHUNKS` for a patch.

#![no_main]

use libfuzzer_sys::fuzz_target;
use pilcrow::text::patch::{self, Section};
use pilcrow::text::{Occurrences, replace, with_lf};
use pilcrow_fuzz::sorted;
use ropey::Rope;

fuzz_target!(|input: &str| {
    match Vec::from_iter(input.splitn(3, '|'))[..] {
        [file, old, new] => check_replacement(file, old, new),
        [file, chunks] => check_patch(file, chunks),
        _ => {}
    }
});

fn check_replacement(file: &str, old: &str, new: &str) {
    let edit = |new, occurrences| replace(&Rope::from(file), old, new, occurrences).map(String::from);
    let (once, everywhere) = (edit(new, Occurrences::OnlyOne), edit(new, Occurrences::All));

    let (plain, quote) = (with_lf(file), with_lf(old));
    let is_unique = plain.find(&*quote).is_some_and(|at| plain.rfind(&*quote) == Some(at));
    // A quote that starts within an indentation is indented anew.
    if is_unique && !quote.is_empty() && !quote.starts_with([' ', '\t']) {
        let edited = once.as_ref().expect("an exact and unique quote was refused");
        assert_eq!(with_lf(edited), plain.replacen(&*quote, &with_lf(new), 1), "an exact quote was not replaced");
    }

    let Ok(edited) = once else { return };
    assert_eq!(everywhere.unwrap(), edited, "with one match, replacing all is different");
    if !old.contains('\r') {
        check_line_ends(file, &edited);
        assert_eq!(edit(old, Occurrences::OnlyOne).unwrap(), file, "replacing a quote by itself changed the file");
    }
    let [before, after, old, new] = [file, &edited, old, new].map(ink);
    let is_the_place = |at| {
        let (head, tail) = before.split_at_checked(at)?;
        Some(after == format!("{head}{new}{}", tail.strip_prefix(&old)?))
    };
    assert!((0..=before.len()).any(|at| is_the_place(at) == Some(true)), "more than the quote changed: {edited:?}");
}

fn check_patch(file: &str, chunks: &str) {
    let sections = patch::parse(&format!("*** Begin Patch\n*** Update File: a\n{chunks}\n*** End Patch\n"));
    let Ok([Section::Update { chunks: parsed, .. }, ..]) = sections.as_deref() else { return };
    let Ok(patched) = patch::apply(&Rope::from(file), parsed).map(String::from) else { return };
    check_line_ends(file, &patched);

    let chunks = with_lf(chunks);
    let ends_section =
        |line: &&str| line.starts_with("*** End Patch") || line.starts_with("***") && line.contains("File:");
    let section = || chunks.lines().take_while(|line| !ends_section(line) || line.starts_with("*** Move to:"));
    let signed = |sign| String::from_iter(section().filter_map(|line| line.strip_prefix(sign)));
    let (gained, kept) = (file.to_owned() + &signed('+'), patched.clone() + &signed('-'));
    assert!(sorted(&ink(&gained)) == sorted(&ink(&kept)), "more than the signed lines changed: {patched:?}");
}

fn check_line_ends(before: &str, after: &str) {
    let is_crlf = |text: &str| !text.replace("\r\n", "").contains(['\r', '\n']);
    if !before.contains('\r') {
        assert!(!after.contains('\r'), "a file with LF got a CR: {after:?}");
    } else if is_crlf(before) {
        assert!(is_crlf(after), "a file with CRLF got another line end: {after:?}");
    }
}

/// The text without what a quote may get wrong.
fn ink(text: &str) -> String {
    text.replace(|character: char| character.is_whitespace() || character == '\u{feff}', "")
}
