//! Recording exchanges, and replaying those of real servers with no server.

use std::fs;
use std::path::Path;

use super::local::{self, ENDPOINTS};
use super::rig::*;
use crate::harness::*;

fn exchanges(folder: &Path) -> Vec<Value> {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    files.iter().map(|file| serde_json::from_slice(&fs::read(file).unwrap()).unwrap()).collect()
}

fn reply(exchange: &Value) -> Reply {
    let lines = exchange["response"].as_array().unwrap().iter().map(|line| line.as_str().unwrap().to_owned());
    lines.fold(Reply::http(exchange["status"].as_u64().unwrap() as u16, "text/plain"), Reply::raw)
}

#[test]
fn real_servers_recordings_replay_with_the_same_requests() {
    for endpoint in ENDPOINTS {
        let recorded =
            exchanges(&Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/recordings").join(endpoint.name));
        let setup = Setup::new().replies(recorded.iter().map(reply));
        setup.model.route("/api/show", Reply::json(&json!({})));
        local::call_and_result(&mut endpoint.rig(setup.clone(), &setup.model.origin()));

        let sent: Vec<_> = setup.model.requests().iter().map(|sent| (json!(sent.path), sent.json())).collect();
        let expected: Vec<_> =
            recorded.iter().map(|exchange| (exchange["path"].clone(), exchange["request"].clone())).collect();
        assert_eq!(sent, expected, "record {} again; docs/providers.md has the command", endpoint.name);
    }
}

#[test]
fn a_recording_holds_each_exchange_and_no_key() {
    let setup = Setup::new().env("PILCROW_API_KEY", "dummy-key-41");
    let folder = setup.path("recorded");
    let mut rig = Rig::new(setup.env("PILCROW_RECORD", &folder));
    rig.ask("My key is dummy-key-41", [Reply::error(401, "dummy-key-41 is wrong")]).failure();
    rig.ask("Again", [say("é").text("😀")]).ok();

    let recorded = exchanges(&folder);
    assert_eq!(Vec::from_iter(recorded.iter().map(|exchange| &exchange["status"])), [401, 200]);
    assert_lacks(json!(recorded).to_string(), "dummy-key-41");
    assert_eq!(Rig::new(Setup::new()).ask("Hi", [reply(&recorded[1])]).ok().reply.text(), "é😀");
}
