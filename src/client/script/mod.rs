//! `pilcrow client SCRIPT`: plays an editor's part against a server, and checks what comes of it.

mod step;

use std::fs::File;
use std::io::Write;
use std::path::{Component, Path};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value, json};
use step::Step;

use super::buffer::Encoding;
use super::input::{MAX_INPUT_BYTES, read_within};
use super::model::{Reply, ScriptedModel};
use super::view::Entry;
use super::{Input, Launch, Session, Which, review};
use crate::protocol::method::TurnUndo;
use crate::protocol::*;
use crate::text::visible;

/// Plays a script in `workspace`, or else in an empty temporary folder. The first step that fails is the error.
pub fn play(script: &Path, workspace: Option<&Path>, patience: Duration) -> Result<()> {
    let name = script.display().to_string();
    let read = || read_within(File::open(script)?, MAX_INPUT_BYTES);
    let bytes = read().with_context(|| format!("cannot read {name}"))?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "{name} is not UTF-8; save it as UTF-8");
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let steps = step::parse(&name, &text)?;
    ensure!(!steps.is_empty(), "{name} has no steps");

    let (empty, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let mut launch = Launch::new(workspace.unwrap_or(empty.path()), json!({}))?;
    (launch.encoding, launch.services.sync) = (Encoding::Utf16, true);
    let scripted = steps.iter().any(|(.., step)| matches!(step, Step::Model(_) | Step::ModelCall(..)));
    let model = scripted.then(ScriptedModel::start).transpose()?;
    model.iter().for_each(|model| launch.isolate(model, home.path()));
    let mut player = Player { launch, model, session: None, patience, cancelled: false };
    for (number, line, step) in &steps {
        player.play(step).with_context(|| format!("{name}:{number}: {line}"))?;
        writeln!(std::io::stdout(), "ok {number}: {}", visible(line))?;
    }
    Ok(writeln!(std::io::stdout(), "{} steps passed", steps.len())?)
}

struct Player {
    /// Started by the first step that needs it.
    session: Option<Session>,
    launch: Launch,
    model: Option<ScriptedModel>,
    patience: Duration,
    cancelled: bool,
}

