//! An editor with no plugin: code actions, hints and the chat document.

mod actions;
mod chat;
mod helix;

use pilcrow::protocol::{EventKind, Range};

use crate::harness::*;

/// What Helix advertises, as far as it matters here.
fn plain() -> Setup {
    Setup::new().capabilities(json!({"workspace": {"applyEdit": true, "workspaceEdit": {"documentChanges": true}}}))
}

impl Server {
    /// The code actions for the first `needle` in an open file.
    #[track_caller]
    fn actions(&self, path: &str, needle: &str) -> Vec<Value> {
        let range = self.editor().find(path, needle).unwrap();
        self.actions_in(path, range, json!({"diagnostics": []}))
    }

    /// The code actions with the cursor at the start of the first `needle`.
    #[track_caller]
    fn actions_at(&self, path: &str, needle: &str) -> Vec<Value> {
        let start = self.editor().find(path, needle).unwrap().start;
        self.actions_in(path, Range { start, end: start }, json!({"diagnostics": []}))
    }

    #[track_caller]
    fn actions_in(&self, path: &str, range: Range, context: Value) -> Vec<Value> {
        let uri = self.editor().buffer(path).unwrap().uri.clone();
        let params = json!({"textDocument": {"uri": uri}, "range": range, "context": context});
        serde_json::from_value(self.raw("textDocument/codeAction", params).unwrap()).unwrap()
    }

    /// Runs the first action whose title holds `words`.
    #[track_caller]
    fn choose(&self, actions: &[Value], words: &str) {
        let index = titles(actions).iter().position(|title| title.contains(words));
        let action = &actions[index.unwrap_or_else(|| panic!("no {words:?} among {:?}", titles(actions)))];
        self.raw("workspace/executeCommand", action["command"].clone()).unwrap();
    }

    #[track_caller]
    fn execute(&self, command: &str) {
        self.raw("workspace/executeCommand", json!({"command": command})).unwrap();
    }

    /// Waits for a turn that the server started in a session of its own, and makes that the current one.
    #[track_caller]
    fn follow_turn(&mut self) {
        loop {
            let event = self.next_event();
            if matches!(event.kind, EventKind::TurnStarted { .. }) {
                self.session_id = Some(event.session_id);
                return;
            }
        }
    }

    /// Waits until a file has `count` hints.
    #[track_caller]
    fn hints(&mut self, path: &str, count: usize) -> Vec<Value> {
        loop {
            let published = self.notification("textDocument/publishDiagnostics");
            let hints = published["diagnostics"].as_array().unwrap();
            if published["uri"] == self.uri(path) && hints.len() == count {
                return hints.clone();
            }
        }
    }

    /// Waits for a status message that holds `words`.
    #[track_caller]
    fn status(&mut self, words: &str) -> Value {
        loop {
            let shown = self.notification("window/showMessage");
            if shown["message"].as_str().unwrap().contains(words) {
                return shown;
            }
        }
    }
}

fn titles(actions: &[Value]) -> Vec<&str> {
    actions.iter().map(|action| action["title"].as_str().unwrap().strip_prefix("pilcrow: ").unwrap()).collect()
}
