//! Whatever is done to the files, the tracker reports exactly the difference between two full copies.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::*;

#[test]
fn reported_changes_turn_the_files_before_into_the_files_after() {
    both_ways(&[], |t| {
        let mut random = fastrand::Rng::with_seed(7);
        let mut reported = 0;
        for round in 0..400 {
            (0..random.usize(..2)).for_each(|_| meddle(&t, &mut random));
            let mut files = contents(&t.root);
            let mark = t.start();
            (0..random.usize(..6)).for_each(|_| meddle(&t, &mut random));
            let changes = t.changes(mark);
            assert_eq!(changes.note, None, "round {round}");
            for change in changes.files {
                reported += 1;
                assert_eq!(files.remove(&change.path), change.before.encode(), "{:?}, round {round}", change.path);
                files.extend(change.after.encode().map(|bytes| (change.path, bytes)));
            }
            assert_eq!(files, contents(&t.root), "round {round}");
        }
        assert!(reported > 200, "only {reported} changes were made");
    });
}

/// Many of these fail, such as a move of what is not there, and that is part of the test.
fn meddle(place: &Place, random: &mut fastrand::Rng) {
    let mut pick =
        || place.path(PathBuf::from_iter((0..random.usize(1..4)).map(|_| ["a", "b", "c"][random.usize(..3)])));
    let (path, other) = (pick(), pick());
    _ = match random.u8(..10) {
        0 => fs::remove_dir_all(path),
        1 | 2 => fs::remove_file(path),
        3..=5 => fs::rename(path, other),
        _ => fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, [random.u8(b'0'..b'4')])),
    };
}

fn contents(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| contents(&entry.unwrap().path())).collect(),
        Err(_) => [(path.to_owned(), fs::read(path).unwrap())].into(),
    }
}
