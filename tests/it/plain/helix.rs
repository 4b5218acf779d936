//! Real Helix, in tmux, with the configuration that is shipped.

use std::path::Path;

use crate::clients::tmux::Tmux;
use crate::harness::*;

const SOURCE: &str = "def total(prices):\n    # pilcrow: add 20% tax\n    return sum(prices)\n";

fn helix(setup: &Setup, file: &str) -> Tmux {
    setup.sh("hx --version");
    setup.write("../user/.config/helix/languages.toml", include_str!("../../../editors/helix/languages.toml"));
    setup.write("../user/.config/helix/config.toml", include_str!("../../../editors/helix/config.toml"));
    // Only these two programs are found, so none of the machine's language servers adds its actions.
    let folder = Path::new(env!("CARGO_BIN_EXE_pilcrow")).parent().unwrap().display();
    let tmux = Tmux::start(setup, &format!("hx=$(command -v hx); PATH='{folder}:/usr/bin:/bin' \"$hx\" '{file}'"));
    tmux.wait_for("NOR");
    tmux
}

/// Opens the menu of code actions until it has `first`, and takes its first item.
#[track_caller]
fn act(tmux: &Tmux, first: &str) {
    let title = format!("pilcrow: {first}");
    // The comment in the file reads the same as its action.
    let has_menu = |screen: &str| screen.lines().any(|line| line.replace(&format!("# {title}"), "").contains(&title));
    // Helix says this until the server has started.
    let is_early =
        |screen: &str| screen.contains("No code actions") || screen.contains("No configured language server");
    eventually(&title, || {
        tmux.press(&["Space", "a"]);
        let is_open = has_menu(&tmux.wait_until(&title, |screen| has_menu(screen) || is_early(screen)));
        if !is_open {
            tmux.press(&["Escape"]);
            tmux.wait_until("no message", |screen| !is_early(screen));
        }
        is_open
    });
    tmux.press(&["Enter"]);
}

#[test]
#[ignore = "needs Helix and tmux"]
fn a_whole_turn_runs_from_a_comment() {
    let replies = [
        edit("shop [1].py", "    # pilcrow: add 20% tax\n    return sum(prices)", "    return sum(prices) * 1.2"),
        run("cp 'shop [1].py' seen"),
        say("The total now has tax."),
    ];
    let setup = Setup::new().file("shop [1].py", SOURCE).replies(replies);
    let hx = helix(&setup, "shop [1].py");
    hx.press(&["j"]);
    act(&hx, "add 20% tax");
    hx.wait_for("+    return sum(prices) * 1.2");
    assert_eq!(setup.read("shop [1].py"), SOURCE);
    act(&hx, "Accept this hunk");

    let screen = hx.wait_for("Save shop [1].py first");
    assert_has(&screen, "2      return sum(prices) * 1.2");
    hx.enter(":w");
    hx.wait_for("written");
    act(&hx, "Accept the command");
    eventually("the model has the command's result", || setup.model.unused() == 0);
    assert_eq!(setup.read("seen"), "def total(prices):\n    return sum(prices) * 1.2\n");

    hx.wait_for("The total now has tax.");
    act(&hx, "Undo this hunk");
    hx.wait_for("# pilcrow: add 20% tax");
    hx.enter(":wq");
    hx.wait_for("exit=0");
    assert_eq!(setup.read("shop [1].py"), SOURCE);
}

#[test]
#[ignore = "needs Helix and tmux"]
fn the_chat_keeps_a_draft_that_is_typed_while_the_reply_streams() {
    let hold = pilcrow::client::model::Hold::default();
    let reply = (0..20).fold(say("It adds 😀").hold(&hold), |reply, _| reply.text(" up"));
    let setup = Setup::new().file("shop.py", "x = 1\r\n").replies([reply.text(" prices."), say("Any time.")]);
    let hx = helix(&setup, "shop.py");
    act(&hx, "Open the chat");
    hx.wait_for("Type below");
    hx.wait_for(" 5:1");
    hx.press(&["i", "What is it?", "Escape"]);
    hx.wait_until("normal mode", |screen| screen.contains("What is it?") && !screen.contains("INS"));
    act(&hx, "Send");
    hx.wait_for("It adds");

    hx.press(&["i", "Thank"]);
    hold.release();
    hx.press(&[" you, é", "Escape"]);
    hx.wait_until("the reply", |screen| screen.contains("prices.") && screen.contains("é") && !screen.contains("INS"));
    hx.press(&["Space", "i", "s"]);
    hx.wait_for("Any time.");
    assert_eq!(setup.last_request().texts("user").last().unwrap(), "Thank you, é");
}
