//! What TLS costs, through the real server, with all of the system's certificate authorities loaded. The times include
//! those of the relay that speaks TLS for the model.

#[path = "../tests/it/harness/mod.rs"]
mod harness;
#[path = "../tests/it/providers/relay.rs"]
mod relay;
mod support;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use harness::*;
use relay::{Relay, Scheme};
use support::*;

const SCHEMES: [Scheme; 3] = [Scheme::Http, Scheme::Https, Scheme::Http2];
const ROUNDS: usize = 100;

fn main() {
    println!("| | HTTP | HTTPS | HTTPS with HTTP/2 |\n|---|---:|---:|---:|");
    row("spawn to first request", SCHEMES.map(first_request));
    let sessions = SCHEMES.map(read_rounds);
    row("a later read round", sessions.iter().map(|it| it.round));
    row("the same, server CPU", sessions.iter().map(|it| it.cpu));
    row("server CPU to relay 20,000 deltas", SCHEMES.map(long_reply));
    let figures = |what: &str, figure: fn(&Session) -> String| {
        println!("| {what} | {} |", sessions.each_ref().map(figure).join(" | "));
    };
    figures("connections for 101 requests", |it| it.connections.to_string());
    figures("memory after them", |it| format!("{:.1} MiB", it.kibibytes as f64 / 1024.0));
}

struct Session {
    round: Duration,
    cpu: Duration,
    connections: usize,
    kibibytes: u64,
}

/// Queues replies, and tells when each was asked for.
fn noting(setup: &Setup, replies: impl IntoIterator<Item = Reply>) -> mpsc::Receiver<Instant> {
    let (sender, arrivals) = mpsc::channel();
    for reply in replies {
        let sender = sender.clone();
        setup.model.push_with(move |_| {
            sender.send(Instant::now()).unwrap();
            reply.clone()
        });
    }
    arrivals
}

fn first_request(scheme: Scheme) -> Duration {
    let (_relay, setup) = Relay::trusted(Setup::new(), scheme);
    median(15, |_| {
        let (arrivals, start) = (noting(&setup, [say("ok")]), Instant::now());
        setup.start().turn("Hi").done();
        arrivals.recv().unwrap() - start
    })
}

fn read_rounds(scheme: Scheme) -> Session {
    let (relay, setup) = Relay::trusted(Setup::new().file("a", source(ROUNDS + 20)), scheme);
    let read = |offset| call("read_file", json!({"path": "a", "offset": offset, "limit": 10}));
    let mut t = setup.replies([say("ok")]).start();
    t.turn("Hi").done();
    let arrivals = noting(&t.setup, (1..ROUNDS).map(read).chain([say("ok")]));
    let before = cpu(&mut t);
    t.turn("Go").done();
    let (cpu, arrivals) = ((cpu(&mut t) - before) / ROUNDS as u32, Vec::from_iter(arrivals.try_iter()));
    let round = median(ROUNDS - 1, |index| arrivals[index + 1] - arrivals[index]);
    Session { round, cpu, connections: relay.connections(), kibibytes: status(&mut t, "VmRSS") }
}

fn long_reply(scheme: Scheme) -> Duration {
    let (_relay, setup) = Relay::trusted(Setup::new(), scheme);
    let mut t = setup.start();
    median(5, |_| {
        t.model.push([in_deltas(20_000, "END")]);
        let before = cpu(&mut t);
        t.turn("Go").done();
        cpu(&mut t) - before
    })
}
