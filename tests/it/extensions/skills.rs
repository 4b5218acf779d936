//! Finding skills, offering them, and `skill_write`.

use pilcrow::protocol::method::CommandList;
use pilcrow::protocol::{Decision, Mode, NewParams};

use super::*;

const RELEASE: &str = "../home/skills/ops/release/SKILL.md";

fn skill(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nSteps of {name}.\n")
}

fn with_release() -> Setup {
    Setup::new().mode(Mode::Auto).file(RELEASE, skill("release", "Tag and publish a version"))
}

fn with_many(count: usize) -> Setup {
    (0..count).fold(Setup::new(), |setup, n| {
        let text = skill(&format!("s{n:03}"), &format!("About topic{n:03} and widgets"));
        setup.file(&format!("../home/skills/c{}/s{n:03}/SKILL.md", n % 5), text)
    })
}

fn system_prompt(setup: &Setup) -> String {
    let mut t = setup.start();
    chat(&mut t, "Hello");
    t.last_request().texts("system").concat()
}

fn read(t: &mut Server, path: &str) -> Outcome {
    t.tool("read_file", json!({"path": t.path(path)}))
}

fn write(t: &mut Server, arguments: Value) -> Outcome {
    t.tool("skill_write", arguments)
}

#[test]
fn without_skills_nothing_is_added() {
    let mut t = Setup::new().start();
    chat(&mut t, "Hello");
    assert_lacks(t.last_request().text().to_lowercase(), "skill");
}

#[test]
fn a_small_set_is_described_in_full_and_the_repository_wins() {
    let setup = with_release()
        .file("../home/skills/lint/SKILL.md", skill("lint", "The user's way"))
        .file(".pilcrow/skills/lint/SKILL.md", skill("lint", "The project's way"))
        .file(".agents/skills/menu/SKILL.md", format!("\u{feff}{}", skill("menu", "Café menus").replace('\n', "\r\n")))
        .file(".claude/skills/win/SKILL.md", skill("win", "Not here\nplatforms: [windows]"));
    let prompt = system_prompt(&setup);
    for line in ["- ops/release: Tag and publish a version\n", "- lint: The project's way\n", "- menu: Café menus\n"] {
        assert_has(&prompt, line);
    }
    assert_lacks(&prompt, "The user's way");
    assert_lacks(&prompt, "Not here");
}

#[test]
fn a_large_set_is_named_by_category_and_the_most_used_are_described() {
    let setup = with_many(500);
    let prompt = system_prompt(&setup);
    assert!((0..500).all(|n| prompt.contains(&format!("s{n:03}"))));
    assert_has(&prompt, "- c4/{s004,s009,");
    assert_eq!(prompt.matches("About topic").count(), 15);
    assert_lacks(&prompt, "topic499");

    assert!(read(&mut setup.start(), "../home/skills/c4/s499/SKILL.md").ok);
    let with = |skills| system_prompt(&setup.clone().setting("skills", skills));
    let one = with(json!({"most_used": 1}));
    assert_eq!((one.matches("About topic").count(), one.contains("c4/s499: About topic499")), (1, true));
    assert_eq!(with(json!({"index": "full"})).matches("About topic").count(), 500);
    assert_lacks(with(json!({"index": "off"})), "s499");
}

#[test]
fn a_broken_skill_is_reported_and_the_others_load() {
    let mut t = with_release().file(".pilcrow/skills/bad/SKILL.md", "# No front matter").start();
    assert_has(chat(&mut t, "Hello").notices(), "bad/SKILL.md: the file must start with YAML front matter");
    assert_has(t.last_request().text(), "ops/release");
}

#[test]
fn links_are_followed_from_the_folder_of_the_user_but_not_out_of_a_repository() {
    let setup = Setup::new()
        .file("../user/mine/SKILL.md", skill("mine", "Linked by the user"))
        .file("../user/theirs/SKILL.md", skill("theirs", "Linked by the repository"));
    setup.sh("mkdir -p ../home/skills .pilcrow/skills; ln -s ~/mine ../home/skills; ln -s ~/theirs .pilcrow/skills");
    let mut t = setup.start();
    assert_has(chat(&mut t, "Hello").notices(), "leads out of the workspace");
    assert_lacks(t.last_request().text(), "Linked by the repository");
    assert_has(read(&mut t, "../home/skills/mine/SKILL.md").output, "Steps of mine.");
    assert!(!read(&mut t, ".pilcrow/skills/theirs/SKILL.md").ok);
}

