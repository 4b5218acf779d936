//! Replays the real changes between two releases of some crates as `edit_file` calls, quoted cleanly and with the
//! whitespace that models get wrong, and compares each result with the later release byte for byte.
//!
//! cargo downloads the crates; nothing of them is kept in this repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use pilcrow::text::{Occurrences, Splice, apply, diff, replace};
use ropey::Rope;

/// Rust with spaces, and C with tabs.
const RELEASES: [(&str, &str, &str); 6] = [
    ("regex-syntax", "0.6.29", "0.7.5"),
    ("itertools", "0.10.5", "0.12.1"),
    ("toml_edit", "0.19.15", "0.22.20"),
    ("nom", "6.1.2", "7.1.3"),
    ("indexmap", "1.9.3", "2.2.6"),
    ("libgit2-sys", "0.14.2+1.5.1", "0.16.2+1.7.2"),
];
const MAX_PER_CRATE: usize = 1000;
const CONTEXT: usize = 3;

/// How a quote and its replacement drift, line by line. `margin` is the indentation that all their lines share.
type Drift = fn(line: &str, margin: &str) -> String;

const DRIFTS: [(&str, Drift); 6] = [
    ("clean", |line, _| line.into()),
    ("CRLF for LF", |line, _| line.replace('\n', "\r\n")),
    ("common indentation dropped", |line, margin| line.strip_prefix(margin).unwrap_or(line).into()),
    ("indented once too often", |line, margin| {
        if line.trim().is_empty() {
            line.into()
        } else {
            format!("{}{line}", if margin.starts_with('\t') { "\t" } else { "    " })
        }
    }),
    ("tabs and spaces swapped", |line, _| {
        if line.starts_with('\t') { reindent(line, "\t", "    ") } else { reindent(line, "    ", "\t") }
    }),
    ("two spaces for a level", |line, _| {
        if line.starts_with('\t') { reindent(line, "\t", "  ") } else { reindent(line, "    ", "  ") }
    }),
];

struct Change {
    file: PathBuf,
    text: Rope,
    old: String,
    new: String,
    expected: Rope,
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Applied,
    Refused,
    /// The result is not the later release, but is a right reading of the very same call: the drift erased whether a
    /// new line had tabs or spaces, or made the quote an exact one of another place.
    Undecidable,
    Wrong,
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let source = |name, version| fetch(folder.path(), name, version);
    let changes: Vec<_> =
        RELEASES.iter().flat_map(|(name, old, new)| changes(&source(name, old), &source(name, new))).collect();
    println!("{} changes.\n\n| quote | edits | applied | refused | undecidable | wrongly applied |", changes.len());
    println!("|---|---:|---:|---:|---:|---:|");
    let mut all_right = true;
    let mut report = |name: &str, outcomes: Vec<Outcome>| {
        let kinds = [Outcome::Applied, Outcome::Refused, Outcome::Undecidable, Outcome::Wrong];
        let counts = kinds.map(|kind| format!(" {} |", outcomes.iter().filter(|outcome| **outcome == kind).count()));
        println!("| {name} | {} |{}", outcomes.len(), counts.concat());
        all_right &= !outcomes.contains(&Outcome::Wrong);
    };
    for (name, drift) in DRIFTS {
        report(name, changes.iter().filter_map(|change| drifted(change, name, drift)).collect());
    }
    let trailing =
        |it: &Change| outcome(it, &it.text, &it.old.replace('\n', "\t\n"), &it.new, &it.expected, str::to_owned);
    report("trailing whitespace in the quote", changes.iter().map(trailing).collect());
    let crlf = |text: &Rope| Rope::from(text.to_string().replace('\n', "\r\n"));
    let in_crlf = |it: &Change| outcome(it, &crlf(&it.text), &it.old, &it.new, &crlf(&it.expected), str::to_owned);
    report("LF for a CRLF file", changes.iter().map(in_crlf).collect());
    assert!(all_right && changes.len() >= 1000);
}

