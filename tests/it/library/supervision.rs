//! Stores, crashes and restarts.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use pilcrow::{Agent, Builder, Store};

use super::*;
use crate::harness::{PATIENCE, assert_has};

const CAUSE: &str = "internal error (a panic): out of cheese";

/// An agent whose model panics on its first `crashes` sights of a result, and whose tool `count` counts its calls.
fn crashing(crashes: u32) -> Builder {
    let (seen, calls) = (AtomicU32::new(0), AtomicU32::new(0));
    let model = Model::from_fn(move |call| {
        if matches!(**call.messages.last().unwrap(), Message::Result(_)) && seen.fetch_add(1, SeqCst) < crashes {
            call.stream_text("Half a");
            panic!("out of cheese");
        }
        async move { Ok(obey(&call.messages)) }
    });
    Agent::builder(model).tool(tool("count", "", Effect::Changes, move |Nothing {}, _| {
        let calls = calls.fetch_add(1, SeqCst) + 1;
        async move { Ok(format!("call {calls}")) }
    }))
}

fn store() -> (Store, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Store::open(folder.path().join("new/chats.db")).unwrap(), folder)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_crashed_agent_goes_on_from_its_store_without_repeating_a_call() {
    let (store, _folder) = store();
    for builder in [crashing(3), crashing(3).store(&store, "a")] {
        let events = rest(builder.build().unwrap().send("count").stream().unwrap()).await;
        let restarts = events
            .windows(2)
            .filter(|pair| matches!(pair, [Ok(Event::Retry(_)), Ok(Event::Restarted(cause))] if cause == CAUSE));
        assert_eq!(restarts.count(), 3, "{events:?}");
        assert!(matches!(events.last(), Some(Ok(Event::Done(answer))) if answer.text == "call 1"), "{events:?}");
    }
}

#[tokio::test]
async fn restarts_end_at_their_limit_and_nothing_is_lost() {
    let agent = crashing(2).max_restarts(1).build().unwrap();
    assert_eq!(agent.send("count").await, Err(Error::Crashed { restarts: 1, cause: CAUSE.into() }));
    assert_eq!(agent.resume().await.unwrap().text, "call 1");
}

#[tokio::test]
async fn neither_an_error_nor_a_tools_panic_is_a_crash() {
    let failing = Model::from_fn(async |_| Err::<Reply, _>(anyhow::anyhow!("upstream").context(CAUSE)));
    let failed = Agent::builder(failing).build().unwrap().send("Hello").await;
    assert_eq!(failed, Err(Error::Failed(format!("{CAUSE}: upstream"))));

    let broken = tool("broken", "", Effect::Reads, async |Nothing {}, _| -> anyhow::Result<String> { panic!("oops") });
    let agent = Agent::builder(obedient()).tool(broken).max_restarts(0).build().unwrap();
    assert_has(agent.send("broken").await.unwrap().text, "oops");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_stored_conversation_has_one_writer_and_takes_a_new_system_prompt() {
    let (store, _folder) = store();
    let model = Model::from_fn(async |call| Ok(format!("{} {}", call.prefix.system, call.messages.len())));
    let builder = Agent::builder(model).store(&store, "café");
    let first = builder.clone().system("Old").build().unwrap();
    assert_eq!(first.send("Hello").await.unwrap().text, "Old 1");
    assert_eq!(builder.clone().build().err(), Some(Error::InUse("café".into())));
    assert_eq!(store.delete("café"), Err(Error::InUse("café".into())));
    drop(first);

    assert_eq!(builder.clone().system("New").build().unwrap().send("Hello").await.unwrap().text, "New 3");
    assert_eq!(store.names().unwrap(), ["café"]);
    assert_eq!((store.delete("café"), store.delete("café")), (Ok(true), Ok(false)));
    assert_eq!(builder.build().unwrap().messages(), []);
}

#[test]
fn an_agent_outlives_the_runtime_of_a_turn() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let hang = tool("hang", "", Effect::Changes, |Nothing {}, _| std::future::pending::<anyhow::Result<String>>());
    let agent = Agent::builder(obedient()).tool(hang).build().unwrap();
    let orphan = runtime().block_on(async {
        let mut events = agent.send("hang").stream().unwrap();
        until_a_tool_runs(&mut events).await;
        events
    });
    runtime().block_on(async {
        assert_eq!(tokio::time::timeout(PATIENCE, rest(orphan)).await.unwrap(), [Err(Error::Cancelled)]);
        assert_has(agent.resume().await.unwrap().text, "was not run again");
    });
}