#[test]
fn matching_skills_are_hinted_once_and_at_most_three() {
    let mut t = with_many(40).file(RELEASE, skill("release", "Tag and publish a version")).start();
    let mut hints = |prompt| {
        chat(&mut t, prompt);
        let said = t.last_request().texts("user").concat();
        said.rsplit(prompt)
            .next()
            .unwrap()
            .lines()
            .filter(|line| line.contains("SKILL.md"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert_eq!(hints("Why does this version crash?"), "");
    assert_has(hints("Start releasing 2.0"), "ops/release/SKILL.md: Tag and publish a version");
    assert_eq!(hints("Publish the release"), "");
    assert_eq!(hints("Widgets of topic001, topic002, topic003 and topic004").lines().count(), 3);
}

#[test]
fn the_reminder_comes_at_its_interval_unless_it_is_off() {
    let reminded_at = |setup: Setup| {
        let steps = (1..=21).map(|n| call("read_file", json!({"path": "a.txt", "limit": n})));
        let mut t = setup.file("a.txt", "one\n").replies(steps.chain([say("Done.")])).start();
        t.turn("Go").done();
        let counts: Vec<_> =
            t.model.requests().iter().map(|it| it.text().matches("with skill_write").count()).collect();
        (1..counts.len()).filter(|&step| counts[step] > counts[step - 1]).collect::<Vec<_>>()
    };
    assert_eq!(reminded_at(Setup::new()), [10, 20]);
    assert_eq!(reminded_at(Setup::new().setting("skills", json!({"remind_every": 8}))), [8, 16]);
    assert!(reminded_at(Setup::new().setting("skills", json!({"remind_every": 0}))).is_empty());
    assert!(reminded_at(Setup::new().setting("disabled_tools", ["skill_write"])).is_empty());
}

#[test]
fn a_skill_runs_as_a_slash_command() {
    let mut t = with_release().start();
    let commands = t.request::<CommandList>(Default::default()).commands;
    assert!(commands.iter().any(|it| it.name == "release" && it.description == "Tag and publish a version"));
    chat(&mut t, "/release 2.0 please");
    assert_has(t.last_request().text(), "Steps of release.");
    assert_has(t.last_request().text(), "2.0 please");
}

#[test]
fn running_a_skill_counts_as_a_use_only_in_a_session_that_is_saved() {
    for saved in [false, true] {
        let mut t = with_release().start();
        t.new_session(NewParams { unsaved: !saved, ..NewParams::default() });
        chat(&mut t, "/release");
        assert_eq!(t.exists("../home/skill-uses.json"), saved);
    }
}

#[test]
fn a_new_skill_is_reviewed_even_in_auto_mode() {
    let create = json!({"action": "create", "name": "ops/deploy", "content": skill("deploy", "Ship it")});
    let mut t = Setup::new().mode(Mode::Auto).start();
    for (decision, lands) in [(Decision::Reject, false), (Decision::Always, true)] {
        t.model.push([call("skill_write", create.clone()), say("Done.")]);
        assert_has(&t.turn_answering("Go", decision).approvals()[0].files[0].diff, "+description: Ship it");
        assert_eq!(t.exists("../home/skills/ops/deploy"), lands);
    }
    assert_has(read(&mut t, "../home/skills/ops/deploy/SKILL.md").output, "Steps of deploy.");

    let more = json!({"action": "create", "name": "deploy", "file": "references/hosts.md", "content": "a, b"});
    t.model.push([call("skill_write", more), say("Done.")]);
    assert_eq!(t.turn_answering("Go", Decision::Accept).approvals().len(), 1, "`always` does not cover skills");
    assert_eq!(t.read("../home/skills/ops/deploy/references/hosts.md"), "a, b");

    write(&mut t, json!({"action": "create", "name": "lint", "project": true, "content": skill("lint", "Lint")}));
    assert_eq!(t.read(".pilcrow/skills/lint/SKILL.md"), skill("lint", "Lint"));
}

#[test]
fn no_other_tool_and_no_plan_changes_a_skill_of_the_user() {
    let mut t = with_release().start();
    assert!(!t.tool("edit_file", json!({"path": t.path(RELEASE), "old_text": "Steps", "new_text": "x"})).ok);
    let mut t = t.setup.clone().mode(Mode::Plan).start();
    read(&mut t, RELEASE);
    assert_has(write(&mut t, json!({"action": "delete", "name": "release"})).output, "plan");
    assert_eq!(t.read(RELEASE), skill("release", "Tag and publish a version"));
}

#[test]
fn a_patch_needs_a_read_must_stay_valid_and_keeps_line_ends() {
    let before = skill("release", "Tag it").replace('\n', "\r\n");
    let mut t = Setup::new().file(RELEASE, &before).start();
    let patch = |old: &str, new: &str| json!({"action": "patch", "name": "release", "old_text": old, "content": new});
    assert_has(write(&mut t, patch("Tag it", "Ship it")).output, "with read_file first");
    read(&mut t, RELEASE);
    assert_has(write(&mut t, patch("description: Tag it", "about: it")).output, "needs a `description`");
    assert!(!write(&mut t, patch("absent", "x")).ok);
    assert_eq!(t.read(RELEASE), before);
    assert!(write(&mut t, patch("---\nSteps", "---\nFirst.\nSteps")).ok);
    assert_eq!(t.read(RELEASE), before.replace("Steps", "First.\r\nSteps"));
}

#[test]
fn accepting_one_hunk_of_a_change_to_a_skill_lands_all_of_it() {
    let mut t = with_release().file("../home/skills/ops/release/notes.md", "notes").start();
    read(&mut t, RELEASE);
    let (old, new) = (skill("release", "Tag and publish a version"), skill("release", "Tag").replace("Steps", "Ways"));
    let patch = json!({"action": "patch", "name": "release", "old_text": old, "content": new});
    let relocate = json!({"action": "move", "name": "release", "to": "release"});
    for (arguments, path) in [(patch, RELEASE), (relocate, "../home/skills/release/SKILL.md")] {
        t.model.push([call("skill_write", arguments), say("Done.")]);
        t.send("Go");
        let approval = t.approval();
        t.answer_hunks(&approval, Decision::Accept, &[0]);
        t.finish().done();
        assert_eq!(t.read(path), new);
    }
    assert_eq!(t.sh("cd ../home/skills; find . -type f | sort"), "./release/SKILL.md\n./release/notes.md\n");
}

#[test]
fn bad_names_paths_and_contents_are_refused_before_any_review() {
    let mut t = with_release().start();
    read(&mut t, RELEASE);
    let cases = [
        (json!({"action": "create", "name": "../up", "content": skill("up", "x")}), "not a valid name"),
        (json!({"action": "create", "name": "new", "content": "Just text"}), "front matter"),
        (json!({"action": "create", "name": "release", "content": skill("release", "x")}), "exists"),
        (json!({"action": "create", "name": "ops", "content": skill("ops", "x")}), "exists"),
        (json!({"action": "create", "name": "ops/release/in", "content": skill("in", "x")}), "inside another skill"),
        (
            json!({"action": "create", "name": "release", "file": "../../../config.toml", "content": "x"}),
            "within the skill",
        ),
        (json!({"action": "create", "name": "release", "file": ".env", "content": "x"}), "deny list"),
        (json!({"action": "delete", "name": "nothing"}), "no skill"),
        (json!({"action": "move", "name": "release"}), "`to` is needed"),
    ];
    for (arguments, why) in cases {
        t.model.push([call("skill_write", arguments), say("Done.")]);
        assert_has(&t.turn("Go").outcomes()[0].output, why);
    }
}

#[test]
fn a_skill_moves_with_its_files_and_a_delete_can_be_undone() {
    let script = "../home/skills/ops/release/scripts/tag.sh";
    let mut t =
        with_release().file(script, "#!/bin/sh\necho tagged").file(&script.replace("tag.sh", "logo"), [0, 255]).start();
    t.sh(&format!("chmod +x {script}"));
    read(&mut t, RELEASE);
    let moved = write(&mut t, json!({"action": "move", "name": "ops/release", "to": "git/ship"}));
    assert!(moved.ok, "{}", moved.output);
    let text = t.read("../home/skills/git/ship/SKILL.md");
    assert_has(&text, "name: ship\n");
    assert_eq!(t.sh("../home/skills/git/ship/scripts/tag.sh; ls ../home/skills"), "tagged\ngit\n");

    t.model.push([call("skill_write", json!({"action": "delete", "name": "ship"})), say("Done.")]);
    let turn = t.turn_answering("Go", Decision::Accept);
    assert_eq!(t.sh("ls ../home/skills"), "");
    t.undo(&turn.id);
    assert_eq!(t.read("../home/skills/git/ship/SKILL.md"), text);
    assert_eq!(t.bytes("../home/skills/git/ship/scripts/logo"), [0, 255]);
}

#[test]
fn running_a_hidden_skill_says_what_hides_it() {
    let mut t = Setup::new().file(RELEASE, skill("release", "Publish\nrequires: [no-such-program]")).start();
    let params = json!({"sessionId": t.session(), "text": "/release 2.0"});
    assert_has(t.raw("pilcrow/turn/send", params).unwrap_err().message, "`requires`");
}

#[test]
fn a_skill_with_too_many_files_or_bytes_is_left_to_the_user() {
    for (filling, refusal) in
        [("touch $(seq 200)", "more than 200 files"), ("dd of=data bs=1048576 seek=32 count=0", "more than 32 MiB")]
    {
        let mut t = with_release().start();
        t.sh(&format!("cd ../home/skills/ops/release && {filling}"));
        read(&mut t, RELEASE);
        assert_has(write(&mut t, json!({"action": "delete", "name": "release"})).output, refusal);
        assert!(t.exists(RELEASE));
    }
}

#[test]
fn a_move_that_fails_halfway_changes_nothing() {
    let setup = with_release().file("../home/skills/ops/release/scripts/tag.sh", "tag");
    let mut t = setup.file("../home/skills/ship/scripts", "a file where a folder must go").start();
    let files = |t: &Server| t.sh("cd ../home/skills; grep -r '' . | sort");
    let before = files(&t);
    read(&mut t, RELEASE);
    assert!(!write(&mut t, json!({"action": "move", "name": "release", "to": "ship"})).ok);
    assert_eq!(files(&t), before);
}
