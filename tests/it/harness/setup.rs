//! How a test describes its world.

use std::ffi::OsString;
use std::ops::Deref;

use pilcrow::client::buffer::Encoding;
use pilcrow::client::editor::initialize_params;
use pilcrow::protocol::{EditorServices, Mode};

use super::{Place, Reply, Server, Value, json, say};

/// A place, and how to start a server in it. Clones share the place, so they are like windows of one editor.
#[derive(Clone)]
pub struct Setup {
    pub place: Place,
    pub encoding: Encoding,
    /// The parameters of `initialize`.
    pub initialize: Value,
}

impl Setup {
    /// An empty workspace, in mode `ask`, for an editor with UTF-16 positions and no services.
    pub fn new() -> Self {
        Self::in_folder("work")
    }

    /// The same, with a name for the workspace's folder.
    pub fn in_folder(name: &str) -> Self {
        let (place, encoding) = (Place::new(name), Encoding::Utf16);
        let initialize = initialize_params(&place.root, encoding, EditorServices::default(), &json!({}));
        Self { place, encoding, initialize }
    }

    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// Writes the user's `config.toml`.
    pub fn config(self, content: &str) -> Self {
        self.file("../home/config.toml", content)
    }

    /// Adds a setting to `initializationOptions`.
    pub fn setting(mut self, key: &str, value: impl serde::Serialize) -> Self {
        self.initialize["initializationOptions"][key] = json!(value);
        self
    }

    pub fn mode(self, mode: Mode) -> Self {
        self.setting("mode", mode)
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.place.environment.insert(name.into(), value.into());
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.place.environment.remove(name);
        self
    }

    pub fn replies(self, replies: impl IntoIterator<Item = Reply>) -> Self {
        self.model.push(replies);
        self
    }

    pub fn utf8(mut self) -> Self {
        self.encoding = Encoding::Utf8;
        self.initialize["capabilities"]["general"]["positionEncodings"] = json!(["utf-8"]);
        self
    }

    /// Advertises `sync`, `diagnostics` or `navigation`.
    pub fn service(mut self, name: &str) -> Self {
        self.initialize["capabilities"]["experimental"]["pilcrow"][name] = true.into();
        self
    }

    /// Replaces all of the client's capabilities. `{}` is a plain LSP editor.
    pub fn capabilities(mut self, capabilities: Value) -> Self {
        self.initialize["capabilities"] = capabilities;
        self
    }

    /// Stores a session of so many messages, in a window that holds them all. A turn has 20: `Prompt N.`, a reply with
    /// 17 reads, their results, and `Answer N.`.
    pub fn stored_session(self, messages: usize) -> Self {
        let setup = self.config("context_window = 1_000_000_000").file("filler.txt", "a line of a file\n".repeat(20));
        let read =
            |reply: Reply, line| reply.call("read_file", json!({"path": "filler.txt", "offset": line, "limit": 3}));
        let mut t = setup.start();
        t.model.keep_only_latest();
        for turn in 1..=messages / 20 {
            let replies = [(1..=17).fold(say("Reading."), read), say(&format!("Answer {turn}."))];
            t.model.push(replies.map(|reply| reply.usage(1, 0, 1)));
            t.turn(&format!("Prompt {turn}.")).done();
            t.events.clear();
        }
        setup
    }

    /// Starts a server and initialises it. Its session is made when it is first needed.
    pub fn start(&self) -> Server {
        let mut server = self.spawn();
        server.initialized = server.raw("initialize", self.initialize.clone()).unwrap();
        server.link.notify("initialized", json!({}));
        server
    }

    /// Starts a server and sends it nothing.
    pub fn spawn(&self) -> Server {
        Server::spawn(self.clone())
    }
}

impl Deref for Setup {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.place
    }
}
