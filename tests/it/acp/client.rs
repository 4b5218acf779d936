//! A stand-in ACP client, which speaks raw JSON so that the wire is what is tested.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::ops::Deref;
use std::process::{Child, Stdio};
use std::sync::mpsc;

use crate::harness::*;

pub struct Client {
    pub session: Value,
    /// The result of the request that opened the session.
    pub opened: Value,
    /// The updates so far.
    pub updates: Vec<Value>,
    /// Texts that stand in front of the disk, by path in the workspace.
    pub buffers: HashMap<String, String>,
    /// The paths that were written through the client.
    pub written: Vec<String>,
    pub process: Child,
    place: Place,
    incoming: mpsc::Receiver<String>,
    last_id: u64,
}

impl Client {
    /// Starts the agent for a client with no file methods, and opens no session.
    pub fn connect(place: &Place) -> Self {
        Self::connect_with(place, json!({}))
    }

    pub fn connect_with(place: &Place, capabilities: Value) -> Self {
        let mut process = place.pilcrow(&["acp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, incoming)) = (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let (session, opened, updates, buffers, written) = Default::default();
        let mut client =
            Self { session, opened, updates, buffers, written, process, place: place.clone(), incoming, last_id: 0 };
        client.opened = client.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": capabilities}));
        client
    }

    pub fn start(place: &Place) -> Self {
        Self::connect(place).with_session()
    }

    /// With a session, for a client that reads and writes files.
    pub fn with_files(place: &Place) -> Self {
        Self::connect_with(place, json!({"fs": {"readTextFile": true, "writeTextFile": true}})).with_session()
    }

    pub fn with_session(mut self) -> Self {
        self.opened = self.call("session/new", json!({"cwd": self.root, "mcpServers": []}));
        self.session = self.opened["sessionId"].clone();
        self
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_line(&message.to_string());
    }

    pub fn send_line(&mut self, line: &str) {
        self.process.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Sends a request about the session, and does not wait.
    pub fn begin(&mut self, method: &str, mut params: Value) {
        if !self.session.is_null() {
            params["sessionId"] = self.session.clone();
        }
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
    }

    pub fn prompt(&mut self, text: &str) {
        self.begin("session/prompt", json!({"prompt": [{"type": "text", "text": text}]}));
    }

    pub fn cancel(&mut self) {
        self.send(json!({"method": "session/cancel", "params": {"sessionId": self.session}}));
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.begin(method, params);
        self.result()
    }

    /// The message of a request that must fail.
    #[track_caller]
    pub fn refused(&mut self, method: &str, params: Value) -> String {
        self.begin(method, params);
        self.response()["error"]["message"].as_str().expect("an error").to_owned()
    }

    /// Waits for the latest request's response.
    #[track_caller]
    pub fn response(&mut self) -> Value {
        let id = self.last_id;
        self.wait(|message| message["method"].is_null() && message["id"] == id)
    }

    #[track_caller]
    pub fn result(&mut self) -> Value {
        let mut response = self.response();
        assert_eq!(response["error"], Value::Null);
        response["result"].take()
    }

    #[track_caller]
    pub fn finish(&mut self) {
        assert_eq!(self.result()["stopReason"], "end_turn");
    }

    #[track_caller]
    pub fn permission(&mut self) -> Value {
        self.wait(|message| message["method"] == "session/request_permission")
    }

    /// Chooses the option of this kind.
    #[track_caller]
    pub fn answer(&mut self, request: &Value, kind: &str) {
        let option = request["params"]["options"].as_array().unwrap().iter().find(|it| it["kind"] == kind).unwrap();
        let outcome = json!({"outcome": "selected", "optionId": option["optionId"]});
        self.send(json!({"id": request["id"], "result": {"outcome": outcome}}));
    }

    /// Runs a turn in which one thing is asked and allowed, and returns the call that was asked about.
    #[track_caller]
    pub fn allow_turn(&mut self) -> Value {
        self.prompt("Go");
        let request = self.permission();
        self.answer(&request, "allow_once");
        self.finish();
        request["params"]["toolCall"].clone()
    }

    /// Waits until there has been an update that `holds`, and returns it.
    #[track_caller]
    pub fn update(&mut self, kind: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let is_it = |update: &Value| update["sessionUpdate"] == kind && holds(update);
        let earlier = self.updates.iter().find(|update| is_it(update)).cloned();
        earlier.unwrap_or_else(|| self.wait(|message| is_it(&message["params"]["update"]))["params"]["update"].take())
    }

    /// The text of all chunks of one kind.
    pub fn text(&self, kind: &str) -> String {
        let chunks = self.updates.iter().filter(|update| update["sessionUpdate"] == kind);
        chunks.map(|chunk| chunk["content"]["text"].as_str().unwrap()).collect()
    }

    /// Serves file requests until a message is `wanted`. Any other request or response fails the test.
    #[track_caller]
    pub fn wait(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let line = self.incoming.recv_timeout(PATIENCE).expect("the agent says more");
            let message: Value = serde_json::from_str(&line).unwrap();
            if message["method"] == "session/update" {
                self.updates.push(message["params"]["update"].clone());
            }
            match message["method"].as_str() {
                _ if wanted(&message) => return message,
                Some("session/update" | "$/cancel_request") => {}
                Some("fs/read_text_file" | "fs/write_text_file") => self.serve_file(&message),
                _ => panic!("did not expect {message}"),
            }
        }
    }

    fn serve_file(&mut self, request: &Value) {
        let path = std::path::Path::new(request["params"]["path"].as_str().unwrap());
        let name = path.strip_prefix(&self.root).unwrap().to_str().unwrap().to_owned();
        let result = match request["params"]["content"].as_str() {
            Some(content) => {
                self.write(&name, content);
                self.buffers.remove(&name);
                self.written.push(name);
                Some(json!({}))
            }
            None => {
                let on_disk = || std::fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                self.buffers.get(&name).cloned().or_else(on_disk).map(|content| json!({"content": content}))
            }
        };
        self.send(match result {
            Some(result) => json!({"id": request["id"], "result": result}),
            None => json!({"id": request["id"], "error": {"code": -32002, "message": "not found"}}),
        });
    }
}

impl Deref for Client {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.place
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        if std::thread::panicking() {
            let _ = self.process.kill();
            self.updates.iter().for_each(|update| eprintln!("{:.400}", update.to_string()));
        } else {
            eventually("the agent exits when its input ends", || self.process.try_wait().unwrap().is_some());
        }
    }
}
