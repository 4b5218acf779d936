//! Asks the kernel which folders have changed, so that the others need no look.
//!
//! inotify queues an event before the call that caused it returns, so what is queued when a command has ended is all
//! that it did. The queue is read only then: there is no thread, and no work between commands. macOS has nothing as
//! prompt, so there every folder gets a look.

use std::collections::HashSet;
use std::os::fd::{BorrowedFd, OwnedFd};

/// Stands for one folder in events.
pub(super) type Watch = i32;

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(super) struct Notifier {
    queue: OwnedFd,
    watches: HashSet<Watch>,
    most: usize,
}

#[cfg(target_os = "linux")]
mod linux {
    use std::mem::MaybeUninit;
    use std::os::fd::AsRawFd;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::*;

    /// File systems that only this kernel writes to: ext2 to ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS, bcachefs.
    const LOCAL: [u32; 8] =
        [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0x2fc1_2fc1, 0xf2f5_2010, 0xca45_1a4e];

    /// A write through a memory map shows only as `CLOSE_WRITE`.
    const EVENTS: WatchFlags =
        WatchFlags::ALL_EVENTS.difference(WatchFlags::ACCESS.union(WatchFlags::OPEN).union(WatchFlags::CLOSE_NOWRITE));

    impl Notifier {
        pub fn new() -> Option<Self> {
            let allowed = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
            // The user's editor needs watches too.
            let most = allowed.trim().parse::<usize>().ok()? / 4;
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { queue, watches: HashSet::new(), most })
        }

        /// Watches an open folder, if every change to it would be reported.
        pub fn watch(&mut self, folder: BorrowedFd) -> Option<Watch> {
            if self.watches.len() >= self.most || !LOCAL.contains(&(rustix::fs::fstatfs(folder).ok()?.f_type as u32)) {
                return None;
            }
            let watch =
                inotify::add_watch(&self.queue, format!("/proc/self/fd/{}", folder.as_raw_fd()), EVENTS).ok()?;
            self.watches.insert(watch);
            Some(watch)
        }

        /// The folders in which something has happened since the last call, or `None` if that could be any.
        pub fn stirred(&mut self) -> Option<HashSet<Watch>> {
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let mut events = inotify::Reader::new(&self.queue, &mut buffer);
            let mut stirred = HashSet::new();
            let mut overflowed = false;
            loop {
                match events.next() {
                    Ok(event) => {
                        overflowed |= event.events().contains(ReadFlags::QUEUE_OVERFLOW);
                        stirred.insert(event.wd());
                        if event.events().contains(ReadFlags::IGNORED) {
                            self.watches.remove(&event.wd());
                        }
                    }
                    Err(error) => return (error == Errno::AGAIN && !overflowed).then_some(stirred),
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Notifier {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn watch(&mut self, _: BorrowedFd) -> Option<Watch> {
        None
    }

    pub fn stirred(&mut self) -> Option<HashSet<Watch>> {
        None
    }
}
