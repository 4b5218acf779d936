//! Commands start in a known state, never hang the call, and never outlive the server.

use pilcrow::protocol::method::SessionClose;
use pilcrow::protocol::{Decision, EndReason};

use super::*;

/// Says `ready` once it has a child that ignores TERM, and then waits.
fn stubborn() -> String {
    format!("{}; (trap '' TERM; echo ready; sleep 600) & sleep 600", Pulse::HOLD)
}

#[test]
fn a_command_runs_in_the_workspace_with_the_users_environment() {
    let mut t = Setup::in_folder("my work [é]").env("COLOUR", "teal").start();
    let result = command(&mut t, "pwd; echo $COLOUR >&2; [[ a == a ]] && printf 'bash\\tit is'");
    assert_eq!((result.ok, result.output), (true, format!("{}\nteal\nbash\tit is", t.root.display())));
}

#[test]
fn a_failure_gives_its_output_and_how_it_ended() {
    let mut t = unconfined().start();
    let failed = unasked(&mut t, "echo oops; exit 3");
    assert_eq!((failed.ok, &*failed.output), (false, "oops\n[exit code 3]"));
    assert_eq!(unasked(&mut t, "kill -9 $$").output, "[ended by signal 9]");
    assert_eq!(unasked(&mut t, "true").output, "[exit code 0, no output]");
    assert_has(unasked(&mut t, "--version").output, "exit code 127");
}

#[test]
fn bad_arguments_are_refused_with_the_cause() {
    let mut t = unconfined().start();
    assert_has(unasked(&mut t, " ").output, "empty");
    assert_has(unasked(&mut t, "echo \0").output, "NUL");
    assert_has(unasked(&mut t, &"x".repeat(200_000)).output, "Put it in a file");
    assert_has(t.tool("run_command", json!({"command": "true", "timeout": -1})).output, "above 0");
    assert!(t.tool("run_command", json!({"command": "true", "timeout": 1e300})).ok);
}

