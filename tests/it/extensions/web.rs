//! `web_fetch`, against sites on loopback.

use pilcrow::client::model::ScriptedModel;
use pilcrow::protocol::{Decision, EndReason};

use super::*;

fn site(pages: impl IntoIterator<Item = (&'static str, Reply)>) -> ScriptedModel {
    let site = ScriptedModel::start().unwrap();
    pages.into_iter().for_each(|(path, page)| site.route(path, page));
    site
}

fn html(body: &str) -> Reply {
    Reply::http(200, "text/html; charset=utf-8").raw(body.to_owned())
}

fn redirect(to: &str) -> Reply {
    Reply::http(302, "text/html").header("location", to)
}

fn at(site: &ScriptedModel, path: &str) -> Value {
    json!({"url": site.origin() + path})
}

fn host(site: &ScriptedModel) -> String {
    site.origin().replace("http://", "")
}

#[test]
fn a_host_is_asked_about_once_and_its_pages_come_as_markdown() {
    let site = site([("/a", html("<h1>Zoë</h1><script>x()</script>")), ("/b", redirect("/a"))]);
    let both = call("web_fetch", at(&site, "/a")).call("web_fetch", at(&site, "/b"));
    let mut t = Setup::new().replies([both, call("web_fetch", at(&site, "/a")), say("Done.")]).start();
    let asked = t.turn_answering("Go", Decision::Accept).done().approvals();
    assert_eq!(
        asked.iter().map(|it| it.title.clone()).collect::<Vec<_>>(),
        [format!("Fetch pages from {}", host(&site))]
    );
    assert_eq!(t.tool_results(), vec![format!("{}/a\n\n# Zoë", site.origin()); 3]);
}

#[test]
fn a_redirect_to_another_host_asks_again() {
    let other = site([("/", html("private"))]);
    let first = site([("/", redirect(&other.origin()))]);
    let mut t = Setup::new().setting("allow_hosts", [host(&first)]).start();
    for decision in [Decision::Reject, Decision::Accept] {
        t.model.push([call("web_fetch", at(&first, "/")), say("Done.")]);
        let turn = t.turn_answering("Go", decision);
        assert_eq!(turn.approvals().len(), 1);
        assert_has(&turn.approvals()[0].title, &host(&other));
        assert_eq!(turn.outcomes()[0].output.contains("private"), decision == Decision::Accept);
    }
}

#[test]
fn what_cannot_be_fetched_says_why() {
    let site = site([
        ("/loop", redirect("/loop")),
        ("/file", redirect("file:///a.txt")),
        ("/gone", Reply::http(404, "text/html").raw("<p>Moved to v2</p>")),
        ("/pdf", Reply::http(200, "application/pdf").raw("%PDF")),
    ]);
    let mut t = Setup::new().start();
    let cases = [
        (at(&site, "/loop"), "more than 10 times"),
        (at(&site, "/file"), "only http:// and https://"),
        (at(&site, "/gone"), "404 Not Found\nMoved to v2"),
        (at(&site, "/pdf"), "application/pdf, which is not text"),
        (json!({"url": "docs/a.html"}), "not a full URL"),
    ];
    for (arguments, why) in cases {
        let outcome = t.tool("web_fetch", arguments);
        assert!(!outcome.ok);
        assert_has(outcome.output, why);
    }
}

#[test]
fn an_endless_page_is_bounded() {
    let site = site([("/", Reply::http(200, "text/plain").raw("some words\n".repeat(600_000)).stall())]);
    let output = Setup::new().start().tool("web_fetch", at(&site, "/")).output;
    assert_has(&output, "only the first 5 MiB");
    assert!(output.len() < 50_000, "{}", output.len());
}

#[test]
fn cancel_stops_a_page_that_stalls() {
    let site = site([("/", html("<p>").stall())]);
    let mut t = Setup::new().replies([call("web_fetch", at(&site, "/"))]).start();
    t.send("Go");
    let approval = t.approval();
    t.accept(&approval);
    t.cancel();
    assert_eq!(t.finish().reason, EndReason::Cancelled);
}
