//! What each API is sent for a stored conversation.

use pilcrow::conversation::{Message, Part};

use super::rig::*;
use super::wires::{self, Step};
use crate::harness::*;

fn sent(provider: &str, messages: impl IntoIterator<Item = Message>) -> Vec<Value> {
    let mut rig = Rig::new(setup(provider, "m").setting("prompt_cache", "off"));
    rig.push(messages);
    rig.send([wires::ok(provider)]).ok();
    rig.sent_messages()
}

fn roles(messages: &[Value]) -> String {
    let roles = messages.iter().map(|message| message["role"].as_str().or(message["type"].as_str()).unwrap());
    roles.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_api_gets_the_conversation_in_its_own_form() {
    for provider in WIRES {
        let mut rig = Rig::new(setup(provider, "m"));
        rig.push([
            Message::User(picture("What is this?")),
            assistant([Part::Text("Looking.".into()), called("a", "read_file", "{}"), called("b", "read_file", "{}")]),
            result("a", picture("A chart")),
            result("b", "Plain"),
            Message::Developer("Be brief.".into()),
            Message::note("The mode is ask."),
        ]);
        rig.send([wires::ok(provider)]).ok();
        let lines: Vec<_> = rig
            .sent()
            .as_object()
            .unwrap()
            .iter()
            .flat_map(|(key, value)| match key.as_str() {
                "messages" | "input" => {
                    value.as_array().unwrap().iter().map(|message| format!("- {message}")).collect()
                }
                _ => vec![format!("{key}: {value}")],
            })
            .collect();
        insta::assert_snapshot!(provider, format!("{}\n{}", rig.setup.last_request().path, lines.join("\n")));
    }
}

#[test]
fn broken_arguments_invented_names_and_foreign_ids_go_back_in_a_form_that_is_accepted() {
    let round =
        || [assistant([called("functions.f:0", "no such tool!", "{path: 'a',,}")]), result("functions.f:0", "")];
    let conversation = || [user("Go")].into_iter().chain(round()).chain(round());

    let messages = sent("anthropic", conversation());
    let block = |index: usize| &messages[index]["content"][0];
    assert_eq!((&block(1)["input"], &block(1)["name"]), (&json!({}), &json!("no_such_tool_")));
    assert_eq!((&block(1)["id"], &block(3)["id"]), (&block(2)["tool_use_id"], &block(4)["tool_use_id"]));
    assert_ne!(block(1)["id"], block(3)["id"]);
    assert_lacks(block(1)["id"].as_str().unwrap(), ":");

    let call = &sent("openai-chat", conversation())[1]["tool_calls"][0];
    assert_eq!((&call["id"], &call["function"]["arguments"]), (&json!("functions.f:0"), &json!("{}")));
    assert_eq!(sent("openai", conversation())[1]["arguments"], "{}");
    assert_eq!(sent("ollama", conversation())[1]["tool_calls"][0]["function"]["arguments"], json!({}));
}

#[test]
fn replies_that_were_cancelled_before_they_said_anything_are_left_out() {
    for provider in WIRES {
        let unsaid = [assistant([]), assistant([Part::Thinking("Hm".into()), Part::Text(" \n".into())])];
        let messages = sent(provider, [user("One")].into_iter().chain(unsaid).chain([user("")]));
        assert_eq!(roles(&messages), "user user");
        assert_has(messages[1].to_string(), "(empty)");
    }
    let unsigned = assistant([Part::Thinking("Hm".into()), Part::Text("Half".into())]);
    let messages = sent("anthropic", [user("One"), unsigned, user("Two")]);
    assert_eq!(messages[1]["content"], json!([{"type": "text", "text": "Half"}]));
}

#[test]
fn a_conversation_that_ends_with_a_reply_is_asked_to_go_on_and_keeps_that_request() {
    let mut rig = Rig::new(Setup::new());
    rig.ask("Write", [say("Half").finish("length")]).ok();
    rig.send([say("and half")]).ok();
    let first = rig.sent_messages();
    assert_eq!(roles(&first), "user assistant user");
    rig.ask("More", [say("ok")]).ok();
    assert_eq!(rig.sent_messages()[..3], first);
}

#[test]
fn a_request_without_tools_gives_earlier_calls_as_text_and_takes_no_new_ones() {
    for provider in WIRES {
        let mut rig = Rig::new(setup(provider, "m"));
        let heard = rig.ask("Go", [wires::reply(provider, &[Step::Think("Hm"), Step::Call("read_file", json!({}))])]);
        rig.answer(&heard, "hello");
        rig.prefix.tools.clear();
        let heard = rig.ask("Sum up", [wires::reply(provider, &[Step::Say("It did <tool_call>{}</tool_call>")])]).ok();
        assert_eq!((rig.sent().get("tools"), heard.calls()), (None, json!([])));
        assert_eq!(roles(&rig.sent_messages()), "user assistant user user");
        assert_lacks(rig.sent().to_string(), wires::SIGNATURE);
    }
}

#[test]
fn a_union_at_the_root_of_a_schema_is_flattened_for_the_vendors_that_refuse_it() {
    for (provider, field) in [("anthropic", "input_schema"), ("openai", "parameters")] {
        let mut rig = Rig::new(setup(provider, "m"));
        rig.prefix.tools[0].parameters = json!({"anyOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]});
        rig.ask("Go", [wires::ok(provider)]).ok();
        assert_eq!(rig.sent()["tools"][0][field], json!({"type": "object", "properties": {"a": {}, "b": {}}}));
    }
}

#[test]
fn without_a_developer_role_its_turn_fails_and_later_turns_leave_it_out() {
    let mut rig = Rig::new(setup("anthropic", "claude-haiku-4-5"));
    rig.push([Message::Developer("Speak French.".into()), Message::note("The mode is ask.")]);
    assert_has(rig.send([]).failure(), "no role for developer messages");
    assert!(rig.setup.model.requests().is_empty());

    assert_has(rig.ask("Hi", [wires::ok("anthropic")]).ok().notices, "developer messages are left out");
    assert_lacks(rig.sent().to_string(), "French");
    assert_eq!(rig.ask("Again", [wires::ok("anthropic")]).ok().notices, "");
}

#[test]
fn a_server_that_refuses_the_developer_role_does_not_leave_the_session_stuck() {
    let mut rig = Rig::new(Setup::new());
    rig.push([user("Hi"), Message::Developer("Speak French.".into())]);
    let heard = rig.send([Reply::error(500, "System message must be at the beginning.")]);
    assert_has(heard.failure(), "no role for developer messages");
    rig.ask("Again", [say("ok")]).ok();
    assert_eq!(roles(&rig.sent_messages()), "user user");
}

#[test]
fn a_template_that_needs_roles_to_alternate_gets_neighbours_joined() {
    let mut rig = Rig::new(Setup::new());
    rig.push([user("One \"1\""), user("Two")]);
    rig.ask("Three", [Reply::error(500, "Conversation roles must alternate user/assistant"), say("ok")]).ok();
    assert_eq!(rig.sent_messages(), [json!({"role": "user", "content": "One \"1\"\n\nTwo\n\nThree"})]);
}

#[test]
fn a_model_that_takes_no_images_gets_a_note_in_their_place() {
    let blind = Rig::new(Setup::new().config("[models.scripted]\nimages = false"));
    let refusing = Rig::new(Setup::new().replies([Reply::error(500, "image input is not supported")]));
    for mut rig in [blind, refusing] {
        rig.push([Message::User(picture("See"))]);
        assert_has(rig.send([say("ok")]).ok().notices, "takes no images");
        assert_has(rig.sent_messages()[0]["content"].as_str().unwrap(), "image is left out");
    }
}

#[test]
fn a_profile_can_add_fields_to_the_body() {
    let extra = "[providers.ollama.extra_body]\nkeep_alive = '1h'\noptions = { temperature = 0 }";
    let mut rig = Rig::new(setup("ollama", "m").config(extra));
    rig.ask("Hi", [wires::ok("ollama")]).ok();
    assert_eq!(rig.sent()["keep_alive"], "1h");
    assert_eq!(rig.sent()["options"], json!({"num_ctx": 32_768, "temperature": 0}));
}
