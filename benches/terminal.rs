//! Whole runs of `pilcrow run` and `pilcrow chat`, each with its server, from spawn to exit.

#[path = "../tests/it/harness/mod.rs"]
mod harness;
mod support;

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use harness::*;
use support::*;

fn main() {
    println!("| | small | large |\n|---|---:|---:|");
    for (name, arguments, input) in
        [("run", &["run", "--mode", "auto", "go"][..], ""), ("chat", &["chat", "--mode", "auto"], "go\n")]
    {
        let whole = |setup: &Setup, prepare: &dyn Fn()| {
            median(5, |_| {
                prepare();
                timed(|| {
                    let mut command = setup.pilcrow(arguments);
                    let mut child =
                        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
                    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
                    assert!(child.wait().unwrap().success() && setup.model.unused() == 0);
                })
                .0
            })
        };
        let reply = |deltas: usize| -> Duration {
            let setup = Setup::new();
            whole(&setup, &|| setup.model.push([(0..deltas).fold(Reply::default(), |reply, _| reply.text("word "))]))
        };
        row(&format!("`{name}`: a reply (200; 20,000 deltas)"), [200, 20_000].map(reply));
        let change = |(lines, old): (usize, &str)| {
            let (setup, text) = (Setup::new(), source(lines));
            let arguments = json!({"path": "a.rs", "old_text": old, "new_text": "2); // changed", "replace_all": true});
            let time = whole(&setup, &|| {
                setup.write("a.rs", &text);
                setup.model.push([call("edit_file", arguments.clone()), say("Done.")]);
            });
            assert_has(setup.read("a.rs"), "changed");
            time
        };
        row(
            &format!("`{name}`: an edit (1 hunk in 10 kB; 250 in 10 MB)"),
            [(250, "101); //"), (250_000, "001); //")].map(change),
        );
    }
}
