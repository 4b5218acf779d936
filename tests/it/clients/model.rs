//! The scripted model, which the other tests rely on.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use pilcrow::client::model::Hold;

use crate::harness::*;

fn post(place: &Place, body: &str) -> BufReader<TcpStream> {
    let mut stream = TcpStream::connect(place.model.origin().trim_start_matches("http://")).unwrap();
    let head = "POST /v1/chat/completions HTTP/1.1\r\nhost: a\r\nconnection: close";
    write!(stream, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    BufReader::new(stream)
}

#[test]
fn a_held_reply_sends_its_start_and_sees_the_client_hang_up() {
    let hold = Hold::default();
    let t = Setup::new().replies([say("first").hold(&hold).text("second")]);
    assert!(post(&t, r#"{"stream": true}"#).lines().any(|line| line.unwrap().contains("first")));
    assert!(hold.hung_up(PATIENCE));
}

#[test]
fn a_cut_reply_sends_its_start_and_no_end() {
    let t = Setup::new().replies([say("first").cut()]);
    let mut response = String::new();
    post(&t, r#"{"stream": true}"#).read_to_string(&mut response).unwrap();
    assert_has(&response, "first");
    assert_lacks(&response, "[DONE]");
}
