//! Slash commands. They are prompts to every client, so none has to know them.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;

use super::turns::Claim;
use super::{Host, Session};
use crate::agent::Ending;
use crate::config::Config;
use crate::protocol::{
    ConfigureParams, EventKind, Input, JobId, ListParams, NewParams, Role, SendParams, SessionId, SessionState,
    SessionSummary, SlashCommand, TurnCause, TurnId, Usage,
};
use crate::skills;
use crate::text::fenced;
use crate::tools::Kit;
use crate::workspace::in_thread;

const COMMANDS: &[(&str, &str, &str)] = &[
    ("new", "[NAME]", "Start a new session"),
    ("save", "NAME", "Name this session, and store it if it is unsaved"),
    ("load", "[NAME]", "Go to a stored session, or list them"),
    ("usage", "", "Show tokens and cost"),
    ("compact", "", "Summarise all but the last turn"),
    ("undo", "", "Take back the latest turn's changes"),
    ("continue", "", "Go on after a guard, an error or a cancel"),
    ("approve", "[ask|auto]", "Leave plan mode and carry the plan out"),
    ("model", "[[PROVIDER] MODEL]", "Show or change the model"),
    ("mode", "[plan|ask|auto]", "Show or change the mode"),
    ("thinking", "[LEVEL|reset]", "Show or change how hard the model thinks"),
    ("jobs", "[ID | kill ID]", "List background jobs, show one, or end one"),
    ("mcp", "[reconnect [NAME]]", "Show MCP servers, or reconnect"),
    ("help", "", "List these commands"),
];

pub(super) struct Command {
    name: &'static str,
    arguments: String,
}

/// The first word of a user's prompt that starts with a slash and is no path, and the rest.
fn split(params: &SendParams) -> Option<(&str, &str)> {
    let text = params.text.trim().strip_prefix('/').filter(|_| params.role != Some(Role::Developer))?;
    let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (!name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "-_".contains(it))).then(|| (name, rest.trim()))
}

pub(super) fn parse(params: &SendParams) -> Option<Command> {
    let (word, arguments) = split(params)?;
    COMMANDS
        .iter()
        .find(|(name, ..)| *name == word)
        .map(|&(name, ..)| Command { name, arguments: arguments.to_owned() })
}

/// The note for a prompt that runs a skill. A lone `/word` that is neither command nor skill is a typing error.
pub(super) async fn skill(kit: &Kit, params: &SendParams) -> Result<Option<String>> {
    let Some((name, rest)) = split(params) else { return Ok(None) };
    let (config, root, wanted) = (kit.config.clone(), kit.workspace.root().to_owned(), name.to_owned());
    let note = in_thread(move || skills::invoke(&config, &root, &wanted)).await.transpose()?;
    ensure!(note.is_some() || !rest.is_empty(), "unknown command /{name}; /help lists them");
    Ok(note)
}

pub(super) async fn list(config: Config, root: Option<PathBuf>) -> Vec<SlashCommand> {
    let command = |&(name, arguments, description): &(&str, &str, &str)| SlashCommand {
        name: name.into(),
        arguments: arguments.into(),
        description: description.into(),
    };
    let skills = in_thread(move || root.map(|root| skills::commands(&config, &root))).await.unwrap_or_default();
    let is_free = |skill: &SlashCommand| COMMANDS.iter().all(|(name, ..)| *name != skill.name);
    COMMANDS.iter().map(command).chain(skills.into_iter().filter(is_free)).collect()
}

/// Runs a command as a turn that is shown but not stored.
pub(super) fn run_as_turn(
    host: Arc<Host>,
    session: Arc<Session>,
    command: Command,
    params: &SendParams,
) -> Result<TurnId> {
    match command.name {
        "continue" => return session.continue_turn(false),
        "approve" => return session.approve_plan(word(&command.arguments)?),
        _ => {}
    }
    let (id, claim) = (TurnId::random(), session.claim(None)?);
    let (turn, input) = (id.clone(), Input { text: params.text.clone(), ..Input::default() });
    tokio::spawn(async move {
        let events = &session.memory.events;
        events.set_turn(Some(turn));
        events.emit(EventKind::TurnStarted { cause: TurnCause::Command, input: Some(input) });
        let Ending { reason, message, .. } =
            match claim.cancel.run_until_cancelled(run(&host, &session, command, Some(&claim))).await {
                Some(Ok(text)) => {
                    events.emit(EventKind::Text { text });
                    Ending::DONE
                }
                Some(Err(error)) => Ending::error(&error),
                None => Ending::CANCELLED,
            };
        events.emit(EventKind::TurnEnded { reason, message, changed: Vec::new() });
        events.set_turn(None);
    });
    Ok(id)
}

/// Runs a command while the agent works, if it is one that can.
pub(super) async fn run_beside_turn(host: &Arc<Host>, session: &Arc<Session>, command: Command) -> Result<String> {
    run(host, session, command, None).await
}

