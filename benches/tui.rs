//! `pilcrow chat --tui` on a terminal of 120 by 40, timed until the text has been written to it. Linux only.
//!
//! Only cells that change are written, so most of what is waited for is a sign that the screen does not hold yet.

#[path = "../tests/it/harness/mod.rs"]
mod harness;
mod support;

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::mpsc;
use std::time::Duration;

use harness::*;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};
use support::*;

const RUNS: usize = 3;
const IDLE: Duration = Duration::from_secs(2);

fn main() {
    println!("| | small | large |\n|---|---:|---:|");
    let sessions = [20, 10_000].map(|messages| Setup::new().stored_session(messages));
    let start = |setup: &Setup, flags| median(5, |_| timed(|| Terminal::start(setup, flags)).0);
    row("spawn to first frame", [start(&Setup::new(), &[])]);
    row("the same, resuming (20; 10,000 messages)", sessions.iter().map(|setup| start(setup, &["--last"])));
    row("a key, until it is shown (the same sessions)", sessions.iter().map(key));
    let reply = |deltas| median(RUNS, |_| answer(in_deltas(deltas, "§")).0);
    row("a reply (200; 20,000 deltas)", [200, 20_000].map(reply));
    row("CPU for 200 deltas in 2 s (after 1 kB of reply; 100 kB)", [1, 100].map(paced));
    let proposals = [(500, 2), (230_000, 500)].map(|size| [(); RUNS].map(|()| proposal(size)));
    let steps = ["prompt to proposal (2 hunks; 500 in 10 MB)", "accepting one hunk", "accepting the rest"];
    for (step, what) in steps.iter().enumerate() {
        row(what, proposals.iter().map(|runs| median(RUNS, |run| runs[run][step])));
    }
    row("CPU in 2 s of idling (20; 10,000 messages)", sessions.iter().map(idle));
}

fn key(setup: &Setup) -> Duration {
    let mut terminal = Terminal::start(setup, &["--last"]);
    median(9, |_| terminal.press("§", "§"))
}

/// The time from a prompt to the `§` in its reply, and the CPU time that the terminal's process takes for it.
fn answer(reply: Reply) -> (Duration, Duration) {
    let setup = Setup::new().replies([reply]);
    let mut terminal = Terminal::start(&setup, &[]);
    let before = terminal.cpu();
    (terminal.press("Go\r", "§"), terminal.cpu() - before)
}

fn paced(kilobytes: usize) -> Duration {
    let paragraph = "Some **words** with `code` in them. ".repeat(5) + "\n\n- an item\n- another\n\n";
    let start = say(&paragraph.repeat(kilobytes * 1000 / paragraph.len()));
    answer((0..200).fold(start, |reply, _| reply.pause(Duration::from_millis(10)).text("word ")).text("§")).1
}

/// The first hunk fills the dialog, so the `¤` of the second is shown only once the first has been decided.
fn proposal((lines, hunks): (usize, usize)) -> [Duration; 3] {
    let text =
        "// before_ §\n".repeat(40) + &source(20) + &source(lines).replacen("fn item_", "fn ¤ before_", hunks - 1);
    let rename = json!({"path": "a.rs", "old_text": "before_", "new_text": "behind_", "replace_all": true});
    let setup = Setup::new().file("a.rs", text).replies([call("edit_file", rename), say("ø")]);
    let mut terminal = Terminal::start(&setup, &[]);
    let times = [("Go\r", "§"), ("\ty", "¤"), ("a", "ø")].map(|(keys, shown)| terminal.press(keys, shown));
    assert_lacks(setup.read("a.rs"), "before_");
    times
}

fn idle(setup: &Setup) -> Duration {
    let terminal = Terminal::start(setup, &["--last"]);
    std::thread::sleep(IDLE / 10);
    let before = terminal.cpu();
    std::thread::sleep(IDLE);
    terminal.cpu() - before
}

struct Terminal {
    child: Child,
    keys: File,
    output: mpsc::Receiver<Vec<u8>>,
}

impl Terminal {
    /// Returns once the first frame has been written.
    fn start(setup: &Setup, flags: &[&str]) -> Self {
        let modes = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keys = File::from(pty::openpt(modes).unwrap());
        pty::unlockpt(&keys).unwrap();
        tcsetwinsize(&keys, Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let side = || pty::ioctl_tiocgptpeer(&keys, modes).unwrap();
        let mut command = setup.pilcrow(&[&["chat", "--tui"], flags].concat());
        command.stdin(side()).stdout(side()).stderr(side());
        let take_terminal = || rustix::process::setsid().and(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin()));
        // SAFETY: the closure only makes two system calls.
        let child = unsafe { command.pre_exec(move || Ok(take_terminal()?)) }.spawn().unwrap();

        let (mut screen, (sender, output)) = (keys.try_clone().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut piece = [0; 1 << 16];
            while let Ok(length @ 1..) = screen.read(&mut piece) {
                let _ = sender.send(piece[..length].to_vec());
            }
        });
        let mut terminal = Self { child, keys, output };
        terminal.press("", "scripted");
        terminal
    }

    /// The time from these keys until `shown` is written.
    fn press(&mut self, keys: &str, shown: &str) -> Duration {
        let wait = || {
            self.keys.write_all(keys.as_bytes()).unwrap();
            let mut written = Vec::new();
            while memchr::memmem::find(&written, shown.as_bytes()).is_none() {
                written.drain(..written.len().saturating_sub(shown.len()));
                written.extend(self.output.recv_timeout(PATIENCE).expect(shown));
            }
        };
        timed(wait).0
    }

    fn cpu(&self) -> Duration {
        cpu_of(self.child.id())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ =
            rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), rustix::process::Signal::TERM);
        let _ = self.child.wait();
    }
}
