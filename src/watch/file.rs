//! One file at one moment.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, FileType, Mode, OFlags, Stat};

use super::copies::Copy;
use super::git::Blob;

/// Kernels stamp files from a clock that moves every 10 ms at worst.
const TICK: Duration = Duration::from_millis(25);
/// The same for file systems that keep only seconds. FAT keeps every other one.
const COARSE_TICK: Duration = Duration::from_millis(2025);

/// What the file system says of a file. A write changes it, unless it falls in the same tick as the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub mode: u32,
    /// Whether it has other names, through which it can change with no sign in its folder.
    pub is_shared: bool,
    /// In nanoseconds, as is `changed`.
    pub modified: i64,
    /// When anything about it last changed. No program can set this.
    pub changed: i64,
}

/// Where the bytes of one version of a file can be had.
pub(super) enum Content {
    Copied(Copy),
    InGit(Blob),
    NotKept(Gap),
}

/// Why a change cannot be undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    TooBig,
    NoRoom,
    TooMany,
    TooLate,
    Unreadable,
    Link,
    Mode,
    Lost,
    Arrived,
    MayReplace,
}

impl Stamp {
    // The widths of these fields differ between systems.
    #[allow(clippy::unnecessary_cast)]
    pub fn of(stat: &Stat) -> Self {
        Self {
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            mode: stat.st_mode as u32,
            is_shared: stat.st_nlink > 1,
            modified: nanoseconds(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed: nanoseconds(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        }
    }

    /// That of an entry in an open folder. A link is not followed.
    pub fn at(folder: &OwnedFd, name: &OsStr) -> rustix::io::Result<Self> {
        Ok(Self::of(&rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?))
    }

    pub fn permissions(&self) -> u32 {
        self.mode & 0o7777
    }

    pub fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.mode as _)
    }

    /// Whether any write after `moment` is sure to give another stamp.
    pub fn is_settled(&self, moment: SystemTime) -> bool {
        is_surely_before(UNIX_EPOCH + Duration::from_nanos(self.changed.max(0) as u64), moment)
    }

    /// The bytes of the file, provided that `path` still names it: a command may have put a link or a pipe there.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
        let now = Self::of(&rustix::fs::fstat(&file)?);
        if now.inode != self.inode || now.kind() != FileType::RegularFile {
            return Err(io::ErrorKind::NotFound.into());
        }
        let mut bytes = Vec::with_capacity(self.size as usize);
        file.take(self.size).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Fails if a link has taken the folder's place.
pub(super) fn open_folder(path: &Path) -> rustix::io::Result<(OwnedFd, Stamp)> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let open = rustix::fs::open(path, flags, Mode::empty())?;
    let stamp = Stamp::of(&rustix::fs::fstat(&open)?);
    Ok((open, stamp))
}

/// Whether a time from the file system's clock is before one from the system's.
pub(super) fn is_surely_before(stamped: SystemTime, moment: SystemTime) -> bool {
    let is_coarse = stamped.duration_since(UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
    moment.duration_since(stamped).is_ok_and(|age| age > if is_coarse { COARSE_TICK } else { TICK })
}

pub(super) fn nanoseconds(seconds: i64, nanoseconds: i64) -> i64 {
    seconds.saturating_mul(1_000_000_000).saturating_add(nanoseconds)
}
