//! Decides whether a command line runs without asking, and what "always" would remember.

use super::shell::{Word, simple_commands};

/// Ends an entry that allows no further arguments.
const EXACT: &str = " $";

/// Builtins that set variables, or read an argument as a variable's name, which bash evaluates as code.
const ASSIGNING: &str =
    "alias declare export getopts hash let local mapfile read readarray readonly typeset unset wait";
/// Programs that are granted with any arguments.
const HARMLESS: &str = "basename cat cd cmp cut df diff dirname du echo false grep head jq ls nl printf pwd pytest \
    realpath seq sleep stat tail tr true wc which";
/// Programs that are granted by subcommand.
const WITH_SUBCOMMANDS: &str = "bun bundle cargo composer deno docker dotnet gh git go gradle gradlew just kubectl make \
    mix mvn npm npx pip pip3 pnpm poetry rake rustup swift uv yarn zig";
/// Subcommands, and Python's `-m`, that say nothing until the next word.
const INCOMPLETE: &str = "-m compose dlx exec issue pr run run-script stash tool x";
/// Programs and subcommands whose further arguments can run anything, destroy work or send it away.
const DANGEROUS: &str = ". api awk bash branch builtin checkout chmod chown clean command config cp curl dash dd delete \
    doas env eval exec find fish install kill ln mv nice node nohup perl php pkill publish push python python3 rebase \
    reset restore rm rsync ruby scp sed setsid sh source ssh sudo tar tee time timeout trap truncate watch wget xargs zsh";

/// Command prefixes, from the settings and from the user's grants.
pub struct Allowlist(Vec<Entry>);

struct Entry {
    words: Vec<String>,
    exact: bool,
}

impl Allowlist {
    pub fn new<'a>(entries: impl IntoIterator<Item = &'a String>) -> Self {
        let parse = |entry: &String| {
            let words = shlex::split(entry.strip_suffix(EXACT).unwrap_or(entry)).filter(|words| !words.is_empty())?;
            Some(Entry { words, exact: entry.ends_with(EXACT) })
        };
        Self(entries.into_iter().filter_map(parse).collect())
    }

    /// Whether every command in the line is allowed, and the line has nothing but those commands.
    pub fn allows(&self, line: &str) -> bool {
        !self.0.is_empty() && commands(line).is_some_and(|all| all.iter().all(|words| self.covers(words)))
    }

    /// The narrowest sensible entries that would make the line allowed, if any would.
    pub fn wanted(&self, line: &str) -> Option<Vec<String>> {
        let mut entries = Vec::new();
        for words in commands(line)?.iter().filter(|words| !self.covers(words)) {
            let entry = narrow(words)?;
            if !entries.contains(&entry) {
                entries.push(entry);
            }
        }
        (!entries.is_empty()).then_some(entries)
    }

    /// The entries, for a person or a model to read.
    pub fn describe(&self) -> String {
        let describe = |entry: &Entry| {
            let words = shlex::try_join(entry.words.iter().map(String::as_str)).unwrap_or_default();
            if entry.exact { format!("{words} (exactly)") } else { words }
        };
        if self.0.is_empty() { "none".to_owned() } else { self.0.iter().map(describe).collect::<Vec<_>>().join(", ") }
    }

    fn covers(&self, words: &[Word]) -> bool {
        self.0.iter().any(|entry| {
            (if entry.exact { words.len() == entry.words.len() } else { words.len() >= entry.words.len() })
                && entry.words.iter().zip(words).all(|(wanted, word)| word.literal && word.text == *wanted)
        })
    }
}

/// The line's commands, unless one of them is an assignment in disguise.
fn commands(line: &str) -> Option<Vec<Vec<Word>>> {
    let assigns = |words: &Vec<Word>| match words[0].text.as_str() {
        "printf" | "test" | "[" => words[1..].iter().any(|word| !word.literal || word.text.starts_with("-v")),
        program => is_among(ASSIGNING, program),
    };
    simple_commands(line).filter(|all| !all.iter().any(assigns))
}

