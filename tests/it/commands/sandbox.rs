//! Auto mode's sandbox, tried on files and loopback servers that the tests make.

#![cfg(target_os = "linux")]

use std::net::TcpListener;

use pilcrow::protocol::Decision;

use super::*;

fn confined() -> Setup {
    Setup::new().mode(Mode::Auto)
}

#[track_caller]
fn assert_blocked(t: &mut Server, line: &str) {
    let result = unasked(t, line);
    assert!(!result.ok, "`{line}` worked: {}", result.output);
    assert_has(result.output, "unsandboxed");
}

#[test]
#[ignore = "needs bwrap"]
fn writes_go_only_to_the_workspace_a_temporary_folder_and_configured_folders() {
    let mut t = confined().file("../user/cache/keep", "").setting("sandbox_writable", ["~/cache", "missing"]).start();
    assert!(unasked(&mut t, "touch a ~/cache/b; echo kept > $TMPDIR/c").ok);
    assert_eq!(unasked(&mut t, "cat /tmp/c").output, "kept\n");
    assert!(t.exists("a") && t.exists("../user/cache/b"));
    assert_blocked(&mut t, "touch ~/marker");
    assert_blocked(&mut t, "ln -s ../user out && touch out/marker");
    assert_blocked(&mut t, "touch ../marker");
    assert_has(unasked(&mut t, "touch ~/other").output, "/cache, ");
    assert!(!t.exists("../user/marker") && !t.exists("../marker"));
}

#[test]
#[ignore = "needs bwrap and git"]
fn git_works_but_its_hooks_and_settings_and_pilcrows_are_read_only() {
    let setup = confined().file("a.txt", "one\n").file(".gitignore", ".env\n").file(".env", "A=1\n");
    setup.commit();
    setup.sh("rm -r .git/hooks");
    let mut t = setup.start();
    let commit = "echo two > a.txt; git status --short; git -c user.name=t -c user.email=t@example.com commit -qam two";
    assert_eq!(unasked(&mut t, commit).output, " M a.txt\n");
    for line in [
        "mkdir -p .git/hooks && touch .git/hooks/pre-commit",
        "git config core.editor x",
        "mv .git elsewhere",
        "mkdir -p .pilcrow && touch .pilcrow/config.toml",
        "touch ../home/config.toml",
    ] {
        assert_blocked(&mut t, line);
    }
    assert_eq!(t.sh("ls -A"), ".env\n.git\n.gitignore\na.txt\n");
}

#[test]
#[ignore = "needs bwrap and git"]
fn git_cannot_commit_a_hidden_file_as_empty_or_deleted() {
    for hidden in [".npmrc", "key.pem", "vault/x"] {
        let setup = confined().setting("deny", ["vault/"]).file(hidden, "fund=false\n").file("a.txt", "one\n");
        setup.commit();
        setup.sh("git config user.name t; git config user.email t@example.com");
        let mut t = setup.start();
        for line in ["git commit -qam all", "git add -A && git commit -qm all", "git stash", "git reset --hard"] {
            unasked(&mut t, &format!("echo more >> a.txt; {line}"));
            assert_eq!(t.sh(&format!("git status --short {hidden}; git log --format=%s -- {hidden}")), "t\n", "{line}");
        }
    }
}

#[test]
#[ignore = "needs bwrap"]
fn secrets_among_packages_are_hidden_and_their_certificates_are_not() {
    let certificate = "-----BEGIN CERTIFICATE-----\npublic\n-----END CERTIFICATE-----\n";
    let hidden = ["api/.env", "api/conf/key.pem", "node_modules/a/b/.npmrc", "target/debug/.env"];
    let setup = hidden.iter().fold(confined(), |setup, path| setup.file(path, "private words\n"));
    let setup = setup.file("api/pyvenv.cfg", "").file("target/CACHEDIR.TAG", "").file("node_modules/c/.env", "");
    let mut t = setup.file("api/lib/certifi/cacert.pem", certificate).start();
    assert_lacks(unasked(&mut t, &format!("cat {}", hidden.join(" "))).output, "private words");
    assert_eq!(unasked(&mut t, "cat api/lib/certifi/cacert.pem; rm -r node_modules/c").output, certificate);
}

#[test]
#[ignore = "needs bwrap"]
fn a_new_secret_far_into_a_large_workspace_is_hidden_from_the_next_command() {
    let setup = confined().file("../tmp/other/deep/er/.env", "private words\n");
    setup.sh("seq 300 | xargs mkdir; mkdir -p 1/2/deep/er");
    let mut t = setup.start();
    for change in
        ["true", "echo private words > 1/2/deep/er/.env", "rm 1/2/deep/er/.env", "mv 1/2 ../tmp; mv ../tmp/other 1/2"]
    {
        t.sh(change);
        assert_lacks(unasked(&mut t, "cat 1/2/deep/er/.env").output, "private words");
    }
}

#[test]
#[ignore = "needs bwrap"]
fn denied_files_and_credentials_are_unreadable() {
    let hidden = [".env", "a/b/key.pem", "vault/x", "../user/.ssh/id", "../user/.netrc", "../user/.npmrc", "../home/x"];
    let setup = hidden.iter().fold(confined(), |setup, path| setup.file(path, "private words\n"));
    let mut t =
        setup.setting("deny", ["vault/"]).file(".env.example", "public\n").file("../user/notes", "too\n").start();
    assert_eq!(unasked(&mut t, "cat .env.example ~/notes").output, "public\ntoo\n");
    t.write("a/.env.local", "private words\n");
    assert_lacks(unasked(&mut t, &format!("cat a/.env.local {}", hidden.join(" "))).output, "private words");
    for line in ["cat .env", "echo > .env", "rm .env", "touch vault/y"] {
        assert_blocked(&mut t, line);
    }
    assert_eq!(t.read(".env"), "private words\n");
}

