//! The examples, as real processes against a scripted model.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::harness::*;

/// Plain `cargo test` has built the examples already. With a filter or a target, it leaves them missing or stale.
static EXAMPLES: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--examples"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    // Build scripts watch the variables that cargo gives a test, and would all run again.
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            cargo.env_remove(name);
        }
    }
    output(&mut cargo, 0);
    Path::new(env!("CARGO_BIN_EXE_pilcrow")).with_file_name("examples")
});

fn example(place: &Place, name: &str) -> Command {
    place.command(EXAMPLES.join(name))
}

/// What it printed, once it has ended with this status.
#[track_caller]
fn output(command: &mut Command, status: i32) -> (String, String) {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{out}{err}");
    (out, err)
}

#[test]
fn code_review_prints_the_findings_and_fails_on_a_bug() {
    let finding = |severity| json!({"path": "a.rs", "line": 2, "severity": severity, "comment": "Off by\x1bone."});
    let t = Setup::new().file("a.diff", "+++ b/a.rs\r\n+for i in 0..=len {\r\n");
    for (severity, shown, status) in [("bug", "Bug", 1), ("suggestion", "Suggestion", 0)] {
        t.model.push([call("report", finding(severity)), say("Reviewed.")]);
        let (out, _) = output(example(&t, "code_review").stdin(File::open(t.path("a.diff")).unwrap()), status);
        assert_eq!(out, format!("a.rs:2: {shown}: Off by one.\nReviewed.\n"));
        assert_has(t.last_request().text(), "+for i in 0..=len {");
    }
    assert_has(output(&mut example(&t, "code_review"), 1).1, "there is no diff");
}

#[test]
fn the_notebook_keeps_its_notes_and_finishes_a_turn_that_was_killed() {
    let t = Setup::new();
    t.model.push([call("note", json!({"action": "write", "key": "port", "value": "5433"})), say("Sav").stall()]);
    let mut first = example(&t, "notebook").args(["book", "The port is 5433"]).stdout(Stdio::null()).spawn().unwrap();
    t.model_request(2);
    first.kill().unwrap();
    first.wait().unwrap();

    t.model.push([say("Saved."), call("note", json!({"action": "read", "key": "port"})), say("It is 5433.")]);
    let (out, _) = output(example(&t, "notebook").args(["book", "Which port?"]), 0);
    assert_eq!(out, "Saved.\nIt is 5433.\n");
    assert_eq!(t.last_request().texts("user"), ["The port is 5433", "Which port?"]);
    assert_eq!(t.tool_results(), ["Saved port (4 bytes).", "5433"]);
}

#[test]
fn url_summary_reads_the_page_and_stays_on_its_site() {
    let (t, other) = (Setup::new(), Setup::new());
    let [old, new] = ["old", "new"].map(|page| format!("{}/{page}", t.model.origin()));
    t.model.route("/old", Reply::http(301, "text/html").header("location", "/new"));
    t.model.route("/new", Reply::http(200, "text/html").raw("<script>x()</script><h1>Caf&eacute;</h1>"));
    t.model.push([&old, &new, &other.model.origin()].map(|url| call("fetch", json!({"url": url}))));
    t.model.push([say("A café.")]);
    assert_eq!(output(example(&t, "url_summary").arg(&old), 0).0, "A café.\n");
    let denied = format!("A hook denied this call: only the site of {old} may be read");
    assert_eq!(t.tool_results(), [format!("The page has moved to {new}"), "# Café".into(), denied]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_thousand_agents_run_at_once_in_under_200_mb() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).unwrap();
    let t = Setup::new();
    t.model.otherwise(|request| match request.tool_results().pop() {
        Some(code) => say(&format!("It is {code}.")),
        None => {
            let number: u64 = request.texts("user")[0].trim_matches(|it: char| !it.is_ascii_digit()).parse().unwrap();
            call("code", json!({"number": number}))
        }
    });
    let (out, _) = output(&mut example(&t, "scale"), 0);
    println!("{out}");
    assert_has(out, "1000 agents answered");
    assert_has(output(example(&t, "scale").args(["2", "1"]), 1).1, "over the limit of 1 MB");
}
