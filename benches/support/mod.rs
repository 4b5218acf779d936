//! What the benchmarks that drive the real server share.

#![allow(dead_code, unused_imports, reason = "each benchmark uses its own part")]

use std::time::{Duration, Instant};

use crate::harness::Server;

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let done = work();
    (start.elapsed(), done)
}

pub fn median(runs: usize, measure: impl FnMut(usize) -> Duration) -> Duration {
    let mut times: Vec<_> = (0..runs).map(measure).collect();
    times.sort();
    times[runs / 2]
}

/// Prints a row of a Markdown table.
pub fn row(what: &str, times: impl IntoIterator<Item = Duration>) {
    let cell = |time: Duration| match time.as_secs_f64() * 1000.0 {
        millis if millis < 0.2 => format!(" {:.0} µs |", millis * 1000.0),
        millis => format!(" {millis:.1} ms |"),
    };
    println!("| {what} |{}", times.into_iter().map(cell).collect::<String>());
}

/// The processor time of the server's living threads. Linux only.
pub fn cpu(server: &mut Server) -> Duration {
    cpu_of(server.pid())
}

pub fn cpu_of(pid: u32) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let times = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
    Duration::from_nanos(times.map(|line| line.split(' ').next().unwrap().parse::<u64>().unwrap()).sum())
}

/// A number from the server's `/proc/PID/status`, such as `VmRSS` in KiB. Linux only.
pub fn status(server: &mut Server, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1)?.parse().ok()).unwrap()
}

/// Source code with no two lines alike, but for the blank ones and the braces.
pub fn source(lines: usize) -> String {
    let line = |number: usize| match number % 10 {
        0 => format!("fn item_{number}(input: &Input) -> u64 {{\n"),
        8 => "}\n".to_owned(),
        9 => "\n".to_owned(),
        _ => format!("    let value_{number} = compute(input, {number}); // é\n"),
    };
    (0..lines).map(line).collect()
}
