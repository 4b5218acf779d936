//! What the user does in the editor.

use parking_lot::MutexGuard;
use pilcrow::client::editor::Editor;

use super::{Server, Value};

impl Server {
    /// The stand-in editor. It answers no request while this is held.
    pub fn editor(&self) -> MutexGuard<'_, Editor> {
        self.editor.lock()
    }

    #[track_caller]
    pub fn open(&self, path: &str) {
        self.editor().open(path).unwrap();
    }

    /// Types after the first `anchor`, key by key.
    #[track_caller]
    pub fn type_after(&self, path: &str, anchor: &str, text: &str) {
        self.editor().type_after(path, anchor, text).unwrap();
    }

    /// Replaces the first `old` in one change.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let mut editor = self.editor();
        let range = editor.find(path, old).unwrap();
        editor.change(path, range, new).unwrap();
    }

    #[track_caller]
    pub fn save(&self, path: &str) {
        self.editor().save(path).unwrap();
    }

    #[track_caller]
    pub fn close(&self, path: &str) {
        self.editor().close(path).unwrap();
    }

    /// The text of an open file.
    #[track_caller]
    pub fn buffer(&self, path: &str) -> String {
        self.editor().buffer(path).unwrap().text.to_string()
    }

    /// Leaves requests for `method` unanswered. Get each with `held`, then answer it with `link.respond`, or
    /// have the editor carry it out with `editor().serve`.
    pub fn take_over(&self, method: &str) {
        self.editor().taken_over.insert(method.into());
    }

    /// Lets the editor answer `method` again.
    pub fn hand_back(&self, method: &str) {
        self.editor().taken_over.remove(method);
    }

    /// The parameters of each `method` request that the server has sent.
    pub fn asked(&self, method: &str) -> Vec<Value> {
        self.editor().asked.iter().filter(|it| it.method == method).map(|it| it.params.clone()).collect()
    }
}
