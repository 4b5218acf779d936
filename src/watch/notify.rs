//! Asks the kernel which folders have changed, so that the others need no look.
//!
//! inotify queues an event before the call that caused it returns, so what is queued when a command has ended is all
//! that it did. The queue is read only then: there is no thread, and no work between commands. macOS has nothing as
//! prompt, so there every folder gets a look.

use std::collections::HashSet;
use std::os::fd::OwnedFd;
use std::path::Path;

/// Stands for one folder in events.
pub(crate) type Watch = i32;

/// What a folder is watched for.
#[derive(Clone, Copy)]
pub(crate) enum Interest {
    /// Entries that come and go.
    Names,
    /// Those, and writes to its files.
    Contents,
}

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Notifier {
    queue: OwnedFd,
    interest: Interest,
    watches: HashSet<Watch>,
    /// It adds no watch once the whole server has this many.
    most: usize,
}

#[cfg(target_os = "linux")]
mod linux {
    use std::mem::MaybeUninit;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::*;

    /// File systems that only this kernel writes to: ext2 to ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS, bcachefs.
    const LOCAL: [u32; 8] =
        [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0x2fc1_2fc1, 0xf2f5_2010, 0xca45_1a4e];

    /// The watches of all sessions.
    static IN_USE: AtomicUsize = AtomicUsize::new(0);

    impl Notifier {
        pub fn new(interest: Interest) -> Option<Self> {
            let allowed = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
            // The user's editor needs watches too, and a watch on names saves the least.
            let most = allowed.trim().parse::<usize>().ok()?
                / match interest {
                    Interest::Names => 6,
                    Interest::Contents => 4,
                };
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { queue, interest, watches: HashSet::new(), most })
        }

        /// Watches a folder, if every change to it would be reported. Call this before reading the folder.
        pub fn watch(&mut self, folder: &Path) -> Option<Watch> {
            if IN_USE.load(Ordering::Relaxed) >= self.most
                || !LOCAL.contains(&(rustix::fs::statfs(folder).ok()?.f_type as u32))
            {
                return None;
            }
            let mut events = WatchFlags::ALL_EVENTS - WatchFlags::ACCESS - WatchFlags::OPEN - WatchFlags::CLOSE_NOWRITE;
            if let Interest::Names = self.interest {
                // A write through a memory map shows only as `CLOSE_WRITE`.
                events -= WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE;
            }
            let flags = events | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW;
            let watch = inotify::add_watch(&self.queue, folder, flags).ok()?;
            IN_USE.fetch_add(self.watches.insert(watch).into(), Ordering::Relaxed);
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
                            IN_USE.fetch_sub(self.watches.remove(&event.wd()).into(), Ordering::Relaxed);
                        }
                    }
                    Err(error) => return (error == Errno::AGAIN && !overflowed).then_some(stirred),
                }
            }
        }
    }

    impl Drop for Notifier {
        fn drop(&mut self) {
            IN_USE.fetch_sub(self.watches.len(), Ordering::Relaxed);
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Notifier {
    pub fn new(_: Interest) -> Option<Self> {
        None
    }

    pub fn watch(&mut self, _: &Path) -> Option<Watch> {
        None
    }

    pub fn stirred(&mut self) -> Option<HashSet<Watch>> {
        None
    }
}
