//! Proxies, certificates and the reuse of connections.

use pilcrow::protocol::NewParams;

use super::relay::{Relay, Scheme, authority};
use super::rig::*;
use crate::harness::*;

#[test]
fn a_certificate_is_refused_until_its_authority_is_supplied() {
    let (ours, setup) = (authority(), Setup::new().file("other.pem", authority().pem()));
    setup.write("ca.pem", ours.pem());
    let (ca, other) = (setup.path("ca.pem"), setup.path("other.pem"));
    let ask = |relay: &Relay, setup: Setup| {
        setup.model.otherwise(|_| say("ok"));
        Rig::new(setup.env("PILCROW_BASE_URL", &relay.url)).ask("Hi", [])
    };
    let relay = Relay::to(&setup, Scheme::Https, &ours, "127.0.0.1");
    let refused = ask(&relay, setup.clone().env("SSL_CERT_FILE", &other));
    assert_has(refused.failure(), "was refused (invalid peer certificate: UnknownIssuer); to trust its authority");
    assert_eq!(refused.retries, []);
    ask(&relay, setup.clone().env("SSL_CERT_FILE", &ca)).ok();
    ask(&relay, setup.clone().setting("ca_file", &ca)).ok();
    setup.write("windows.pem", format!("\u{feff}{}", ours.pem().replace('\n', "\r\n")));
    ask(&relay, setup.clone().setting("ca_file", setup.path("windows.pem"))).ok();

    let misnamed = Relay::to(&setup, Scheme::Https, &ours, "other.test");
    assert_has(ask(&misnamed, setup.clone().setting("ca_file", &ca)).failure(), "not valid for name");
}

#[test]
fn certificates_are_read_only_for_https() {
    let setup = Setup::new().file("ca.pem", "not a certificate");
    let setup = setup.clone().setting("ca_file", setup.path("ca.pem"));
    Rig::new(setup.clone()).ask("Hi", [say("ok")]).ok();
    let secure = setup.model.origin().replace("http", "https");
    assert_has(Rig::refusal(setup.env("PILCROW_BASE_URL", secure)), "holds no PEM certificate");
}

#[test]
fn a_handshake_that_is_never_answered_names_the_time_limit() {
    let (silent, setup) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), Setup::new());
    setup.write("ca.pem", authority().pem());
    let setup = setup.clone().env("SSL_CERT_FILE", setup.path("ca.pem")).setting("connect_timeout_ms", 50);
    let mut rig = Rig::new(setup.env("PILCROW_BASE_URL", format!("https://{}/v1", silent.local_addr().unwrap())));
    assert_has(rig.ask("Hi", []).failure(), "`connect_timeout_ms`");
}

#[test]
fn the_proxy_is_used_for_every_host_that_no_proxy_leaves_to_it() {
    let proxy = Setup::new();
    let setup = Setup::new().env("HTTP_PROXY", proxy.model.origin()).env("NO_PROXY", "127.0.0.1,.internal.test");
    Rig::new(setup.clone()).ask("Hi", [say("direct")]).ok();
    assert!(proxy.model.requests().is_empty());

    proxy.model.push([say("proxied")]);
    let heard = Rig::new(setup.env("PILCROW_BASE_URL", "http://model.test/v1")).ask("Hi", []).ok();
    assert_eq!(heard.reply.text(), "proxied");
    assert_eq!(proxy.last_request().headers["host"], "model.test");
}

#[test]
fn a_servers_requests_share_one_connection_and_one_reading_of_the_certificates() {
    for scheme in [Scheme::Http, Scheme::Https, Scheme::Http2] {
        let (relay, setup) = Relay::trusted(Setup::new().file("a", "text"), scheme);
        let mut t = setup.start();
        for _ in 0..2 {
            t.new_session(NewParams::default());
            t.model.push((1..10).map(|limit| call("read_file", json!({"path": "a", "limit": limit}))));
            t.model.push([say("ok")]);
            t.turn("Go").done();
            t.write("../home/ca.pem", "no longer a certificate");
        }
        assert_eq!(relay.connections(), 1, "{scheme:?}");
    }
}

#[test]
fn a_cancel_over_http2_ends_the_request_and_keeps_the_connection() {
    let hold = pilcrow::client::model::Hold::default();
    let (relay, setup) = Relay::trusted(Setup::new().replies([say("One").hold(&hold), say("ok")]), Scheme::Http2);
    let mut t = setup.start();
    t.send("Hi");
    t.wait_for_text("One");
    t.cancel();
    t.finish();
    assert!(hold.hung_up(PATIENCE));
    assert_eq!((t.turn("Again").done().text(), relay.connections()), ("ok".into(), 1));
}
