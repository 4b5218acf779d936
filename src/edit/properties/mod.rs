//! Random interleavings of typing, proposals, partial accepts, undos, and late, false or refused replies.
//!
//! Each case has its seed. `PILCROW_CASES` sets how many run, and `PILCROW_SEED` the first.

mod editor;

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use editor::{Flaky, Kind, User};
use fastrand::Rng;
use futures::FutureExt;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Draft, Edits};
use crate::config::Config;
use crate::events::Events;
use crate::permission::Gate;
use crate::protocol::{AnswerParams, Decision, Hunk, Mode, TurnId};
use crate::seam::Call;
use crate::store::Store;
use crate::store::transcript::Transcript;
use crate::text::{Encoding, FileContent, lines};
use crate::workspace::{Documents, Workspace, paths};

#[test]
fn no_interleaving_loses_a_keystroke() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, cases): (u64, u64) = (number("PILCROW_SEED", 0), number("PILCROW_CASES", 1000));
    let folder = tempfile::tempdir().unwrap();
    let (root, store) = (folder.path().canonicalize().unwrap(), Store::in_memory().unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let environment = [("PILCROW_HOME", root.join("home"))].into_iter().collect();
    let config = Config::load(&environment, None, &serde_json::Value::Null).unwrap();
    let run = |seed| AssertUnwindSafe(Case::new(seed, &root, &store, &config).run()).catch_unwind();
    let failed: Vec<_> = (first..first + cases).filter(|&seed| runtime.block_on(run(seed)).is_err()).collect();
    assert!(failed.is_empty(), "seeds {failed:?} failed");
}

struct Case {
    seed: u64,
    random: Rng,
    editor: Arc<Flaky>,
    edits: Arc<Edits>,
    path: std::path::PathBuf,
    /// Each line that the agent writes holds a character of its own.
    marks: u32,
    rejected: HashSet<char>,
    turns: Vec<TurnId>,
}

impl Case {
    fn new(seed: u64, root: &Path, store: &Store, config: &Config) -> Self {
        let mut random = Rng::with_seed(seed);
        let documents = Arc::new(Documents::new(random.choice([Encoding::Utf8, Encoding::Utf16]).unwrap()));
        let kind = random.choice([Kind::Honest, Kind::Lying, Kind::Blind, Kind::Closed]).unwrap();
        let line = |_| random.choice(["x\n", "x\n", "y\n", "\n", "é😀\n", "z\r\n"]).unwrap();
        let text = (0..seed % 12).map(line).collect::<String>() + if seed.is_multiple_of(5) { "end" } else { "last\n" };
        let path = root.join("file");
        let editor = Arc::new(Flaky(User::new(kind, path.clone(), text, documents.clone(), random.fork()).into()));

        let workspace = Arc::new(Workspace::new(&[root.to_owned()], &[], documents, editor.clone()).unwrap());
        let events = Events::new("s".into(), Arc::new(drop));
        let log = Arc::new(store.create("w", None, &Transcript::default()).unwrap());
        let edits = Arc::new(Edits::new(workspace, Gate::new(events.clone(), Mode::Ask), events, log, config));
        Self { seed, random, editor, edits, path, marks: 0, rejected: HashSet::new(), turns: Vec::new() }
    }

