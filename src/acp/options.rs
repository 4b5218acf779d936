//! The pickers: mode, model and thinking level.

use agent_client_protocol::v1::schema::{self as acp, SessionConfigOptionCategory as Category};
use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::invalid;
use crate::protocol::{ConfigureParams, Mode, SessionState, Thinking};

/// Each picker is named as its field of [`ConfigureParams`] is.
pub(super) const MODE: &str = "mode";
const MODEL: &str = "model";
const THINKING: &str = "thinking";

const MODES: [(Mode, &str, &str); 3] = [
    (Mode::Ask, "Ask", "Edits and commands wait for you"),
    (Mode::Auto, "Auto", "Edits land at once, and commands run in the sandbox"),
    (Mode::Plan, "Plan", "Only reads and searches"),
];

const LEVELS: [(Thinking, &str); 8] = [
    (Thinking::Unset, "Default"),
    (Thinking::Off, "Off"),
    (Thinking::Minimal, "Minimal"),
    (Thinking::Low, "Low"),
    (Thinking::Medium, "Medium"),
    (Thinking::High, "High"),
    (Thinking::Xhigh, "Extra high"),
    (Thinking::Max, "Max"),
];

pub(super) fn modes(current: Mode) -> acp::SessionModeState {
    let modes = MODES.map(|(mode, name, about)| acp::SessionMode::new(name_of(mode), name).description(about));
    acp::SessionModeState::new(name_of(current), modes.into())
}

/// The model picker is left out until the model is known.
pub(super) fn choices(state: &SessionState, models: &[String]) -> Vec<acp::SessionConfigOption> {
    let value = |id: String, name: &str| acp::SessionConfigSelectOption::new(id, name);
    let picker = |id: &'static str, name: &str, category: Category, current: String, values: Vec<_>| {
        acp::SessionConfigOption::select(id, name, current, acp::SessionConfigSelectOptions::Ungrouped(values))
            .category(category)
    };
    let modes = MODES.map(|(mode, name, about)| value(name_of(mode), name).description(about));
    let mut pickers = vec![picker(MODE, "Mode", Category::Mode, name_of(state.mode), modes.into())];
    if let Some(current) = &state.model {
        let unlisted = Some(current).filter(|current| !models.contains(current));
        let models = unlisted.into_iter().chain(models).map(|model| value(model.clone(), model)).collect();
        pickers.push(picker(MODEL, "Model", Category::Model, current.clone(), models));
    }
    let levels = LEVELS.map(|(level, name)| value(name_of(level), name));
    pickers.push(picker(THINKING, "Thinking", Category::ThoughtLevel, name_of(state.thinking), levels.into()));
    pickers
}

pub(super) fn change(picker: &str, value: &str) -> Result<ConfigureParams> {
    if ![MODE, MODEL, THINKING].contains(&picker) {
        return Err(invalid(format!("unknown option {picker}: there are {MODE}, {MODEL} and {THINKING}")));
    }
    serde_json::from_value(json!({"sessionId": "", picker: value}))
        .map_err(|error| invalid(format!("{picker}: {error}")))
}

/// The name that an enum's value has on the wire.
pub(super) fn name_of(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}
