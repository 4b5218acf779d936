//! Keeps the generated files in step with the types that they are made from.

use std::fs;
use std::path::Path;

use pilcrow::protocol::method;

fn check(file: &str, fresh: &serde_json::Value) {
    let (path, fresh) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(file), format!("{fresh:#}\n"));
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&path, &fresh).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == fresh, "{file} is out of date; run scripts/generate");
}

#[test]
fn the_protocol_schema_is_current() {
    check("schema/protocol.json", &method::schema());
}