    async fn run(mut self) {
        let editor = self.editor.clone();
        let _sender = AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_millis(150)).await;
                editor.0.lock().send_changes();
            }
        }));
        let (original, is_busy) = (self.text(), !self.seed.is_multiple_of(3));
        self.editor.0.lock().is_busy = is_busy;
        for _ in 0..self.few() {
            self.turns.push(TurnId::random());
            for _ in 0..self.few() {
                self.propose().await;
            }
            if is_busy && self.random.bool() {
                let turn = self.random.choice(&self.turns).unwrap().clone();
                self.undo(&turn).await;
            }
        }
        for turn in self.turns.clone().iter().rev() {
            self.undo(turn).await;
        }
        assert!(
            is_busy || self.text() == original,
            "seed {}: {:?} came back as {:?}",
            self.seed,
            original,
            self.text()
        );
        self.edits.ledger.log.delete().unwrap();
    }

    async fn propose(&mut self) {
        let base = self.edits.workspace.read(&self.path).await.unwrap().content;
        let new = self.rewritten(&base.text().map(String::from).unwrap());
        let draft = Draft { path: self.path.clone(), base, new: FileContent::utf8(&new) };
        // What the user is shown as removed, and accepts, is not lost.
        for (old, _) in super::Hunk::split(draft.clone()).iter().map(super::Hunk::texts) {
            self.editor.0.lock().typed.retain(|key| !old.contains(*key));
        }
        self.user_acts();

        let (edits, turn) = (self.edits.clone(), self.turns.last().unwrap().clone());
        let call = Call { id: "c".into(), turn, cancel: CancellationToken::new(), progress: Arc::new(|_| ()) };
        let proposing = tokio::spawn(async move { edits.propose(vec![draft], &call).await });
        while !proposing.is_finished() {
            tokio::time::sleep(Duration::from_millis(self.random.u64(1..200))).await;
            let Some(approval) = self.edits.gate.approvals().pop() else { continue };
            self.user_acts();
            let chosen: Vec<_> = approval.files[0].hunks.iter().filter(|_| self.random.bool()).collect();
            let decision = if self.random.u8(..5) == 0 { Decision::Reject } else { Decision::Accept };
            let hunks = Some(chosen.iter().map(|hunk| hunk.id.clone()).collect());
            let answer = AnswerParams { approval_id: approval.approval_id, decision, hunks, feedback: None };
            let conflicts = self.edits.gate.answer(answer).await.unwrap().conflicts;

            let (text, is_busy) = (self.check(), self.editor.0.lock().is_busy);
            assert!(is_busy || conflicts.is_empty(), "seed {}: a conflict with nobody", self.seed);
            for hunk in chosen {
                if decision == Decision::Reject {
                    self.rejected.extend(self.new_marks(hunk));
                } else if !conflicts.contains(&hunk.id) {
                    assert!(
                        self.new_marks(hunk).all(|mark| text.contains(mark)),
                        "seed {}: {hunk:?} is not in {text:?}",
                        self.seed
                    );
                }
            }
        }
        drop(proposing.await.unwrap());
    }

    /// Takes a turn back in random portions. Sometimes an undo is itself undone first.
    async fn undo(&mut self, turn: &TurnId) {
        self.user_acts();
        if self.edits.ledger.log.changed_by(turn).unwrap().is_empty() {
            return;
        }
        let files = self.edits.changes(turn).await.unwrap();
        let mut ids: Vec<_> = files.iter().flat_map(|file| &file.hunks).map(|hunk| hunk.id.clone()).collect();
        self.random.shuffle(&mut ids);
        for portion in ids.chunks(self.random.usize(1..4)) {
            let before = self.text();
            let undone = self.edits.undo(turn, Some(portion)).await.unwrap();
            self.check();
            if self.random.u8(..4) == 0 && !undone.hunks.is_empty() {
                self.edits.undo(&undone.id, None).await.unwrap();
                let text = self.check();
                assert!(
                    self.editor.0.lock().is_busy || text == before,
                    "seed {}: redo gave {text:?} for {before:?}",
                    self.seed
                );
                self.edits.undo(turn, Some(portion)).await.unwrap();
                self.check();
            }
        }
    }

    /// How many turns, or proposals in a turn. Most cases have one, so that there can be many.
    fn few(&mut self) -> usize {
        if self.seed % 13 == 1 { self.random.usize(1..4) } else { 1 }
    }

    fn user_acts(&mut self) {
        let user = &mut *self.editor.0.lock();
        for _ in 0..if user.is_busy { self.random.usize(..3) } else { 0 } {
            if self.random.u8(..4) == 0 { user.delete_some() } else { user.type_key() }
        }
    }

    /// The agent's version of a text: some lines changed, dropped, doubled or added.
    fn rewritten(&mut self, text: &str) -> String {
        let mut new = String::new();
        self.marks += 100;
        for (line, mark) in lines(text).chain([""]).zip(self.marks..self.marks + 100) {
            let mark = char::from_u32(0xac00 + mark).unwrap();
            match self.random.u8(..14) {
                0 => {}
                1 => new += &format!("{mark}\n"),
                2 => new += &format!("{mark}{line}"),
                3 => new += &format!("{mark}\n{line}"),
                4 => new += &format!("x\n{line}"),
                _ => new += line,
            }
        }
        new
    }

    fn new_marks(&self, hunk: &Hunk) -> impl Iterator<Item = char> + use<> {
        let latest = 0xac00 + self.marks..0xac00 + self.marks + 100;
        hunk.new_text.chars().filter(|&mark| latest.contains(&u32::from(mark))).collect::<Vec<_>>().into_iter()
    }

    fn text(&self) -> String {
        let user = &mut *self.editor.0.lock();
        user.flush();
        user.text.clone()
    }

    fn check(&self) -> String {
        let (seed, text) = (self.seed, self.text());
        let user = self.editor.0.lock();
        let lost: Vec<_> = user.typed.iter().filter(|key| !text.contains(**key)).collect();
        assert!(lost.is_empty(), "seed {seed}, {:?}: {lost:?} are missing from {text:?}", user.kind);
        assert!(!text.contains(|mark| self.rejected.contains(&mark)), "seed {seed}: a rejected hunk is in {text:?}");
        if let Some(buffer) = self.edits.workspace.documents.buffer(&paths::to_uri(&self.path)) {
            assert_eq!(buffer.text, text, "seed {seed}: the server's copy differs");
        }
        text
    }
}
