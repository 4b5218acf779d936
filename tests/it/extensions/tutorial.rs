//! Fills the blocks of `docs/tutorial.md` from the source and from a real turn, and fails if the page differs.
//!
//! The fenced block after `<!-- source FILE START -->` is the item or statement whose first line starts with START.
//! The one after `<!-- recorded NAME -->` is a part of the turn.

use std::collections::HashMap;
use std::fs;

use pilcrow::protocol::{Decision, EventKind};

use super::*;

fn record() -> HashMap<&'static str, String> {
    let replies = [
        call("read_file", json!({"path": "cart.py"})),
        edit("cart.py", "prices[1:]", "prices"),
        say("The slice skipped the first price. I removed it."),
    ];
    let mut t =
        Setup::new().file("cart.py", "def total(prices):\n    return sum(prices[1:])\n").replies(replies).start();
    let turn = t.turn_answering("Why is the total in cart.py wrong? Fix it.", Decision::Accept).done();
    let requests = t.model.requests();
    let line = |message: &Value| match (message["role"].as_str().unwrap(), &message["tool_calls"][0]["function"]) {
        ("system", _) => "system     (the system prompt)\n".to_owned(),
        (role, Value::Null) => format!("{role:<10} {}\n", message["content"]),
        (role, call) => {
            format!("{role:<10} {} {}\n", call["name"].as_str().unwrap(), call["arguments"].as_str().unwrap())
        }
    };
    let sent = |step: usize| requests[step].messages().iter().map(line).collect();
    // How often the state is announced, and how the text is split, depend on timing.
    let mut types = turn.pick(|event| (!matches!(event, EventKind::State { .. })).then(|| json!(event)["type"].take()));
    types.dedup();
    let types: Vec<_> = types.iter().filter_map(Value::as_str).collect();
    HashMap::from([
        ("first-request", sent(0)),
        ("second-request", sent(1)),
        ("last-request", sent(2)),
        ("diff", turn.approvals()[0].files[0].diff.clone()),
        ("reply", turn.text() + "\n"),
        ("events", types.join(" ").replace("toolEnded ", "toolEnded\n") + "\n"),
    ])
}

fn excerpt(source: &str, start: &str) -> Option<String> {
    let lines: Vec<_> = source.lines().skip_while(|line| !line.trim_start().starts_with(start)).collect();
    let indent = lines.first()?.len() - lines[0].trim_start().len();
    let lines: Vec<_> = lines.iter().map(|line| line.get(indent..).unwrap_or_default()).collect();
    let last = lines.iter().position(|line| line.starts_with('}') && !line.ends_with('{'))?;
    Some(lines[..=last].join("\n") + "\n")
}

#[test]
fn the_tutorial_is_current() {
    let (root, recorded) = (Path::new(env!("CARGO_MANIFEST_DIR")), record());
    let page = fs::read_to_string(root.join("docs/tutorial.md")).unwrap();
    let fill = |marker: &str| match marker.split_once(' ').unwrap() {
        ("source", place) => {
            let (file, start) = place.split_once(' ').unwrap();
            let found = excerpt(&fs::read_to_string(root.join(file)).unwrap(), start);
            format!(
                "// {file}\n{}",
                found.unwrap_or_else(|| panic!("the tutorial quotes `{start}`, which {file} lacks"))
            )
        }
        (_, name) => recorded[name].clone(),
    };
    let blocks = regex::Regex::new(r"(?ms)^(<!-- ([^\n]+) -->\n```\w*\n).*?^```$").unwrap();
    let fresh = blocks.replace_all(&page, |block: &regex::Captures| format!("{}{}```", &block[1], fill(&block[2])));
    assert_eq!(blocks.find_iter(&page).count(), page.matches("\n```").count() / 2, "a block has no marker");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        return fs::write(root.join("docs/tutorial.md"), &*fresh).unwrap();
    }
    assert!(page == fresh, "docs/tutorial.md is out of date; run scripts/generate");
}
