//! Output is plain and bounded wherever it goes.

use std::os::unix::fs::PermissionsExt;

use super::*;

pub(super) fn spill_file(output: &str) -> &str {
    output.split_whitespace().find(|word| word.ends_with(".txt")).expect("the marker names a file")
}

pub(super) fn streamed(t: &Server) -> String {
    let pieces = t.events.iter().filter_map(|event| match &event.kind {
        EventKind::ToolOutput { text, .. } => Some(text.as_str()),
        _ => None,
    });
    pieces.collect()
}

#[test]
fn output_streams_while_the_command_runs_without_waiting_for_a_line_end() {
    let line = format!("printf one; sleep 0.01; printf ' two'; {AWAIT_GO}; echo ' three'");
    let mut t = unconfined().replies([run(&line), say("Done.")]).start();
    t.send("Go");
    t.wait_for_text("one two");
    t.write("go", "");
    t.finish().done();
    assert_eq!(streamed(&t), "one two three\n");
}

#[test]
fn escapes_and_invalid_bytes_reach_nobody() {
    let mut t = unconfined().start();
    let result = unasked(&mut t, r"printf '\033[31mred\033[0m\033]0;title\007 caf\351\r\n'");
    assert_eq!(result.output, "red caf\u{fffd}\n");
    assert_eq!(streamed(&t), result.output);
}

#[test]
fn long_output_is_cut_and_the_model_can_read_the_rest() {
    let mut t = unconfined().start();
    let output = unasked(&mut t, "seq 100000").output;
    assert!(output.len() < 31_000 && output.starts_with("1\n2\n") && output.ends_with("99999\n100000\n"));
    let file = spill_file(&output);
    assert_eq!(t.read(file), t.sh("seq 100000"));
    assert_eq!(t.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(t.tool("read_file", json!({"path": file, "offset": 50_000, "limit": 3})).output, "50001");
    t.stop();
    eventually("the spill file is gone", || !t.exists(file));
}

#[test]
fn half_a_gigabyte_floods_neither_memory_nor_disk_nor_client() {
    let mut t = unconfined().start();
    let result = unasked(&mut t, "yes 'a line of output' | head -c 500000000; echo; echo LAST; exit 3");
    assert!(result.output.len() < 31_000);
    assert!(result.output.ends_with("LAST\n[exit code 3]"), "{}", result.output);
    assert_has(&result.output, "of 500000006 bytes");
    assert_eq!(t.path(spill_file(&result.output)).metadata().unwrap().len(), 32 << 20);
    assert!(streamed(&t).len() < 20_000_000 && streamed(&t).ends_with("LAST\n"));
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string(format!("/proc/{}/status", t.pid())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        assert!(peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() < 100_000, "{peak}");
    }
}