/// The outcome, or `None` if the drift does not show in the quote, which then is a clean request for other text.
fn drifted(change: &Change, name: &str, drift: Drift) -> Option<Outcome> {
    let lines = change.old.lines().chain(change.new.lines()).filter(|line| !line.trim().is_empty());
    let margin = lines
        .map(|line| &line[..line.len() - line.trim_start().len()])
        .reduce(|a, b| &a[..a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()])?;
    let drift = |text: &str| text.split_inclusive('\n').map(|line| drift(line, margin)).collect::<String>();
    let (old, new) = (drift(&change.old), drift(&change.new));
    (name == "clean" || old != change.old).then(|| outcome(change, &change.text, &old, &new, &change.expected, drift))
}

fn outcome(
    change: &Change,
    text: &Rope,
    old: &str,
    new: &str,
    expected: &Rope,
    drift: impl Fn(&str) -> String,
) -> Outcome {
    let Ok(result) = replace(text, old, new, Occurrences::OnlyOne) else { return Outcome::Refused };
    let differences = diff(&result, expected).into_iter().map(|it| (result.byte_slice(it.range).to_string(), it.text));
    match differences.map(|(gave, wanted)| (drift(&gave) == drift(&wanted), gave, wanted)).min() {
        None => Outcome::Applied,
        Some((true, ..)) => Outcome::Undecidable,
        Some(_) if old != change.old && text.to_string().contains(&format!("\n{old}")) => Outcome::Undecidable,
        Some((false, gave, wanted)) => {
            eprintln!("{}: quote {old:?} gave {gave:?} for {wanted:?}", change.file.display());
            Outcome::Wrong
        }
    }
}

fn reindent(line: &str, from: &str, to: &str) -> String {
    let rest = line.trim_start_matches(from);
    to.repeat((line.len() - rest.len()) / from.len()) + rest
}

/// Each run of changed lines, with three lines around it, as if it were the only change to the old file.
fn changes(old: &Path, new: &Path) -> Vec<Change> {
    let mut changes = Vec::new();
    for file in ignore::WalkBuilder::new(old).standard_filters(false).sort_by_file_name(Ord::cmp).build() {
        let file = file.unwrap().into_path();
        let is_source = file.extension().is_some_and(|extension| ["rs", "c", "h"].iter().any(|it| extension == *it));
        let [Ok(text), Ok(later)] = [&file, &new.join(file.strip_prefix(old).unwrap())].map(std::fs::read_to_string)
        else {
            continue;
        };
        if !is_source || text.contains('\r') || later.contains('\r') {
            continue;
        }
        let text = Rope::from(text);
        for splice in diff(&text, &later.into()).into_iter().take(30) {
            let Splice { range, text: added } = &splice;
            let start = text.line_to_byte(text.byte_to_line(range.start).saturating_sub(CONTEXT));
            let end = text.line_to_byte((text.byte_to_line(range.end) + CONTEXT).min(text.len_lines()));
            let new = format!("{}{added}{}", text.byte_slice(start..range.start), text.byte_slice(range.end..end));
            changes.push(Change {
                file: file.clone(),
                old: text.byte_slice(start..end).into(),
                new,
                expected: apply(&text, [&splice]),
                text: text.clone(),
            });
        }
    }
    changes.truncate(MAX_PER_CRATE);
    changes
}

/// The folder with a release's source.
fn fetch(folder: &Path, name: &str, version: &str) -> PathBuf {
    let manifest = folder.join("Cargo.toml");
    let wanted = version.split('+').next().unwrap();
    std::fs::write(&manifest, format!("[package]\nname = \"a\"\n[lib]\npath = \"a.rs\"\n[dependencies]\n{name} = {{ version = \"={wanted}\", default-features = false }}")).unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--format-version=1", "--manifest-path"])
        .arg(&manifest)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == name).unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap().to_owned()
}
