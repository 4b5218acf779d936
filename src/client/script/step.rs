//! The steps of a script. Each is a line: a verb, then its arguments as JSON values.

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    Settings((Map<String, Value>,)),
    Utf8([(); 0]),
    File(String, String),
    Model((String,)),
    ModelCall(String, Value),
    Open((String,)),
    Type(String, String, String),
    Replace(String, String, String),
    Save((String,)),
    Close((String,)),
    Send((String,)),
    Accept(Vec<usize>),
    Reject(Vec<usize>),
    Always([(); 0]),
    Feedback((String,)),
    Cancel([(); 0]),
    Undo([(); 0]),
    Request(String, Value),
    Expect((Map<String, Value>,)),
    ExpectReply((String,)),
    ExpectBuffer(String, String),
    ExpectFile(String, String),
    ExpectSent((String,)),
}

/// The steps of a script, each with its line's number and text. `name` is for errors.
pub fn parse<'a>(name: &str, script: &'a str) -> Result<Vec<(usize, &'a str, Step)>> {
    let lines = (1..).zip(script.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    lines.map(|(number, line)| Ok((number, line, step(line).with_context(|| format!("{name}:{number}"))?))).collect()
}

fn step(line: &str) -> Result<Step> {
    let (verb, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let arguments: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(rest).into_iter().collect();
    let arguments = arguments.map_err(|error| anyhow!("arguments are JSON, with text in double quotes: {error}"))?;
    Step::deserialize(json!({verb: arguments})).map_err(|error| anyhow!("`{verb}`: {error}"))
}
