//! Routed commands find what the real programs find, on the source of the `regex` crate.

use std::path::PathBuf;

use pilcrow::tools::finding::route::parse;
use regex::Regex;

use super::{routed, spilled};
use crate::harness::*;

#[test]
#[ignore = "needs rg, GNU grep and GNU find"]
fn routed_commands_find_what_the_real_programs_find() {
    let setup = Setup::new()
        .file(".git/HEAD", "needle\n")
        .file(".gitignore", "*.log\n")
        .file("extra/skipped.log", "needle\n")
        .file("extra/.hidden", "needle\n")
        .file("extra/crlf.txt", "needle\r\n\r\n")
        .file("extra/binary.dat", "\0\nneedle\n")
        .file("extra/two words/résumé.txt", "a needle");
    setup.sh(&format!("cp -R '{}'/. .; ln -s 'two words' extra/link", source_of_regex().display()));
    let mut t = setup.start();

    let commands = Vec::from_iter(include_str!("commands.txt").lines());
    assert!(commands.len() >= 50);
    let mut differing = Vec::new();
    for command in commands {
        let (ours, theirs) = (our_rows(&mut t, command), their_rows(&t, command));
        let only = |these: &[String], those: &[String]| these.iter().find(|row| !those.contains(row)).cloned();
        if ours != theirs || theirs.is_empty() {
            let counts = (ours.len(), theirs.len());
            differing.push(format!(
                "{command}: {counts:?} rows, {:?}, {:?}",
                only(&ours, &theirs),
                only(&theirs, &ours)
            ));
        }
    }
    assert!(differing.is_empty(), "{}", differing.join("\n"));
}

#[test]
#[ignore = "needs GNU grep"]
fn random_patterns_that_are_routed_mean_what_they_mean_to_grep() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut mix = |pieces: &[&str], most| -> String {
        (0..random.usize(1..most)).map(|_| *random.choice(pieces).unwrap()).collect()
    };
    let letters = ["a", "a", "b", "B", "é", "1", " ", "-", "^", "$", "*", "+", "?", "|", "(", ")", "[", "]", "{", "."];
    let operators = r"\ \( \) \| \+ \? \{1,2\} {2} \< \> \b \B \w \W \s [^ [a-b] [[:alpha:]] [:upper:] (a) \(b\)";
    let pieces = Vec::from_iter(operators.split(' ').chain(letters));
    let mut t = Setup::new().file("text", (0..200).map(|_| mix(&letters, 7) + "\n").collect::<String>()).start();
    let mut compared = 0;
    while compared < 40 {
        let flags = mix(&["", "", " -E", " -E", " -i", " -w", " -x", " -o"], 3);
        let command = format!("grep{flags} -e '{}' text", mix(&pieces, 6));
        if parse(&command, &[]).is_some() {
            compared += 1;
            let mut ours = our_rows(&mut t, &command);
            ours.retain(|row| row != "No matches found.");
            let theirs = their_rows(&t, &format!("{command} || test $? = 1"));
            assert_eq!(ours, theirs, "{command}");
        }
    }
}

fn our_rows(t: &mut Server, command: &str) -> Vec<String> {
    // In one long conversation, each request would carry all the results so far.
    t.new_session(Default::default());
    let shown = routed(t, command);
    let all = spilled(&shown).map_or(shown.clone(), |file| t.read(file));
    let mut rows = Vec::from_iter(all.lines().map(str::to_owned));
    rows.sort();
    rows
}

/// What the real program prints, spelled as our rows are.
fn their_rows(t: &Server, command: &str) -> Vec<String> {
    let command = match command.split_once(' ') {
        Some((program, arguments)) if program != "find" => format!("{program} -nH {arguments}"),
        _ => command.to_owned(),
    };
    // GNU grep reports binary files on the error stream, where it also deprecates `egrep`.
    let output = t.sh(&format!("{command} 2>&1"));
    let head = Regex::new(r"^(?:grep: )?(?:\./)?(?:(.*?(?::\d+:|-\d+-))|([^:]*:)(\d+)$)?").unwrap();
    let respell = |row: &str| {
        let parts = head.captures(row).unwrap();
        let rest = &row[parts[0].len()..];
        match (parts.get(1), parts.get(2)) {
            (Some(place), _) => format!("{} {rest}", place.as_str()),
            (_, Some(path)) => format!("{} {}", path.as_str(), &parts[3]),
            _ => rest.trim_end_matches('/').to_owned(),
        }
    };
    let mut rows = Vec::from_iter(output.lines().filter(|row| !row.contains("is obsolescent")).map(respell));
    rows.sort();
    rows
}

/// Cargo has unpacked it, since this crate depends on it.
fn source_of_regex() -> PathBuf {
    let lock = include_str!("../../../Cargo.lock");
    let version = lock.split_once("name = \"regex\"\nversion = \"").unwrap().1.split('"').next().unwrap();
    let home = std::env::var_os("CARGO_HOME").map_or_else(|| std::env::home_dir().unwrap().join(".cargo"), Into::into);
    let registries = home.join("registry/src").read_dir().unwrap();
    let mut sources = registries.map(|registry| registry.unwrap().path().join(format!("regex-{version}")));
    sources.find(|source| source.is_dir()).expect("the source of regex is in cargo's registry")
}
