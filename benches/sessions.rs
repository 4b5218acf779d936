//! Long sessions, many sessions and many buffers, through the real server.

#[path = "../tests/it/harness/mod.rs"]
mod harness;
mod support;

use std::io::{Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use harness::*;
use parking_lot::Mutex;
use pilcrow::protocol::{EventKind, Mode, NewParams};
use support::*;

fn main() {
    println!("| | small | large |\n|---|---:|---:|");
    let [small, large] = [50, 5000].map(long_session);
    ["resuming (100; 10,000 messages)", "exporting them as JSONL", "forking them"]
        .iter()
        .enumerate()
        .for_each(|(index, what)| row(what, [small[index], large[index]]));
    row("listing (100; 10,000 sessions)", [100, 10_000].map(listing));
    let [small, large] = [20, 2000].map(late_step);
    row("a step, from reply to next request (step 20; 2,000)", [small.0, large.0]);
    row("only sending that request, from a bare socket", [small.1, large.1]);
    row("a turn with a search (5; 500 open buffers, half unsaved)", [5, 500].map(open_buffers));
    row("a two-step turn in each session at once (1; 100 sessions)", [1, 100].map(many_sessions));
    row("CPU in 5 idle seconds after an edit and a command (1; 100 sessions)", [1, 100].map(idle));
}

/// A model that reads ten other lines at each step, `steps` times. It notes when each request came.
fn reader(steps: usize, window: u64) -> (Server, Arc<Mutex<Vec<Instant>>>) {
    let t = Setup::new()
        .setting("max_steps", steps + 1)
        .setting("context_window", window)
        .file("a", source(steps + 20))
        .start();
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let (noted, mut step) = (arrivals.clone(), 0);
    t.model.keep_only_latest();
    t.model.otherwise(move |request| {
        noted.lock().push(Instant::now());
        if window < 1 << 30 && request.tool_names().is_empty() {
            return say("A summary.");
        }
        step += 1;
        let reply = if step > steps {
            say("Done.")
        } else {
            call("read_file", json!({"path": "a", "offset": step, "limit": 10}))
        };
        reply.usage(1, 0, 1)
    });
    (t, arrivals)
}

fn long_session(steps: usize) -> [Duration; 3] {
    let (mut t, _) = reader(steps, 1 << 30);
    t.turn("go").done();
    let resume = median(5, |_| {
        t.restart();
        let params = json!(t.this_session());
        timed(|| t.link.start("pilcrow/session/resume", params).wait::<serde::de::IgnoredAny>(PATIENCE).unwrap()).0
    });
    let export = timed(|| t.ask("pilcrow/session/export", json!({"format": "jsonl"}))).0;
    [resume, export, timed(|| t.ask("pilcrow/session/fork", json!({}))).0]
}

fn listing(count: usize) -> Duration {
    let mut t = Setup::new().start();
    for index in 0..count {
        t.new_session(NewParams { name: Some(format!("session {index}")), ..NewParams::default() });
        t.ask("pilcrow/session/close", json!({}));
    }
    t.restart();
    median(9, |_| {
        let before = cpu(&mut t);
        assert_eq!(t.raw("pilcrow/session/list", json!({})).unwrap()["sessions"].as_array().unwrap().len(), count);
        cpu(&mut t) - before
    })
}

/// The time between two requests near the end, and the time that the last request takes with no agent at all.
fn late_step(steps: usize) -> (Duration, Duration) {
    let (mut t, arrivals) = reader(steps, 1 << 30);
    t.turn("go").done();
    let gaps: Vec<_> = arrivals.lock().windows(2).rev().map(|pair| pair[1] - pair[0]).collect();
    let body = t.last_request().json().to_string();
    let request =
        format!("POST /v1/chat/completions HTTP/1.1\r\nHost: a\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let mut socket = std::net::TcpStream::connect(t.model.origin().trim_start_matches("http://")).unwrap();
    socket.set_nodelay(true).unwrap();
    let bare = median(15, |_| {
        let exchange = || {
            socket.write_all(request.as_bytes()).unwrap();
            let (mut answer, mut piece) = (Vec::new(), [0; 4096]);
            while !answer.ends_with(b"0\r\n\r\n") {
                let count = socket.read(&mut piece).unwrap();
                answer.extend(&piece[..count]);
            }
        };
        timed(exchange).0
    });
    (median(15, |index| gaps[index]), bare)
}

fn open_buffers(count: usize) -> Duration {
    let mut t = Setup::new().start();
    for index in 0..count {
        let name = format!("file_{index}.rs");
        t.write(&name, source(500));
        t.open(&name);
        t.type_after(&name, "", if index % 2 == 0 { "x" } else { "" });
    }
    median(9, |_| timed(|| assert!(t.tool("search", json!({"pattern": "^xfn item_0"})).ok)).0)
}

fn many_sessions(count: usize) -> Duration {
    let mut t = Setup::new().mode(Mode::Auto).file("a", source(100)).start();
    t.model.otherwise(|request| {
        if request.tool_results().is_empty() { call("read_file", json!({"path": "a"})) } else { say("Done.") }
    });
    let sessions: Vec<_> = (0..count).map(|_| t.new_session(NewParams::default()).session_id).collect();
    let all = || {
        sessions.iter().for_each(|id| drop(t.link.start("pilcrow/turn/send", json!({"sessionId": id, "text": "go"}))));
        for _ in 0..count {
            while !matches!(t.next_event().kind, EventKind::TurnEnded { .. }) {}
        }
    };
    timed(all).0
}

fn idle(sessions: usize) -> Duration {
    let mut t = Setup::new().mode(Mode::Auto).start();
    for index in 0..sessions {
        t.new_session(NewParams::default());
        assert!(t.tool("write_file", json!({"path": format!("file_{index}"), "content": "x"})).ok);
        assert!(t.tool("run_command", json!({"command": "true"})).ok);
    }
    // Worker threads end after ten seconds without work.
    std::thread::sleep(Duration::from_secs(11));
    let before = cpu(&mut t);
    std::thread::sleep(Duration::from_secs(5));
    cpu(&mut t) - before
}
