//! Shares out many small pieces of blocking work, such as a `stat` each, among the cores.

use std::sync::LazyLock;
use std::{panic, thread};

/// Fewer items than this are not worth a thread.
pub const SHARE: usize = 64;

static THREADS: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(8));

/// The results are in the order of the items.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let run = |share: &[T]| Vec::from_iter(share.iter().map(&work));
    if items.len() <= SHARE {
        return run(items);
    }
    let mut shares = items.chunks(items.len().div_ceil(*THREADS).max(SHARE));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let others = Vec::from_iter(shares.map(|share| scope.spawn(move || run(share))));
        let mut results = run(own);
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| panic::resume_unwind(panic)));
        }
        results
    })
}
