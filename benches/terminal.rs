//! Whole runs of `pilcrow run` and `pilcrow chat`, each with its server, from spawn to exit.

#[path = "../tests/it/harness/mod.rs"]
mod harness;
mod support;

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use harness::*;
use support::*;

const COMMANDS: [(&[&str], &str); 2] = [(&["run", "--mode", "auto", "go"], ""), (&["chat", "--mode", "auto"], "go\n")];

fn main() {
    println!("| | small | large |\n|---|---:|---:|");
    let sessions = [100, 10_000].map(|messages| Setup::new().stored_session(messages));
    for (arguments, input) in COMMANDS {
        let name = arguments[0];
        let reply = |deltas| whole(&Setup::new(), arguments, input, |setup| setup.model.push([in_deltas(deltas, ".")]));
        row(&format!("`{name}`: a reply (200; 20,000 deltas)"), [200, 20_000].map(reply));

        let change = |(lines, old): (usize, &str)| {
            let (setup, text) = (Setup::new(), source(lines));
            let edit = json!({"path": "a.rs", "old_text": old, "new_text": "2); // changed", "replace_all": true});
            let time = whole(&setup, arguments, input, |setup| {
                setup.write("a.rs", &text);
                setup.model.push([call("edit_file", edit.clone()), say("Done.")]);
            });
            assert_has(setup.read("a.rs"), "changed");
            time
        };
        let sizes = [(250, "101); //"), (250_000, "001); //")];
        row(&format!("`{name}`: an edit (1 hunk in 10 kB; 250 in 10 MB)"), sizes.map(change));

        let resume = |setup: &Setup| {
            let arguments = [arguments, &["--last"]].concat();
            let time = whole(setup, &arguments, input, |setup| setup.model.push([say("ok").usage(1, 0, 1)]));
            assert_has(setup.last_request().text(), "Answer 1.");
            time
        };
        row(&format!("`{name}`: a turn in a stored session (100; 10,000 messages)"), sessions.iter().map(resume));
    }
}

fn whole(setup: &Setup, arguments: &[&str], input: &str, prepare: impl Fn(&Setup)) -> Duration {
    let run = || {
        let mut command = setup.pilcrow(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        assert!(child.wait().unwrap().success() && setup.model.unused() == 0);
    };
    median(5, |_| {
        prepare(setup);
        timed(run).0
    })
}
