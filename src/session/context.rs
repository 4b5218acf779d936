//! Keeps what the model knows up to date: finished jobs, the instructions of folders that it enters, and what it has read.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use anyhow::Result;
use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;

use super::{Session, instructions};
use crate::conversation::{Message, Reply, ToolCall, ToolResult, paths_in};
use crate::hooks::Hook;
use crate::seam::Request;
use crate::workspace::{Access, Workspace};

pub(super) struct Context {
    session: Weak<Session>,
    workspace: Arc<Workspace>,
    folders: Mutex<Folders>,
}

#[derive(Default)]
struct Folders {
    entered: Vec<PathBuf>,
    /// Those that have been looked at since the conversation began with `first_message`. A compaction changes that
    /// message, and may drop their notes.
    checked: HashSet<PathBuf>,
    first_message: Option<Arc<Message>>,
}

impl Context {
    pub fn new(session: Weak<Session>, workspace: Arc<Workspace>) -> Self {
        Self { session, workspace, folders: Mutex::default() }
    }

    fn announce(&self) {
        if let Some(session) = self.session.upgrade() {
            session.announce();
        }
    }

    fn new_instructions(&self, messages: &[Arc<Message>]) -> Vec<String> {
        let Folders { entered, checked, first_message } = &mut *self.folders.lock();
        if first_message.as_ref().map(Arc::as_ptr) != messages.first().map(Arc::as_ptr) {
            (*first_message, *checked) = (messages.first().cloned(), HashSet::new());
        }
        let is_known =
            |text: &String| messages.iter().any(|it| matches!(&**it, Message::Note(note) if note.contains(text)));
        let unchecked = entered.drain(..).filter(|folder| checked.insert(folder.clone()));
        unchecked
            .filter_map(|folder| instructions::of_subfolder(&self.workspace, &folder))
            .filter(|text| !is_known(text))
            .collect()
    }
}

#[async_trait]
impl Hook for Context {
    async fn before_request(&self, request: Request<'_>) -> Result<Option<String>> {
        let mut notes = self.new_instructions(request.messages);
        if let Some(rig) = self.session.upgrade().map(|session| session.rig()) {
            rig.kit.edits.seen.deliver();
            notes.extend(rig.commands.take_finished());
        }
        Ok((!notes.is_empty()).then(|| notes.join("\n\n")))
    }

    async fn after_request(&self, reply: &Reply) -> Result<()> {
        // The end of the turn announces the last request's usage.
        if reply.calls().next().is_some() {
            self.announce();
        }
        Ok(())
    }

    async fn after_tool(&self, arguments: &Value, result: &ToolResult) -> Result<Option<String>> {
        if result.name == "todo" {
            self.announce();
        }
        if result.name == "run_command" {
            // The command may have rewritten open files.
            self.workspace.sync(&[]).await;
        }
        let roots = self.workspace.roots();
        for path in paths_in(arguments).iter().filter_map(|name| self.workspace.resolve(name, Access::Read).ok()) {
            let below_a_root =
                |folder: &&std::path::Path| *folder != roots[0] && roots.iter().any(|root| folder.starts_with(root));
            let mut folders: Vec<_> = path
                .ancestors()
                .skip(usize::from(!path.is_dir()))
                .take_while(below_a_root)
                .map(PathBuf::from)
                .collect();
            folders.reverse();
            self.folders.lock().entered.extend(folders);
        }
        Ok(None)
    }
}

impl Session {
    /// What the model has read is not stored. For a call that is put to the user again after a restart, a file counts
    /// as read if it is still word for word what a result showed.
    pub(super) async fn recall_reads(&self) {
        let kit = self.rig().kit.clone();
        let names: Vec<_> = self.memory.read(|it| it.unanswered().iter().flat_map(ToolCall::paths).collect());
        for path in names.iter().filter_map(|name| kit.workspace.resolve(name, Access::Read).ok()) {
            let Some(text) = kit.workspace.read(&path).await.ok().and_then(|now| now.content.text().cloned()) else {
                continue;
            };
            let shows = |message: &Arc<Message>| matches!(&**message, Message::Result(it) if text == it.content.text);
            if self.memory.read(|it| it.messages().iter().any(shows)) {
                kit.edits.seen.reset(&path, Some(&text));
            }
        }
    }
}
