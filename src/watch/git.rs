//! The files whose exact bytes git holds, so that they need no copy.
//!
//! Only `rev-parse`, `ls-files` and `cat-file` are run. They write nothing and apply no filter, and the two ways in
//! which a repository's configuration could make them start a program are shut: the file system monitor, and fetching
//! a missing object. If anything goes wrong, the files are copied.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{BufRead, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use super::file::{Stamp, nanoseconds};

/// The files that no filter converts. A conversion of line ends always changes the size, which is checked apart.
const UNCONVERTED: &str = ":(attr:!filter !ident !working-tree-encoding)";

/// An object in a repository.
pub(super) struct Blob {
    /// A folder in the repository's work tree.
    folder: Arc<Path>,
    id: Box<str>,
}

/// The files under one folder for which git's index names a blob with the same bytes, as they were when it was written.
pub(super) struct Index {
    folder: Arc<Path>,
    /// By path from the folder.
    entries: HashMap<Box<OsStr>, Entry>,
}

struct Entry {
    id: Box<str>,
    changed: i64,
    modified: i64,
    inode: u32,
    size: u64,
}

impl Index {
    /// Each path that is `wanted` costs a look into git's objects.
    pub fn read(folder: &Path, wanted: &dyn Fn(&OsStr) -> bool) -> Option<Self> {
        let index = git(folder, &["rev-parse", "--git-path", "index"], b"")?;
        // Taken first: an index that is replaced meanwhile then only seems older than it is.
        let index = rustix::fs::stat(folder.join(OsStr::from_bytes(index.trim_ascii_end()))).ok()?;
        let written = Stamp::of(&index).modified;
        let listing = git(folder, &["ls-files", "-z", "--stage", "--debug", "--", UNCONVERTED], b"")?;
        let mut entries = parse_index(&listing)?;
        // A file from the tick in which the index was written may have changed again, unseen. One with no time was
        // never checked out.
        entries.retain(|(path, it)| it.modified != 0 && it.changed.max(it.modified) < written && wanted(path));

        let asked: String = entries.iter().flat_map(|(_, entry)| [&entry.id, "\n"]).collect();
        let sizes = git(folder, &["cat-file", "--batch-check=%(objectsize)", "--buffer"], asked.as_bytes())?;
        let sized = entries.into_iter().zip(str::from_utf8(&sizes).ok()?.lines());
        let exact = sized.filter(|((_, entry), size)| size.parse() == Ok(entry.size));
        Some(Self { folder: folder.into(), entries: exact.map(|((path, entry), _)| (path.into(), entry)).collect() })
    }

    /// The blob of a file, if that is still as the index saw it.
    pub fn take(&mut self, path: &Path, stamp: Stamp) -> Option<Blob> {
        let Entry { id, changed, modified, inode, size } =
            self.entries.remove(path.strip_prefix(&self.folder).ok()?.as_os_str())?;
        ((modified, changed, size, inode) == (stamp.modified, stamp.changed, stamp.size, stamp.inode as u32))
            .then(|| Blob { folder: self.folder.clone(), id })
    }
}

/// The bytes of blobs, by id, with one process a repository. Those that git has lost are left out.
pub(super) fn read<'a>(blobs: impl Iterator<Item = &'a Blob>) -> Blobs {
    let mut asked = HashMap::<PathBuf, String>::new();
    for blob in blobs {
        asked.entry(blob.folder.to_path_buf()).or_default().extend([&blob.id, "\n"]);
    }
    let mut read = HashMap::new();
    for (folder, ids) in asked {
        // The command may have removed the folder and left the repository.
        let folder = folder.ancestors().find(|folder| folder.is_dir()).unwrap_or(&folder);
        let answer = git(folder, &["cat-file", "--batch=%(objectname) %(objectsize)", "--buffer"], ids.as_bytes());
        let (mut rest, mut header) = (answer.as_deref().unwrap_or_default(), String::new());
        while rest.read_line(&mut header).is_ok_and(|length| length > 0) {
            if let Some((id, size)) = header.trim_end().split_once(' ')
                && let Some((bytes, after)) = size.parse().ok().and_then(|size| rest.split_at_checked(size))
            {
                read.insert(id.into(), bytes.to_vec());
                rest = after.get(1..).unwrap_or_default();
            }
            header.clear();
        }
    }
    Blobs(read)
}

pub(super) struct Blobs(HashMap<Box<str>, Vec<u8>>);

impl Blobs {
    pub fn get(&self, blob: &Blob) -> Option<Vec<u8>> {
        self.0.get(&blob.id).cloned()
    }
}

/// Each entry is `MODE ID STAGE\tPATH\0` and five indented lines of `name: number` pairs.
fn parse_index(mut listing: &[u8]) -> Option<Vec<(&OsStr, Entry)>> {
    let mut entries = Vec::new();
    while !listing.is_empty() {
        let (head, rest) = listing.split_at(memchr::memchr(b'\t', listing)?);
        let (path, rest) = rest[1..].split_at(memchr::memchr(0, &rest[1..])?);
        let (details, rest) = rest.split_at(memchr::memchr_iter(b'\n', rest).nth(4)? + 1);
        listing = rest;

        let details = str::from_utf8(&details[1..]).ok()?;
        let mut words = details.split_ascii_whitespace();
        let mut field = |name| words.find(|word| *word == name).and_then(|_| words.next());
        let time = |text: &str| {
            let (seconds, fraction) = text.split_once(':')?;
            Some(nanoseconds(seconds.parse().ok()?, fraction.parse().ok()?))
        };
        let entry = Entry {
            id: str::from_utf8(head).ok()?.split(' ').nth(1)?.into(),
            changed: time(field("ctime:")?)?,
            modified: time(field("mtime:")?)?,
            inode: field("ino:")?.parse().ok()?,
            size: field("size:")?.parse().ok()?,
        };
        entries.push((OsStr::from_bytes(path), entry));
    }
    Some(entries)
}

fn git(folder: &Path, arguments: &[&str], input: &[u8]) -> Option<Vec<u8>> {
    // From a file, the input cannot block on the output.
    let stdin = if input.is_empty() {
        Stdio::null()
    } else {
        let mut file = tempfile::tempfile().ok()?;
        file.write_all(input).and_then(|()| file.rewind()).ok()?;
        file.into()
    };
    let inherited = ["PATH", "HOME", "XDG_CONFIG_HOME"].map(|name| Some((name, std::env::var_os(name)?)));
    let output = Command::new("git")
        .env_clear()
        .envs(inherited.into_iter().flatten())
        .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")])
        .args(["--no-pager", "--no-replace-objects", "-c", "core.fsmonitor=", "-C"])
        .arg(folder)
        .args(arguments)
        .stdin(stdin)
        .stderr(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then_some(output.stdout)
}
