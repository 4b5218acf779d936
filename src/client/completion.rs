//! Tab completion of `/commands` and `@paths`, from the server's lists.

use std::cell::OnceCell;

use super::connection::Link;
use super::view::text::one_line;
use crate::protocol::method::{CommandList, FileFind};
use crate::protocol::{FileFindParams, NoParams};

pub struct Completions {
    link: Link,
    commands: OnceCell<Vec<Candidate>>,
}

/// What could replace the word before the cursor.
#[derive(Clone)]
pub struct Candidate {
    pub text: String,
    pub description: String,
}

impl Completions {
    pub fn new(link: Link) -> Self {
        Self { link, commands: OnceCell::new() }
    }

    /// Where the last word of `before` starts, and what it could become.
    pub fn of(&self, before: &str) -> (usize, Vec<Candidate>) {
        let word = last_word(before);
        let start = before.len() - word.len();
        let candidates = if let Some(query) = word.strip_prefix('@') {
            let found = self.link.request::<FileFind>(FileFindParams { query: query.into() }).unwrap_or_default();
            found.files.iter().map(|file| candidate('@', &file.path, "")).collect()
        } else if start == 0 && word.starts_with('/') {
            self.commands().iter().filter(|command| command.text.starts_with(word)).cloned().collect()
        } else {
            Vec::new()
        };
        (start, candidates)
    }

    fn commands(&self) -> &[Candidate] {
        self.commands.get_or_init(|| {
            let served = self.link.request::<CommandList>(NoParams {}).unwrap_or_default().commands;
            let served = served.iter().map(|command| candidate('/', &command.name, &command.description));
            served.chain([candidate('/', "exit", "Leave the chat")]).collect()
        })
    }
}

pub fn last_word(text: &str) -> &str {
    text.rsplit(char::is_whitespace).next().unwrap_or_default()
}

fn candidate(sign: char, name: &str, description: &str) -> Candidate {
    Candidate { text: format!("{sign}{}", one_line(name)), description: one_line(description) }
}
