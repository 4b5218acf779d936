//! `todo`

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::typed;
use crate::agent::Memory;
use crate::conversation::Entry;
use crate::protocol::{TodoItem, TodoStatus};
use crate::seam::{Effect, Tool};

const MAX_ITEMS: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    items: Vec<Item>,
}

#[derive(Deserialize, JsonSchema)]
struct Item {
    text: String,
    status: Status,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    #[serde(alias = "in_progress")]
    Active,
    #[serde(alias = "completed")]
    Done,
}

pub fn tool(memory: Arc<Memory>) -> Arc<dyn Tool> {
    let description = "Replace your to-do list, which the user sees. For work of several steps.";
    typed("todo", description, Effect::Changes, move |Arguments { items }, _| {
        let memory = memory.clone();
        async move {
            anyhow::ensure!(items.len() <= MAX_ITEMS, "The list can hold at most {MAX_ITEMS} items.");
            let items: Vec<_> = items.into_iter().map(TodoItem::from).collect();
            let left = items.iter().filter(|item| item.status != TodoStatus::Done).count();
            memory.append([Entry::Todo(items)])?;
            Ok(format!("Saved; {left} left."))
        }
    })
}

impl From<Item> for TodoItem {
    fn from(Item { text, status }: Item) -> Self {
        let status = match status {
            Status::Pending => TodoStatus::Pending,
            Status::Active => TodoStatus::Active,
            Status::Done => TodoStatus::Done,
        };
        Self { text: crate::text::clip(&text, 1000), status }
    }
}
