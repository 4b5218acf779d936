//! Reads a command line as the shell would, and gives up on whatever could do more than its words say.
//!
//! Only quotes, backslashes, comments and five separators are understood, in one pass. A parser for all of bash has
//! to guess where shells differ, as on `"${ a; }"`, and backtracks for seconds on some short lines.

use std::iter::Peekable;
use std::str::Chars;

const MAX_LINE_BYTES: usize = 16 << 10;
const RESERVED: &str =
    "! { } [[ ]] case coproc do done elif else esac fi for function if in select then time until while";

type Input<'a> = Peekable<Chars<'a>>;

/// A word of a command, with its quotes removed.
#[derive(Debug, PartialEq)]
pub(super) struct Word {
    pub text: String,
    /// False if the shell may make something else of it: a glob, braces or `~`.
    pub literal: bool,
}

/// The words of a line that is exactly one simple command, in which the shell would expand nothing.
pub fn plain_words(line: &str) -> Option<Vec<String>> {
    let [words] = <[_; 1]>::try_from(simple_commands(line)?).ok()?;
    words.into_iter().map(|word| word.literal.then_some(word.text)).collect()
}

/// The commands of a line made only of simple commands joined by `&&`, `||`, `|`, `;` or line breaks. `None` if it
/// has anything else, such as a substitution, a redirect or an assignment.
pub(super) fn simple_commands(line: &str) -> Option<Vec<Vec<Word>>> {
    if line.len() > MAX_LINE_BYTES || line.contains(|it: char| it.is_control() && !matches!(it, '\n' | '\t')) {
        return None;
    }
    let (input, mut commands, mut needs_more) = (&mut line.chars().peekable(), Vec::new(), false);
    loop {
        let (words, separator) = (command(input)?, input.next());
        let is_empty = words.is_empty();
        commands.extend((!is_empty).then_some(words));
        needs_more = match separator {
            Some('\n') | None => needs_more && is_empty,
            _ if is_empty => return None,
            Some(';') => false,
            Some('&') => input.next_if_eq(&'&').map(|_| true)?,
            Some(_) => {
                input.next_if_eq(&'|');
                true
            }
        };
        if separator.is_none() {
            return (!needs_more && !commands.is_empty()).then_some(commands);
        }
    }
}

/// The words up to the next separator, or to the end.
fn command(input: &mut Input<'_>) -> Option<Vec<Word>> {
    let mut words: Vec<Word> = Vec::new();
    while let Some(&next) = input.peek().filter(|next| !is_separator(**next)) {
        match next {
            ' ' | '\t' => drop(input.next()),
            '\\' if input.clone().nth(1) == Some('\n') => drop(input.nth(1)),
            '#' => while input.next_if(|it| *it != '\n').is_some() {},
            _ => words.push(word(input)?),
        }
    }
    let is_program = |word: &Word| !word.text.contains('=') && !RESERVED.split(' ').any(|it| it == word.text);
    words.first().is_none_or(is_program).then_some(words)
}

fn word(input: &mut Input<'_>) -> Option<Word> {
    let (mut text, mut expands, mut has_brace) = (String::new(), false, false);
    while let Some(next) = input.next_if(|it| !is_separator(*it) && !matches!(it, ' ' | '\t')) {
        match next {
            '$' | '`' | '<' | '>' | '(' | ')' => return None,
            '\\' => text.extend(Some(input.next()?).filter(|escaped| *escaped != '\n')),
            '\'' => single_quoted(input, &mut text)?,
            '"' => double_quoted(input, &mut text)?,
            _ => {
                let starts_a_path = text.is_empty() || text.ends_with(['=', ':']);
                expands |= matches!(next, '*' | '?' | '[') || (next == '~' && starts_a_path);
                has_brace |= next == '{';
                text.push(next);
            }
        }
    }
    expands |= has_brace && (text.contains(',') || text.contains(".."));
    Some(Word { text, literal: !expands })
}

fn single_quoted(input: &mut Input<'_>, text: &mut String) -> Option<()> {
    text.extend(std::iter::from_fn(|| input.next_if(|it| *it != '\'')));
    input.next().map(drop)
}

fn double_quoted(input: &mut Input<'_>, text: &mut String) -> Option<()> {
    loop {
        match input.next()? {
            '"' => return Some(()),
            '`' => return None,
            // These are where a regular expression has it, and no shell gives it a meaning.
            '$' if !matches!(input.peek()?, '"' | '|' | ')' | ' ') => return None,
            '\\' => match input.next()? {
                '\n' => {}
                escaped @ ('$' | '`' | '"' | '\\') => text.push(escaped),
                other => text.extend(['\\', other]),
            },
            other => text.push(other),
        }
    }
}

fn is_separator(character: char) -> bool {
    matches!(character, '\n' | ';' | '&' | '|')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_substitution_passes_for_text() {
        for line in [r#"ls "${ touch marker; }""#, r#"rg "2#\(${ 9||-not }}""#, r#"ls "${|a;}""#, r#"ls $"a""#] {
            assert_eq!(simple_commands(line), None, "{line}");
        }
    }

    #[test]
    fn what_is_quoted_is_text_however_it_looks() {
        let nested = "r[r[re\"$(${<<~9999999999".repeat(100);
        assert_eq!(plain_words(&format!("rg '{nested}' A~99999999\\99")).unwrap(), ["rg", &nested, "A~9999999999"]);
    }

    #[test]
    fn plain_words_are_those_that_the_shell_reads() {
        let (random, folder) = (&mut fastrand::Rng::with_seed(1), tempfile::tempdir().unwrap());
        std::fs::write(folder.path().join("x"), "").unwrap();
        let signs: Vec<_> = "xxé   \t\n''\"\"\"\\\\\\$#~=:{},.*?[]!;&|()`".chars().collect();
        let mut line = || String::from_iter((0..random.usize(..10)).map(|_| signs[random.usize(..signs.len())]));
        let lines = std::iter::repeat_with(|| format!("printf '%s\\0' - {}", line()));
        for (words, line) in lines.filter_map(|line| Some((plain_words(&line)?, line))).take(500) {
            let mut shell = std::process::Command::new("/bin/sh");
            let output = shell.args(["-c", &line]).env_clear().env("HOME", "/h").current_dir(&folder).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), words[2..].join("\0") + "\0", "{line:?}");
        }
    }
}
