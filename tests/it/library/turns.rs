//! Prompts, tools, hooks, events and limits.

use pilcrow::{Agent, Hook, Part, ProviderError, Ruling, Usage};
use serde_json::Value;

use super::*;
use crate::harness::assert_has;

#[tokio::test]
async fn a_tools_schema_comes_from_its_struct_and_bad_arguments_go_back_to_the_model() {
    let properties = json!({"a": {"description": "The first term.", "type": "integer"}, "b": {"type": "integer"}});
    assert_eq!(add().spec().parameters["properties"], properties);
    let agent = Agent::builder(obedient()).tool(add()).build().unwrap();
    assert_eq!(agent.send(r#"add {"a": 2, "b": 3}"#).await.unwrap().text, "5");
    assert_has(agent.send(r#"add {"a": "two"}"#).await.unwrap().text, "Invalid arguments for add: a: invalid type");
}

#[tokio::test]
async fn a_stream_shows_each_step_under_the_id_that_the_handler_sees() {
    let own_id = tool("id", "", Effect::Reads, async |Nothing {}, call| {
        (call.progress)("working");
        Ok(call.id.to_string())
    });
    let agent = Agent::builder(obedient()).tool(own_id).build().unwrap();
    let events: Vec<_> = rest(agent.send("id").stream().unwrap()).await.into_iter().map(Result::unwrap).collect();
    let [_, Event::ToolStarted { id, .. }, .., Event::Done(answer)] = &events[..] else { panic!("{events:?}") };
    let expected = [
        Event::Usage(Usage::default()),
        Event::ToolStarted { id: id.clone(), name: "id".into(), arguments: json!({}) },
        Event::ToolOutput { id: id.clone(), text: "working".into() },
        Event::ToolEnded { id: id.clone(), ok: true, output: id.to_string() },
        Event::Text(id.to_string()),
        Event::Usage(Usage::default()),
    ];
    assert_eq!(events[..events.len() - 1], expected);
    assert_eq!(answer.text, id.as_str());
}

#[tokio::test]
async fn a_function_streams_its_text_before_it_returns() {
    let seen = Arc::new(tokio::sync::Notify::new());
    let wait = seen.clone();
    let model = Model::from_fn(move |call| {
        let wait = wait.clone();
        async move {
            call.stream_text("One, ");
            wait.notified().await;
            call.stream_text("two.");
            Ok("One, two.")
        }
    });
    let mut events = Agent::builder(model).build().unwrap().send("Count").stream().unwrap();
    assert_eq!(events.next().await, Some(Ok(Event::Text("One, ".into()))));
    seen.notify_one();
    assert_eq!(events.next().await, Some(Ok(Event::Text("two.".into()))));
}

#[tokio::test]
async fn a_functions_calls_get_ids_of_their_own() {
    let model = Model::from_fn(async |call| {
        let with_id =
            |(id, a): (&str, i64)| ToolCall { id: id.into(), ..ToolCall::new("add", json!({"a": a, "b": 0})) };
        let calls = [("", 1), ("x", 2), ("x", 3)].map(with_id).map(Part::Call);
        Ok(if call.messages.len() == 1 { Reply::new(calls) } else { "Done.".into() })
    });
    let agent = Agent::builder(model).tool(add()).build().unwrap();
    agent.send("Go").await.unwrap();
    let Message::Assistant(reply) = &*agent.messages()[1].clone() else { panic!("no reply") };
    let ids: std::collections::HashSet<_> = reply.calls().map(|call| call.id.as_str()).collect();
    assert!(ids.len() == 3 && ids.contains("x") && !ids.contains(""), "{ids:?}");
}

#[tokio::test]
async fn a_hook_denies_and_rewrites_calls() {
    struct Positive;

    #[async_trait::async_trait]
    impl Hook for Positive {
        async fn before_tool(&self, _: &str, arguments: &Value) -> anyhow::Result<Ruling> {
            Ok(match arguments["a"].as_i64() {
                Some(a) => Ruling::Rewrite(json!({"a": a.abs(), "b": 0})),
                None => Ruling::Deny("no first term".into()),
            })
        }
    }

    let agent = Agent::builder(obedient()).tool(add()).hook(Positive).build().unwrap();
    assert_eq!(agent.send(r#"add {"a": -4}"#).await.unwrap().text, "4");
    assert_eq!(agent.send("add").await.unwrap().text, "A hook denied this call: no first term");
}

#[tokio::test]
async fn a_limit_ends_the_turn_and_resume_goes_on() {
    let model = Model::from_fn(async |call| {
        Ok(Reply { usage: Usage { output: 10, cost_usd: Some(1.0), ..Usage::default() }, ..obey(&call.messages) })
    });
    let builder = Agent::builder(model).tool(add());
    for (builder, limit) in [
        (builder.clone().max_steps(1), "max_steps"),
        (builder.clone().token_budget(10), "token_budget"),
        (builder.cost_budget(0.5), "cost_budget"),
    ] {
        let agent = builder.build().unwrap();
        let stopped = agent.send(r#"add {"a": 1, "b": 1}"#).await;
        assert!(matches!(&stopped, Err(Error::Limit(why)) if why.contains(limit)), "{stopped:?}");
        assert!(agent.is_unfinished());
        let answer = agent.resume().await.unwrap();
        assert_eq!((&*answer.text, answer.usage.output, agent.is_unfinished()), ("2", 10, false));
    }
}

#[tokio::test]
async fn a_function_that_reports_an_overflow_gets_a_summarised_conversation() {
    let model = Model::from_fn(async |call| match call.messages.len() {
        5 => Err(ProviderError::Overflow("too long".into()).into()),
        _ if call.prefix.system.starts_with("Summarise") => Ok("The gist.".to_owned()),
        _ => Ok("words ".repeat(100)),
    });
    let agent = Agent::builder(model).build().unwrap();
    agent.send("One").await.unwrap();
    agent.send("Two").await.unwrap();
    let events = rest(agent.send("Three").stream().unwrap()).await;
    assert!(events.iter().any(|event| matches!(event, Ok(Event::Compacted(text)) if text.contains("The gist."))));
    assert!(matches!(events.last(), Some(Ok(Event::Done(_)))), "{events:?}");
}

#[tokio::test]
async fn what_cannot_work_is_refused_with_its_cause() {
    let builder = || Agent::builder(obedient());
    let named = |name| tool(name, "", Effect::Reads, async |Nothing {}, _| Ok(""));
    let bare = tool("bare", "", Effect::Reads, async |text: String, _| Ok(text));
    let agent = builder().build().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let store = pilcrow::Store::open(folder.path().join("chats.db")).unwrap();
    for (error, cause) in [
        (builder().tools([add(), add()]).build().err(), "two tools are named \"add\""),
        (builder().tool(named("look up")).build().err(), "\"look up\" must be 1 to 64"),
        (builder().tool(bare).build().err(), "must be a struct"),
        (builder().store(&store, "n".repeat(201)).build().err(), "1 to 200 bytes"),
        (builder().max_steps(0).build().err(), "max_steps"),
        (builder().cost_budget(f64::NAN).build().err(), "cost_budget"),
        (agent.send(" \n").await.err(), "the prompt is empty"),
        (agent.instruct("x".repeat((8 << 20) + 1)).await.err(), "limit of 8 MiB"),
        (agent.resume().await.err(), "nothing to resume"),
    ] {
        assert!(matches!(&error, Some(Error::Invalid(why)) if why.contains(cause)), "{error:?} lacks {cause}");
    }
    assert_eq!(agent.messages(), []);
}