#[test]
#[ignore = "needs bwrap"]
fn a_server_outside_is_reached_only_if_the_settings_allow_it() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("echo > /dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port());
    assert_blocked(&mut confined().start(), &connect);
    assert!(unasked(&mut confined().setting("sandbox_network", true).start(), &connect).ok);
}

#[test]
#[ignore = "needs bwrap"]
fn leaving_the_sandbox_asks_every_time() {
    let mut t = confined().setting("allow_commands", ["touch"]).start();
    for (decision, happens) in [(Decision::Reject, false), (Decision::Always, true), (Decision::Accept, true)] {
        t.model.push([call("run_command", json!({"command": "touch ~/marker", "unsandboxed": true})), say("Done.")]);
        assert_has(&t.turn_answering("Go", decision).approvals()[0].title, "outside the sandbox");
        assert_eq!(t.exists("../user/marker"), happens);
    }
}

#[test]
fn without_a_sandbox_that_holds_auto_mode_asks_and_says_why() {
    let confines_nothing = "#!/bin/sh\nwhile [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\"\n";
    for (folder, script, why) in [
        ("../bin", "#!/bin/sh\necho 'no namespaces' >&2; exit 1\n", "no namespaces"),
        ("../bin", confines_nothing, "wrote outside"),
        ("bin", confines_nothing, "apt install bubblewrap"),
    ] {
        let setup = confined().file(&format!("{folder}/bwrap"), script);
        let path = setup.sh(&format!("cd {folder}; chmod +x bwrap; pwd -P"));
        let mut t = setup.env("PATH", path.trim()).replies([run("echo > marker"), say("Done.")]).start();
        assert_has(t.turn_answering("Go", Decision::Reject).approvals()[0].detail.as_ref().unwrap(), why);
        assert!(!t.exists("marker"));
    }
}

#[test]
#[ignore = "needs bwrap"]
fn a_confined_command_gets_term_and_dies_with_the_server() {
    let line = format!("{}; trap 'touch cleaned; exit' TERM; echo ready; sleep 600 & wait", Pulse::HOLD);
    let mut t = confined().replies([run(&line)]).start();
    let pulse = Pulse::new(&t);
    t.send("Go");
    t.wait_for_text("ready");
    t.cancel();
    t.finish();
    eventually("the command has cleaned up", || t.exists("cleaned"));
    pulse.await_end();

    assert_has(unasked(&mut t, &format!("{}; setsid env -i sleep 600 & echo started", Pulse::HOLD)).output, "started");
    assert!(pulse.beats());
    t.kill();
    pulse.await_end();
}

#[test]
#[ignore = "needs bwrap and python3"]
fn a_confined_script_can_write_only_to_its_copies() {
    let mut t = confined().file("a.txt", "one\n").start();
    let code = format!("open({:?}, 'w').write('two')", t.path("a.txt"));
    assert_has(t.tool("script_edit", json!({"code": code, "paths": ["a.txt"]})).output, "Read-only file system");
    assert!(t.tool("script_edit", json!({"code": "open('a.txt', 'a').write('three')", "paths": ["a.txt"]})).ok);
    assert_eq!(t.read("a.txt"), "one\nthree");
}

#[test]
#[ignore = "needs bwrap, cargo, npm and pytest"]
fn the_usual_test_runners_work_with_loopback_servers_of_their_own() {
    let rust = "#[test]\nfn serves() { let it = std::net::TcpListener::bind(\"127.0.0.1:0\").unwrap();
        std::net::TcpStream::connect(it.local_addr().unwrap()).unwrap(); }";
    let node = "const server = require('http').createServer((_, reply) => reply.end('served')).listen(0, '127.0.0.1',
        async () => { console.log(await (await fetch(`http://127.0.0.1:${server.address().port}`)).text()); process.exit(); });";
    let python = "import socket\ndef test_serves(tmp_path):\n    (tmp_path / 'a').write_text('a')
    with socket.create_server(('127.0.0.1', 0)) as server:\n        socket.create_connection(server.getsockname())\n";
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap().display();
    let mut t = confined()
        .env("PATH", format!("{toolchain}:{}", std::env::var("PATH").unwrap()))
        .env("npm_config_update_notifier", "false")
        .file(".gitignore", "target\n")
        .file("Cargo.toml", "[package]\nname = \"sample\"\nedition = \"2021\"\n[workspace]\n")
        .file("src/lib.rs", rust)
        .file("package.json", r#"{"scripts": {"test": "node check.js"}}"#)
        .file("../user/.npmrc", "fund=false\n")
        .file("check.js", node)
        .file("test_sample.py", python)
        .start();
    for (line, expected) in [("cargo test --lib", "1 passed"), ("npm test", "served"), ("pytest -q", "1 passed")] {
        let result = unasked(&mut t, line);
        assert!(result.ok, "{}", result.output);
        assert_has(result.output, expected);
    }
}
