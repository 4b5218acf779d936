//! Keys and the values in denied files reach neither the model, the client nor the disk.

use pilcrow::permission::rules::Mask;
use pilcrow::protocol::JobParams;
use pilcrow::protocol::method::JobOutput;

use super::output::{spill_file, streamed};
use super::*;

fn with_secret() -> Setup {
    unconfined().file(".env", "PORT=3000\nTOKEN=dummy-41\n")
}

#[track_caller]
fn assert_kept(t: &Server, secret: &str) {
    t.model.requests().iter().for_each(|request| assert_lacks(request.text(), secret));
    assert_lacks(format!("{:?}", t.events), secret);
    assert_eq!(t.sh(&format!("grep -rl {secret} ../home ../tmp || true")), "");
}

#[test]
fn commands_are_given_no_provider_keys() {
    let setup = unconfined().env("PILCROW_API_KEY", "dummy-key-1").env("ANTHROPIC_API_KEY", "dummy-key-2");
    let mut t = setup.env("OPENAI_API_KEY", "dummy-key-3").file("notes.txt", "key: dummy-key-2\n").start();
    assert_lacks(unasked(&mut t, "env").output, "API_KEY");
    assert_eq!(unasked(&mut t, "cat notes.txt").output, format!("key: {}\n", Mask::MARK));
    assert_kept(&t, "dummy-key");
}

#[test]
fn a_search_never_shows_a_denied_file_open_or_closed() {
    let mut t = with_secret().file("app.py", "TOKEN = load()\n").start();
    for _ in ["closed", "open"] {
        for output in [
            t.tool("search", json!({"pattern": "TOKEN"})).output,
            unasked(&mut t, "grep -rn TOKEN .").output,
            unasked(&mut t, "grep -r TOKEN . | sort").output,
        ] {
            assert_has(output, "load()");
        }
        t.open(".env");
    }
    assert_kept(&t, "dummy-41");
}

#[test]
fn a_copy_of_a_secret_is_masked_in_any_tools_result() {
    let mut t = with_secret().file("notes.txt", "port 3000, token dummy-41\n").start();
    assert_has(t.tool("read_file", json!({"path": "notes.txt"})).output, &format!("port 3000, token {}", Mask::MARK));
    assert_kept(&t, "dummy-41");
}

#[test]
fn streams_jobs_and_spill_files_are_masked() {
    let mut t = with_secret().start();
    unasked(&mut t, r"printf dum; sleep 0.05; printf 'my\033[1m-41 dum'");
    assert_eq!(streamed(&t), format!("{} dum", Mask::MARK));

    let output = unasked(&mut t, "seq 50000; cat .env; seq 50000").output;
    assert_has(t.read(spill_file(&output)), &format!("TOKEN={}\n", Mask::MARK));

    t.model.push([in_background("cat .env; sleep 600"), say("Done.")]);
    t.turn("Go").done();
    let job = JobParams { session_id: t.session(), job_id: "bg-1".into() };
    eventually("the job has printed", || t.request::<JobOutput>(job.clone()).output.contains(Mask::MARK));
    assert_kept(&t, "dummy-41");
}

#[test]
fn secrets_that_are_new_ignored_or_moved_are_masked() {
    let mut t = with_secret().setting("deny", ["vault/"]).file(".gitignore", "deep/\n").start();
    unasked(&mut t, "true");
    t.write(".env", "TOKEN=dummy-42\n");
    t.write("deep/er/.env.local", "\u{feff}API_KEY=\"dummy-43\"\r\n");
    t.write("vault/app.json", r#"{"password": "dummy-44"}"#);
    let output = unasked(&mut t, "cat .env deep/er/.env.local vault/*; mv .env moved").output;
    assert_eq!(output.matches(Mask::MARK).count(), 3, "{output}");
    assert_has(unasked(&mut t, "cat moved").output, Mask::MARK);
    t.model.requests().iter().for_each(|request| assert_lacks(request.text(), "dummy-4"));
}

#[test]
fn secrets_among_packages_are_masked() {
    let setup = unconfined().file("node_modules/a/.npmrc", "_authToken=dummy-41\n").file("venv/pyvenv.cfg", "");
    let mut t = setup.file("venv/lib/app/.env", "TOKEN=dummy-42\n").start();
    assert_eq!(unasked(&mut t, "cat node_modules/a/.npmrc venv/lib/app/.env").output.matches(Mask::MARK).count(), 2);
}

#[test]
fn an_edit_that_would_write_the_mask_is_refused() {
    let mut t = with_secret().file("notes.txt", "token dummy-41\nold\n").start();
    t.tool("read_file", json!({"path": "notes.txt"}));
    let result = t.tool("write_file", json!({"path": "notes.txt", "content": format!("token {}\nnew\n", Mask::MARK)}));
    assert!(!result.ok);
    assert_eq!(t.read("notes.txt"), "token dummy-41\nold\n");
    assert!(t.tool("edit_file", json!({"path": "notes.txt", "old_text": "old", "new_text": "new"})).ok);
    assert_eq!(t.read("notes.txt"), "token dummy-41\nnew\n");
}
