//! Commands that go on in the background.

use pilcrow::client::model::Hold;
use pilcrow::protocol::method::{JobKill, JobList, JobOutput};
use pilcrow::protocol::{JobParams, TurnCause};

use super::*;

fn about(t: &mut Server, id: &str) -> JobParams {
    JobParams { session_id: t.session(), job_id: id.into() }
}

fn causes(t: &Server) -> Vec<TurnCause> {
    let started = t.events.iter().filter_map(|event| match event.kind {
        EventKind::TurnStarted { cause, .. } => Some(cause),
        _ => None,
    });
    started.collect()
}

#[test]
fn a_slow_command_becomes_a_job_whose_end_wakes_the_agent() {
    let replies = [run(&format!("{AWAIT_GO}; echo result-$((6*7)); exit 2")), say("Waiting."), say("It failed.")];
    let mut t = unconfined().setting("background_after_ms", 50).replies(replies).start();
    assert_has(&t.turn("Go").done().outcomes()[0].output, "background job bg-1");
    t.write("go", "");
    let job = job_end(&mut t, "bg-1");
    assert_eq!((job.state, job.exit_code, job.moved), (JobState::Exited, Some(2), true));
    assert_eq!(causes(&t), [TurnCause::User, TurnCause::Job]);
    assert_eq!(t.finish().done().text(), "It failed.");
    let note = t.last_request().texts("user").pop().unwrap();
    assert!(note.contains("bg-1 (exit code 2") && note.contains("result-42"), "{note}");
}

#[test]
fn jobs_that_end_together_arrive_as_one_message() {
    let lines = [1, 2].map(|number| format!("{AWAIT_GO}; echo result-$((40+{number}))"));
    let hold = Hold::default();
    let replies = [in_background(&lines[0]), in_background(&lines[1]), say("Waiting").hold(&hold), say("Both ended.")];
    let mut t = unconfined().replies(replies).start();
    t.send("Go");
    t.wait_for_text("Waiting");
    t.write("go", "");
    job_end(&mut t, "bg-1");
    job_end(&mut t, "bg-2");
    hold.release();
    t.wait_for_text("Both ended.");
    let notes = t.last_request().texts("user").concat();
    let notes: Vec<_> = notes.split("</context>").filter(|note| note.contains("result-")).collect();
    assert!(matches!(notes[..], [note] if note.contains("result-41") && note.contains("result-42")), "{notes:?}");
}

#[test]
fn a_job_that_ends_after_a_cancel_waits_for_the_user() {
    let replies = [in_background(&format!("{AWAIT_GO}; echo result-$((6*7))")), say("Waiting").stall(), say("Done.")];
    let mut t = unconfined().replies(replies).start();
    t.send("Go");
    t.wait_for_text("Waiting");
    t.cancel();
    t.finish();
    t.write("go", "");
    job_end(&mut t, "bg-1");
    t.turn("And now?").done();
    assert_eq!(causes(&t), [TurnCause::User, TurnCause::User]);
    assert_has(t.last_request().text(), "result-42");
}

#[test]
fn the_model_follows_and_kills_a_job() {
    let mut t = unconfined().start();
    let pulse = Pulse::new(&t);
    t.model.push([in_background(&format!("{}; printf up-$((6*7)); sleep 600", Pulse::HOLD)), say("Done.")]);
    t.turn("Go").done();
    let job = about(&mut t, "bg-1");
    eventually("the job has printed", || t.request::<JobOutput>(job.clone()).output == "up-42");
    let status = t.tool("job_status", json!({"id": "bg-1"})).output;
    assert!(status.starts_with("bg-1 (running") && status.ends_with("up-42"), "{status}");
    assert_has(t.tool("job_kill", json!({"id": "bg-1"})).output, "bg-1 (killed");
    pulse.await_end();
    assert_eq!(job_end(&mut t, "bg-1").state, JobState::Killed);
    assert_has(t.tool("job_kill", json!({"id": "bg-9"})).output, "no job bg-9");
    assert!(!causes(&t).contains(&TurnCause::Job));
}

#[test]
fn the_list_has_totals_and_ten_jobs_with_running_ones_first() {
    let mut t = unconfined().start();
    t.model.push((1..=12).map(|number| in_background(&format!("sleep {}", 600 + number))).chain([say("Done.")]));
    t.turn("Go").done();
    for number in 2..=12 {
        let job = about(&mut t, &format!("bg-{number}"));
        t.request::<JobKill>(job);
        job_end(&mut t, &format!("bg-{number}"));
    }
    let status = t.tool("job_status", json!({})).output;
    assert!(status.starts_with("Jobs: 12 in all, 1 running, 11 ended.\nbg-1 (running"), "{status}");
    let listed: Vec<_> = status.lines().filter_map(|line| line.strip_prefix("bg-")?.split(' ').next()).collect();
    assert_eq!(listed, ["1", "12", "11", "10", "9", "8", "7", "6", "5", "4"]);
    let session = t.this_session();
    assert_eq!(t.request::<JobList>(session).jobs.len(), 12);
    assert!(!causes(&t).contains(&TurnCause::Job));
}

#[test]
fn a_job_keeps_its_time_out() {
    let mut t = unconfined().setting("background_after_ms", 0).start();
    t.model.otherwise(|_| say("Done."));
    t.model.push([call("run_command", json!({"command": "sleep 600", "timeout": 0.5}))]);
    t.send("Go");
    assert_eq!(job_end(&mut t, "bg-1").state, JobState::TimedOut);
}

#[test]
fn a_headless_run_waits_for_a_moved_job_and_stops_the_others() {
    let setup = Setup::new().config("background_after_ms = 50\n");
    let pulse = Pulse::new(&setup);
    let slow = run(&format!("{AWAIT_GO}; echo result-$((6*7))"));
    setup.model.push([in_background("sleep 600 9>pulse"), slow]);
    let go = setup.path("go");
    setup.model.push_with(move |_| {
        std::fs::write(&go, "").unwrap();
        say("Waiting.")
    });
    setup.model.otherwise(|_| say("Finished."));
    let output = setup.pilcrow(&["run", "--yes", "Go"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_has(setup.last_request().text(), "result-42");
    pulse.await_end();
}
