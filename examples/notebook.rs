//! A knowledge notebook that remembers from one run to the next. Its notes and its conversation are SQLite files.
//!
//! ```sh
//! cargo run --example notebook -- ./notebook "The staging database is on port 5433"
//! cargo run --example notebook -- ./notebook "Which port does staging use?"
//! ```

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use pilcrow::{Agent, Event, Model, Store, Turn, note_tools};

const SYSTEM: &str = "You keep the user's notebook. Save each fact that they tell you as a note. \
                      Answer questions from the notes, and say so when the notes do not know.";

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, message] = &arguments[..] else { bail!("usage: notebook FOLDER MESSAGE") };
    let folder = Path::new(folder);

    let agent = Agent::builder(Model::from_env()?)
        .system(SYSTEM)
        .tools(note_tools(folder.join("notes.db")))
        .store(&Store::open(folder.join("conversation.db"))?, "notebook")
        .build()?;
    if agent.is_unfinished() {
        eprintln!("[finishing the last run's turn]");
        show(agent.resume()).await?;
    }
    show(agent.send(message)).await
}

async fn show(turn: Turn) -> Result<()> {
    let mut events = turn.stream()?;
    while let Some(event) = events.next().await {
        match event? {
            Event::Text(piece) => print!("{}", piece.replace(|it: char| it.is_control() && it != '\n', " ")),
            Event::ToolStarted { arguments, .. } => eprintln!("{arguments}"),
            Event::Done(_) => println!(),
            _ => {}
        }
        std::io::stdout().flush()?;
    }
    Ok(())
}
