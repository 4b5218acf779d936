//! Search routing. The input is a command line from a model; nothing is run.

#![no_main]

use libfuzzer_sys::fuzz_target;
use pilcrow::tools::finding::route::parse;

fuzz_target!(|command: &str| {
    let Some(request) = meaning(command, &[]) else { return };
    for more in
        [format!("{command} \nrm a"), format!("cd a && {command}"), format!("A=1 {command}"), format!(">a {command}")]
    {
        assert_eq!(meaning(&more, &[]), None, "{more:?} does more than search");
    }

    // shlex is a second opinion on the words, but it knows neither separators nor continued lines.
    if command.contains(';') || command.contains("\\\n") || command.ends_with('\\') {
        return;
    }
    let words = shlex::split(command).expect("the quotes do not balance");
    let mut words = Vec::from_iter(words.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))));
    let quoted = words.join(" ");
    assert_eq!(meaning(&quoted, &[]).as_ref(), Some(&request), "{quoted} has the same words");
    assert_eq!(meaning(&format!("nice -n 5 {quoted}"), &["nice -n 5".into()]), Some(request), "a wrapper matters");

    for unknown in ["-delete", "--pre=cat", "-P"] {
        words.insert(1, unknown.into());
        // To rg and grep, `-delete` is `-d elete`, which is not understood either.
        assert_eq!(meaning(&words.join(" "), &[]), None, "{unknown} was passed over");
        words.remove(1);
    }
});

fn meaning(command: &str, wrappers: &[String]) -> Option<String> {
    parse(command, wrappers).map(|request| format!("{request:?}"))
}