impl Player {
    fn play(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Settings(_) | Step::Utf8(_) if self.session.is_some() => {
                bail!("this must come before the server is used")
            }
            Step::Settings((settings,)) => {
                settings.iter().for_each(|(key, value)| self.launch.options[key] = value.clone())
            }
            Step::Utf8([]) => self.launch.encoding = Encoding::Utf8,
            Step::File(path, text) => {
                let path = self.launch.root.join(inside(path)?);
                path.parent().map(std::fs::create_dir_all).transpose()?;
                std::fs::write(path, text)?;
            }
            Step::Model((text,)) => self.model()?.push([Reply::default().text(text)]),
            Step::ModelCall(name, arguments) => self.model()?.push([Reply::default().call(name, arguments.clone())]),
            Step::Open((path,)) => self.session()?.client.editor.lock().open(inside(path)?)?,
            Step::Type(path, anchor, text) => self.session()?.client.editor.lock().type_after(path, anchor, text)?,
            Step::Replace(path, old, new) => {
                let mut editor = self.session()?.client.editor.lock();
                let range = editor.find(path, old)?;
                editor.change(path, range, new)?;
            }
            Step::Save((path,)) => self.session()?.client.editor.lock().save(path)?,
            Step::Close((path,)) => self.session()?.client.editor.lock().close(path)?,
            Step::Send((text,)) => {
                self.cancelled = false;
                self.session()?.send(text, None)?;
            }
            Step::Accept(hunks) => self.answer(Decision::Accept, hunks, None)?,
            Step::Reject(hunks) => self.answer(Decision::Reject, hunks, None)?,
            Step::Always([]) => self.answer(Decision::Always, &[], None)?,
            Step::Feedback((text,)) => self.answer(Decision::Reject, &[], Some(text.clone()))?,
            Step::Cancel([]) => {
                self.cancelled = true;
                self.session()?.cancel();
            }
            Step::Undo([]) => {
                let Session { client, view } = self.idle()?;
                let last =
                    view.entries.iter().rev().find_map(|it| if let Entry::End(end) = it { Some(end) } else { None });
                let turn_id = last.context("no turn has ended")?.turn_id.clone();
                client.link.request::<TurnUndo>(UndoParams {
                    session_id: view.session_id.clone(),
                    turn_id,
                    hunks: None,
                })?;
            }
            Step::Request(method, params) => {
                let (patience, session) = (self.patience, self.session()?);
                let params = params.to_string().replace("$session", session.view.session_id.as_str());
                let result: Value = session.client.link.start(method, serde_json::from_str(&params)?).wait(patience)?;
                writeln!(std::io::stdout(), "{}", visible(&result.to_string()))?;
            }
            Step::Expect((fields,)) => self.expect(fields)?,
            Step::ExpectReply((part,)) => {
                let turn =
                    self.idle()?.view.entries.iter().rev().take_while(|entry| !matches!(entry, Entry::Prompt(_)));
                let mut reply = String::new();
                for entry in turn {
                    match entry {
                        Entry::Reply(text) => reply.insert_str(0, text),
                        Entry::End(end) if end.reason != EndReason::Done => {
                            bail!(
                                "the turn ended with {}: {}",
                                json!(end.reason),
                                end.message.as_deref().unwrap_or_default()
                            )
                        }
                        _ => {}
                    }
                }
                ensure!(reply.contains(part), "the reply is {reply:?}");
            }
            Step::ExpectBuffer(path, expected) => {
                let text = self.session()?.client.editor.lock().buffer(path)?.text.to_string();
                ensure!(text == *expected, "the buffer holds {text:?}");
            }
            Step::ExpectFile(path, expected) => {
                let text = std::fs::read_to_string(self.launch.root.join(path))?;
                ensure!(text == *expected, "the file holds {text:?}");
            }
            Step::ExpectSent((part,)) => {
                let request = self.model()?.wait_for(1, self.patience).context("the model was sent nothing")?;
                ensure!(request.text().contains(part), "the model's latest request does not hold this");
            }
        }
        Ok(())
    }

    fn model(&self) -> Result<&ScriptedModel> {
        self.model.as_ref().context("this needs a scripted model: add a `model` step")
    }

    fn session(&mut self) -> Result<&mut Session> {
        let session = self.session.take().map_or_else(|| Session::open(&self.launch, &Which::New), Ok)?;
        Ok(self.session.insert(session))
    }

    /// Takes in the next event.
    fn next(&mut self, deadline: Instant) -> Result<Event> {
        let Session { client, view } = self.session()?;
        let waits_for = match view.approvals.first() {
            Some(approval) => Some(anyhow!("the turn waits for an answer to: {}", approval.title)),
            None if view.running.is_none() && view.running_jobs().next().is_none() => {
                Some(anyhow!("no turn is running"))
            }
            None => None,
        };
        loop {
            match client.next(deadline.saturating_duration_since(Instant::now())) {
                Some(Input::Event(event)) if view.wants(&event) => {
                    view.apply(&event);
                    return Ok(*event);
                }
                Some(Input::Closed) => bail!("the server ended"),
                Some(_) => {}
                None => {
                    return Err(waits_for.unwrap_or_else(|| anyhow!("the turn is still running")).context("timed out"));
                }
            }
        }
    }

    /// Waits for the turn to end.
    fn idle(&mut self) -> Result<&mut Session> {
        let deadline = Instant::now() + self.patience;
        while self.session()?.view.running.is_some() {
            if let Some(approval) = self.session()?.view.approvals.first().cloned().filter(|_| !self.cancelled) {
                bail!("the turn waits for an answer to: {}", approval.title);
            }
            self.next(deadline)?;
        }
        self.session()
    }

    fn expect(&mut self, fields: &Map<String, Value>) -> Result<()> {
        let (deadline, expected) = (Instant::now() + self.patience, Value::from(fields.clone()));
        loop {
            let event = self.next(deadline)?;
            if holds(&json!(event), &expected) {
                return Ok(());
            }
            let over = matches!(event.kind, EventKind::TurnEnded { .. })
                && self.session()?.view.running_jobs().next().is_none();
            ensure!(!over, "the turn ended first: {}", json!(event.kind));
        }
    }

    /// Waits for an approval, and decides the undecided hunks with these numbers, or else all of it.
    fn answer(&mut self, decision: Decision, numbers: &[usize], feedback: Option<String>) -> Result<()> {
        let deadline = Instant::now() + self.patience;
        while self.session()?.view.approvals.is_empty() {
            ensure!(self.session()?.view.running.is_some(), "the turn ended and asked nothing");
            self.next(deadline)?;
        }
        let session = self.session()?;
        let approval = session.view.approvals[0].clone();
        let mut answer = review::whole(&approval, decision, feedback);
        let all = review::hunks(&approval);
        let pick = |number: &usize| all.get(number.wrapping_sub(1)).map(|id| (*id).clone());
        if !numbers.is_empty() {
            let picked = numbers.iter().map(pick).collect::<Option<_>>();
            answer.hunks = Some(picked.with_context(|| format!("the hunks are numbered 1 to {}", all.len()))?);
        }
        session.answer(answer)?;
        Ok(())
    }
}

/// Whether `actual` has every field and item of `expected`. Text need only be part of the actual text.
fn holds(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(key, value)| match key.as_str() {
            "type" => actual[key] == *value,
            _ => holds(&actual[key], value),
        }),
        (Value::Array(actual), Value::Array(items)) => {
            actual.len() == items.len() && actual.iter().zip(items).all(|(actual, item)| holds(actual, item))
        }
        (Value::String(actual), Value::String(part)) => actual.contains(part),
        _ => actual == expected,
    }
}

/// A script writes only inside its workspace.
fn inside(path: &str) -> Result<&Path> {
    let plain = Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    ensure!(plain, "{path} is not inside the workspace");
    Ok(Path::new(path))
}