#[test]
fn a_command_that_reads_its_input_ends_at_once() {
    let mut t = unconfined().start();
    assert_eq!(unasked(&mut t, "cat").output, "[exit code 0, no output]");
    t.model.otherwise(|_| say("Done."));
    t.model.push([in_background("cat")]);
    t.send("Go");
    assert_eq!(job_end(&mut t, "bg-1").exit_code, Some(0));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs script"]
fn a_command_cannot_prompt_on_the_users_terminal() {
    let setup = Setup::new().replies([run("read -r password </dev/tty"), say("Done.")]);
    let line = format!("true </dev/tty && '{}' run --yes Go", env!("CARGO_BIN_EXE_pilcrow"));
    let output = setup.command("script").args(["-qec", &line, "/dev/null"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_has(&setup.tool_results()[0], "/dev/tty: No such device");
}

#[test]
#[ignore = "needs git"]
fn git_waits_for_no_pager_and_no_editor() {
    let setup = unconfined().env("PAGER", "sleep 600").env("GIT_PAGER", "sleep 600").env("EDITOR", "sleep 600 #");
    setup.commit();
    setup.sh("git config user.name t; git config user.email t@example.com; git config core.pager 'sleep 600'
        for n in $(seq 300); do printf 'commit %s\\ncommitter t <t@example.com> 0 +0000\\ndata <<E\\nnumber %s\\nE\\n' \
        refs/heads/long $n; done | git fast-import --quiet");
    let mut t = setup.start();
    assert_eq!(unasked(&mut t, "git --paginate log --oneline long").output.lines().count(), 300);
    assert_has(unasked(&mut t, "git commit --allow-empty").output, "empty commit message");
}

#[test]
fn a_child_that_keeps_the_pipe_hangs_nothing_and_ends_with_the_server() {
    let mut t = unconfined().start();
    let pulse = Pulse::new(&t);
    let result = unasked(&mut t, "(while true; do echo tick; sleep 1; done) 9>pulse & echo started");
    assert!(result.ok);
    assert_has(&result.output, "started");
    assert_has(&result.output, "left a process running");
    eventually("the loop runs", || pulse.beats());
    t.stop();
    pulse.await_end();
}

#[test]
fn a_time_out_ends_the_whole_tree_even_if_it_ignores_term() {
    let mut t = unconfined().start();
    let pulse = Pulse::new(&t);
    let result = t.tool("run_command", json!({"command": stubborn(), "timeout": 1}));
    assert!(!result.ok);
    assert_has(result.output, "[timed out after 1 s]");
    pulse.await_end();
}

#[test]
fn a_cancel_keeps_the_output_and_lets_the_command_clean_up() {
    let line = format!("{}; trap 'touch cleaned; exit' TERM; echo ready; sleep 600 & wait", Pulse::HOLD);
    let mut t = unconfined().replies([run(&line)]).start();
    let pulse = Pulse::new(&t);
    t.send("Go");
    t.wait_for_text("ready");
    t.cancel();
    let turn = t.finish();
    assert_eq!(turn.reason, EndReason::Cancelled);
    assert_eq!(turn.outcomes()[0].output, "ready\n[Cancelled while it ran.]");
    eventually("the command has cleaned up", || t.exists("cleaned"));
    pulse.await_end();
}

#[test]
#[cfg(target_os = "linux")]
fn a_cancel_reaches_a_child_that_left_the_process_group() {
    let line = format!("{}; (setsid sh -c 'echo ready; sleep 600' &); sleep 600", Pulse::HOLD);
    let mut t = unconfined().replies([run(&line)]).start();
    let pulse = Pulse::new(&t);
    t.send("Go");
    t.wait_for_text("ready");
    t.cancel();
    pulse.await_end();
}

#[test]
fn nothing_outlives_a_server_that_is_killed() {
    let mut t = unconfined().start();
    let pulse = Pulse::new(&t);
    unasked(&mut t, "seq 100000");
    if cfg!(target_os = "linux") {
        unasked(&mut t, &format!("{}; setsid sleep 600 >/dev/null 2>&1 &", Pulse::HOLD));
    }
    t.model.push([run(&format!("env -i PATH=\"$PATH\" sh -c \"{}\"", stubborn()))]);
    t.send("Go");
    t.wait_for_text("ready");
    assert!(pulse.beats());
    t.kill();
    pulse.await_end();
    eventually("the spill files are gone", || t.sh("ls ../tmp").is_empty());
}

#[test]
fn closing_a_session_ends_its_jobs_and_what_its_commands_left() {
    let mut t = unconfined().start();
    let pulse = Pulse::new(&t);
    unasked(&mut t, &format!("{}; sleep 600 >/dev/null 2>&1 &", Pulse::HOLD));
    t.model.push([in_background("sleep 600 9>pulse"), say("Done.")]);
    t.turn("Go").done();
    assert!(pulse.beats());
    let session = t.this_session();
    t.request::<SessionClose>(session);
    pulse.await_end();
}

#[test]
fn plan_mode_runs_only_searches() {
    let mut t = Setup::new().mode(Mode::Plan).setting("allow_commands", ["touch"]).file("a.txt", "needle\n").start();
    assert_has(unasked(&mut t, "touch marker").output, "plan mode");
    assert_has(unasked(&mut t, "grep -r needle . > marker").output, "plan mode");
    let script = t.tool("script_edit", json!({"code": "open('a.txt', 'w')", "paths": ["a.txt"]}));
    assert_has(script.output, "plan mode");
    assert_has(unasked(&mut t, "grep -rn needle .").output, "a.txt:1: needle");
    assert_eq!(t.sh("ls -A; cat a.txt"), "a.txt\nneedle\n");
}

#[test]
fn disabling_run_command_removes_the_job_tools() {
    let mut t = unconfined().setting("disabled_tools", ["run_command", "script_*"]).start();
    assert!(!unasked(&mut t, "touch marker").ok);
    assert!(!t.exists("marker"));
    let names = t.last_request().tool_names();
    assert!(names.contains(&"read_file".to_owned()));
    assert!(!names.iter().any(|name| ["run_", "job_", "script_"].iter().any(|start| name.starts_with(start))));
}

#[test]
fn a_command_sees_the_agents_edits_and_is_told_of_the_users() {
    let mut t = unconfined().service("sync").file("a.txt", "one\n").file("b.txt", "mine\n").start();
    for path in ["a.txt", "b.txt"] {
        t.open(path);
        t.type_after(path, "\n", "typed\n");
    }
    t.model.push([edit("a.txt", "one", "two"), run("cat a.txt b.txt"), say("Done.")]);
    let output = t.turn("Go").done().outcomes().remove(1).output;
    let (printed, note) = output.split_once('[').unwrap();
    assert_eq!(printed, "two\ntyped\nmine\n");
    assert!(note.contains("b.txt") && !note.contains("a.txt"), "{note}");
}

#[test]
fn an_editor_that_cannot_save_has_its_user_asked_to() {
    let mut t = Setup::new().file("a.txt", "one\n").start();
    t.open("a.txt");
    t.model.push([edit("a.txt", "one", "two"), run("cat a.txt"), say("Done.")]);
    t.send("Go");
    let approval = t.approval();
    t.accept(&approval);
    let approval = t.wait_for(|event| match event {
        EventKind::Approval(approval) if approval.command.is_some() => Some(approval.clone()),
        _ => None,
    });
    assert_has(approval.detail.clone().unwrap(), "Save a.txt");
    t.save("a.txt");
    t.answer(&approval, Decision::Accept);
    assert_eq!(t.finish().outcomes()[1].output, "two\n");
}