async fn run(
    host: &Arc<Host>,
    session: &Arc<Session>,
    Command { name, arguments }: Command,
    claim: Option<&Claim>,
) -> Result<String> {
    let given = Some(arguments.clone()).filter(|arguments| !arguments.is_empty());
    let configure = |change: ConfigureParams| session.configure(change);
    match (name, claim) {
        ("usage", _) => Ok(usage(&session.state())),
        ("mode", _) => Ok(format!(
            "Mode: {}",
            name_of(configure(ConfigureParams { mode: word(&arguments)?, ..Default::default() })?.mode)
        )),
        ("thinking", _) => {
            let thinking = word(if ["reset", "default"].contains(&&*arguments) { "unset" } else { &arguments })?;
            Ok(format!(
                "Thinking: {}",
                name_of(configure(ConfigureParams { thinking, ..Default::default() })?.thinking)
            ))
        }
        ("model", _) => {
            let (provider, model) = arguments
                .split_once(' ')
                .map_or((None, given), |(it, model)| (Some(it.into()), Some(model.trim().into())));
            let SessionState { provider, model, .. } =
                configure(ConfigureParams { provider, model, ..Default::default() })?;
            let [provider, model] =
                [provider, model].map(|name| name.unwrap_or_else(|| "chosen at the first turn".into()));
            Ok(format!("Model: {model} (provider: {provider})"))
        }
        ("jobs", _) => jobs(session, &arguments),
        ("help", _) => {
            let line = |it: &SlashCommand| {
                format!("- `{}`: {}", format!("/{} {}", it.name, it.arguments).trim_end(), it.description)
            };
            Ok(host.commands().await?.iter().map(line).collect::<Vec<_>>().join("\n"))
        }
        ("save", _) if session.saved => {
            session.rename(&given.context("give the session a name: /save NAME")?)?;
            Ok(format!("Saved as {arguments}."))
        }
        ("save", Some(_)) => {
            let saved = host.start(host.place.config()?, given, true, &host.transcript(&session.id)?)?;
            Ok(switch(session, &saved.id, "Saved."))
        }
        ("new", Some(_)) => {
            let new = host.create(NewParams { mode: None, name: given, unsaved: !session.saved })?;
            Ok(switch(session, &new.id, "Started a new session."))
        }
        ("load", _) if given.is_none() => sessions(host).await,
        ("load", Some(_)) => Ok(switch(session, &host.resume(&SessionId(arguments), None)?.id, "Loaded the session.")),
        ("compact", Some(claim)) => {
            let before = session.state().context_tokens;
            session.compact_within(claim).await?;
            Ok(format!("The context went from about {before} to {} tokens.", session.state().context_tokens))
        }
        ("undo", Some(_)) => undo(session.clone()).await,
        ("mcp", Some(claim)) => {
            let rig = session.rig_for(session.trusted_config(&claim.cancel).await?)?;
            Ok(session.extensions(&rig).await.mcp_command(&arguments).await)
        }
        _ => bail!("/{name} cannot run during a turn"),
    }
}

fn switch(from: &Session, to: &SessionId, text: &str) -> String {
    from.memory.events.emit(EventKind::Switched { to: to.clone() });
    text.to_owned()
}

async fn undo(session: Arc<Session>) -> Result<String> {
    let (turn, files) = session.last_changed_turn().await?.context("there are no changes to undo")?;
    let files = files.join(", ");
    // A cancel must not stop a landing halfway.
    let conflicts = tokio::spawn(async move { session.undo(&turn, None).await }).await??.conflicts.len();
    let kept = if conflicts > 0 {
        format!(" {conflicts} hunks stayed, because you have changed their lines.")
    } else {
        String::new()
    };
    Ok(format!("Undid the changes to {files}.{kept}"))
}

async fn sessions(host: &Host) -> Result<String> {
    let sessions = host.list(ListParams { limit: Some(20), ..ListParams::default() }).await?;
    if sessions.is_empty() {
        return Ok("There are no stored sessions.".into());
    }
    let line = |it: SessionSummary| format!("{}  {}  {}", it.updated(), it.name.unwrap_or(it.session_id.0), it.title);
    let lines: Vec<_> = sessions.into_iter().map(line).collect();
    Ok(format!("To go to one, send `/load` with its name or id:\n\n{}", fenced(&lines.join("\n"))))
}

fn jobs(session: &Session, arguments: &str) -> Result<String> {
    if let Some(id) = arguments.strip_prefix("kill ") {
        session.kill_job(&JobId::from(id.trim()))?;
        return Ok(format!("Ended {}.", id.trim()));
    }
    if !arguments.is_empty() {
        return Ok(fenced(&session.job_output(&JobId::from(arguments))?.output));
    }
    let line = |job: crate::protocol::Job| {
        format!("{}  {}  {} s  {}", job.job_id, name_of(job.state), job.elapsed_ms / 1000, job.command)
    };
    let lines: Vec<_> = session.jobs().into_iter().map(line).collect();
    Ok(if lines.is_empty() { "There are no background jobs.".into() } else { fenced(&lines.join("\n")) })
}

fn usage(state: &SessionState) -> String {
    let line = |what: &str, Usage { input, cache_read, cache_write, output, cost_usd }: Usage| {
        let cost = cost_usd.map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
        format!(
            "- {what}: {input} tokens in, {cache_read} read from the cache, {cache_write} written to it, {output} out{cost}\n"
        )
    };
    let window = state.context_window.map(|window| format!(" of {window}")).unwrap_or_default();
    line("Last turn", state.turn_usage)
        + &line("Session", state.usage)
        + &format!("- Context: about {}{window} tokens", state.context_tokens)
}

/// The value of an enum that has this name on the wire, or `None` for no text.
fn word<T: DeserializeOwned>(text: &str) -> Result<Option<T>> {
    Ok((!text.is_empty()).then(|| serde_json::from_value(text.to_lowercase().into())).transpose()?)
}

fn name_of(value: impl serde::Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}
