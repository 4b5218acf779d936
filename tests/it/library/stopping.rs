//! Deadlines, cancels and the busy error. The clock is tokio's paused one, so nothing waits.

use std::future::pending;
use std::time::Duration;

use pilcrow::Agent;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::*;
use crate::harness::assert_has;

const SECOND: Duration = Duration::from_secs(1);

/// An agent whose tool `hang` never returns, and a token that fires when a call of it is dropped.
fn hanging(effect: Effect) -> (Agent, CancellationToken) {
    let dropped = CancellationToken::new();
    let token = dropped.clone();
    let hang = tool("hang", "", effect, move |Nothing {}, _| {
        let guard = token.clone().drop_guard();
        async move {
            let _guard = guard;
            pending::<anyhow::Result<String>>().await
        }
    });
    (Agent::builder(obedient()).tools([hang, add()]).build().unwrap(), dropped)
}

#[tokio::test(start_paused = true)]
async fn collecting_drops_a_running_tool_after_120_seconds() {
    let (agent, dropped) = hanging(Effect::Changes);
    assert_eq!(agent.send("hang").await, Err(Error::Deadline(120 * SECOND)));
    assert!(dropped.is_cancelled());
    assert_has(agent.resume().await.unwrap().text, "may have run in part");
}

#[tokio::test(start_paused = true)]
async fn a_stream_has_no_deadline_unless_it_is_given_one() {
    let (agent, _) = hanging(Effect::Reads);
    let endless = rest(agent.send("hang").stream().unwrap());
    assert!(tokio::time::timeout(100_000 * SECOND, endless).await.is_err());
    let events = rest(agent.send("hang").deadline(SECOND).stream().unwrap()).await;
    assert_eq!(events.last(), Some(&Err(Error::Deadline(SECOND))));
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_ignores_the_cancel_is_dropped_after_a_grace() {
    let (agent, dropped) = hanging(Effect::ChangesAndReports);
    let start = Instant::now();
    assert_eq!(agent.send("hang").deadline(SECOND).await, Err(Error::Deadline(SECOND)));
    assert_eq!((start.elapsed().as_secs(), dropped.is_cancelled()), (6, true));
    assert_has(agent.resume().await.unwrap().text, "was not run again");
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_watches_the_cancel_says_how_far_it_got() {
    let copy = tool("copy", "", Effect::ChangesAndReports, async |Nothing {}, call| {
        call.cancel.cancelled().await;
        Ok("Copied 3 of 9.")
    });
    let agent = Agent::builder(obedient()).tool(copy).build().unwrap();
    assert_eq!(agent.send("copy").deadline(SECOND).await, Err(Error::Deadline(SECOND)));
    assert_eq!(agent.resume().await.unwrap().text, "Copied 3 of 9.");
}

#[tokio::test(start_paused = true)]
async fn a_second_turn_is_refused_until_the_first_is_cancelled() {
    let (agent, _) = hanging(Effect::Reads);
    let mut first = agent.send("hang").stream().unwrap();
    until_a_tool_runs(&mut first).await;
    let before = agent.messages();
    assert_eq!(agent.clone().send("add").await, Err(Error::Busy));
    assert_eq!(agent.messages(), before);

    agent.cancel();
    assert_eq!(agent.send(r#"add {"a": 1, "b": 2}"#).await.unwrap().text, "3");
    let events = rest(first).await;
    assert!(matches!(events[..], [Ok(Event::ToolEnded { ok: false, .. }), Err(Error::Cancelled)]), "{events:?}");
}

#[tokio::test(start_paused = true)]
async fn dropping_a_turn_cancels_it_and_keeps_its_prompt() {
    let (agent, dropped) = hanging(Effect::Reads);
    drop(agent.send("hang").stream().unwrap());
    let mut resumed = agent.resume().stream().unwrap();
    until_a_tool_runs(&mut resumed).await;
    drop(resumed);
    tokio::time::timeout(SECOND, dropped.cancelled()).await.unwrap();
}