fn narrow(words: &[Word]) -> Option<String> {
    let text = |index: usize| words.get(index).map_or("", |word| word.text.as_str());
    let is_name = |index: usize| text(index).starts_with(|c: char| c.is_ascii_alphabetic());
    let program = text(0).rsplit('/').next()?;
    let has_subcommands = is_among(WITH_SUBCOMMANDS, program);
    let is_python = program.starts_with("python");
    let prefix = if is_among(HARMLESS, text(0)) {
        Some(1)
    } else if (has_subcommands || is_python && text(1) == "-m") && is_among(INCOMPLETE, text(1)) {
        (is_name(2) && !is_among(DANGEROUS, text(2))).then_some(3)
    } else if has_subcommands {
        (is_name(1) && !is_among(DANGEROUS, text(1))).then_some(2)
    } else {
        (!is_python && !is_among(DANGEROUS, program)).then_some(words.len())
    };
    let kept = &words[..prefix.unwrap_or(words.len())];
    if kept.iter().any(|word| !word.literal || word.text.contains('\n')) {
        return None;
    }
    let entry = shlex::try_join(kept.iter().map(|word| word.text.as_str())).ok()?;
    Some(if prefix.is_some() { entry } else { entry + EXACT })
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowlist(entries: &[&str]) -> Allowlist {
        Allowlist::new(&entries.iter().map(|entry| entry.to_string()).collect::<Vec<_>>())
    }

    #[test]
    fn a_line_of_allowed_commands_is_allowed() {
        let list = allowlist(&["ls", "echo", "cargo test", "rm 'a b' $"]);
        for line in [
            "ls",
            "ls *.rs ~ {a,b}",
            "cargo  'test' --lib -- a=b",
            "ls && echo a || echo b; ls | echo c\nls # && touch marker",
            r#"echo '$(touch marker)' "a;b" \; "end$" "\$HOME""#,
            r#"rm "a b""#,
        ] {
            assert!(list.allows(line), "{line}");
        }
    }

    #[test]
    fn anything_more_than_allowed_commands_is_not() {
        let list = allowlist(&["ls", "echo", "cargo test", "rm a $", "printf", "test", "export", "", "'"]);
        for line in [
            "",
            "lsof",
            "./ls",
            "cargo",
            "cargo testify",
            "cargo tes?",
            "rm a b",
            "ls && touch marker",
            "ls; touch marker",
            "ls\ntouch marker",
            "ls | touch marker",
            "ls & touch marker",
            "ls &",
            "ls #\\\ntouch marker",
            "echo a#b; touch marker",
            "echo $(touch marker)",
            r#"echo "$(touch marker)""#,
            "echo `touch marker`",
            r#"echo "`touch marker`""#,
            "echo \"$\\\n(touch marker)\"",
            "echo <(touch marker)",
            "echo $HOME",
            "echo ${x:=1}",
            "echo $((x=1))",
            "echo $[1]",
            r"echo $'\''; touch marker #'",
            "echo hi > marker",
            "echo hi 2>&1",
            "echo <<END\nEND",
            "PATH=. ls",
            "PATH=.; ls",
            "export PATH=.; ls",
            "printf -v PATH .; ls",
            "test -v 'a[$(touch marker)]'",
            "(ls)",
            "{ ls; }",
            "ls() { touch marker; }; ls",
            "if ls; then ls; fi",
            "echo 'unclosed",
            "ls &&",
        ] {
            assert!(!list.allows(line), "{line}");
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        for opener in ["$(", "${x:-", "(", "{ ", "if ", "\"$(", "[[ ! ", "`", "time ", "$((", "@("] {
            assert!(!allowlist(&["echo"]).allows(&format!("echo; {}", opener.repeat(2001))), "{opener}");
        }
    }

    #[test]
    fn always_remembers_a_narrow_prefix_that_allows_the_line() {
        for (line, expected) in [
            ("cargo test --lib parser", &["cargo test"][..]),
            ("npm run build -- --watch", &["npm run build"]),
            ("python3 -m pytest -x", &["python3 -m pytest"]),
            ("ls -l *.rs | wc -l | wc -c", &["wc"]),
            ("cd web && ./check.sh 'a b'", &["cd", "./check.sh 'a b'"]),
            ("git push origin main", &["git push origin main $"]),
            ("git -C sub status", &["git -C sub status $"]),
            ("git", &["git $"]),
            ("uv run python x.py", &["uv run python x.py $"]),
            ("/bin/rm -r build", &["/bin/rm -r build $"]),
            ("python3.12 -c pass", &["python3.12 -c pass $"]),
        ] {
            assert_eq!(allowlist(&["ls"]).wanted(line).unwrap(), expected);
            assert!(allowlist(&[expected, &["ls"]].concat()).allows(line), "{line}");
        }
        for line in ["rm *.o", "echo $(date)", "make > log", "sh -c 'a\nb'"] {
            assert_eq!(allowlist(&[]).wanted(line), None, "{line}");
        }
    }
}
