//! Models over HTTP.

use pilcrow::client::model::{Hold, ScriptedModel};
use pilcrow::{Agent, Stop};

use super::*;
use crate::harness::{PATIENCE, assert_has, call, say};

fn scripted(variables: &[(&str, &str)]) -> (ScriptedModel, Agent) {
    // It makes a runtime, which cannot be done inside another.
    let server = std::thread::spawn(ScriptedModel::start).join().unwrap().unwrap();
    let settings = json!({"provider": "openai-chat", "base_url": server.origin() + "/v1", "model": "scripted"});
    let model = Model::new(settings, variables).unwrap();
    (server, Agent::builder(model).system("Be exact.").tool(add()).build().unwrap())
}

#[tokio::test]
async fn a_turn_uses_the_given_key_and_adds_up_its_usage() {
    let (server, agent) = scripted(&[("PILCROW_API_KEY", "a-given-key")]);
    server.push([call("add", json!({"a": 1, "b": 2})).usage(10, 0, 1), say("It is").usage(20, 5, 2).finish("length")]);
    let answer = agent.send("1 + 2?").await.unwrap();
    assert_eq!((&*answer.text, answer.stop, answer.usage.total()), ("It is", Stop::Length, 33));
    let last = server.requests().pop().unwrap();
    assert_eq!(last.headers["authorization"], "Bearer a-given-key");
    assert_eq!(last.texts("system"), ["Be exact."]);
    assert_eq!((last.tool_names(), last.tool_results()), (vec!["add".to_owned()], vec!["3".to_owned()]));
}

#[tokio::test]
async fn each_agent_keeps_a_cache_key_of_its_own() {
    let (server, _) = scripted(&[]);
    server.otherwise(|_| say("ok"));
    let settings = json!({"provider": "openai-chat", "base_url": server.origin() + "/v1", "model": "gpt-5.5"});
    let builder = Agent::builder(Model::new(settings, &[]).unwrap());
    let [first, second] = [builder.clone(), builder].map(|builder| builder.build().unwrap());
    for agent in [&first, &second, &first] {
        agent.send("Hi").await.unwrap();
    }
    let keys: Vec<_> = server.requests().iter().map(|request| request.json()["prompt_cache_key"].take()).collect();
    assert!(keys[0] == keys[2] && keys[0] != keys[1], "{keys:?}");
}

#[tokio::test]
async fn an_instruction_is_a_developer_message() {
    let agent = Agent::builder(obedient()).build().unwrap();
    assert_eq!(agent.instruct("Answer in French.").await.unwrap().text, r#"{"developer":"Answer in French."}"#);
}

#[tokio::test]
async fn a_deadline_closes_the_connection_and_keeps_the_text_so_far() {
    let (server, agent) = scripted(&[]);
    let hold = Hold::default();
    server.push([say("So far").hold(&hold)]);
    let limit = 2 * PATIENCE;
    let mut events = agent.send("Go").deadline(limit).stream().unwrap();
    while !matches!(events.next().await.unwrap().unwrap(), Event::Text(_)) {}
    tokio::time::pause();
    assert_eq!(rest(events).await.pop(), Some(Err(Error::Deadline(limit))));
    assert!(tokio::task::spawn_blocking(move || hold.hung_up(PATIENCE)).await.unwrap());
    assert!(matches!(&*agent.messages()[1], Message::Assistant(reply) if reply.text() == "So far"));
}

#[test]
fn a_setting_that_would_be_ignored_is_an_error() {
    let error = |settings| Model::new(settings, &[]).err().unwrap().to_string();
    assert_has(error(json!({"providers": {"p": {"modle": "m"}}})), "did you mean `model`?");
    assert_has(error(json!({"max_steps": 3})), "`max_steps` is not a setting of the model");
    assert_has(error(json!({"max_retries": "many"})), "max_retries: invalid type");
}

/// Runs the first test in a process whose variables and settings would break it if they were read.
#[test]
fn the_processs_environment_is_not_read() {
    let place = crate::harness::Setup::new().file("../home/config.toml", "not TOML");
    let mut test = place.command(std::env::current_exe().unwrap());
    test.args(["library::models::a_turn_uses_the_given_key"]);
    let output = test.env("PILCROW_API_KEY", "another-key").env("PILCROW_THINKING", "nonsense").output().unwrap();
    assert_has(String::from_utf8_lossy(&output.stdout), "ok. 1 passed");
}
