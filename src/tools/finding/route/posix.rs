//! Translates POSIX regular expressions and `fnmatch` patterns into the `regex` crate's syntax.
//!
//! Whatever has no equal there, or is read differently by different greps, gives `None`.

use std::ffi::OsStr;

use regex::{Regex, RegexBuilder};

pub(super) struct Translated {
    pub regex: String,
    /// With no choices and at most one repetition, the first match is also the longest.
    pub is_simple: bool,
}

/// Translates a basic or an `extended` expression, with GNU's additions.
pub(super) fn translate(pattern: &str, extended: bool) -> Option<Translated> {
    let (mut regex, mut rest) = (String::new(), pattern);
    let (mut depth, mut repetitions, mut has_choices) = (0u8, 0, false);
    // Whether nothing has been read since the start, `(` or `|`, and whether the last thing read can be repeated.
    let (mut at_start, mut repeatable) = (true, false);
    while let Some(first) = take(&mut rest) {
        let is_escaped = first == '\\';
        let letter = if is_escaped { take(&mut rest)? } else { first };
        let is_operator = match letter {
            '(' | ')' | '|' | '{' | '+' | '?' => is_escaped != extended,
            '^' if !extended => !is_escaped && at_start,
            '$' if !extended => !is_escaped && (rest.is_empty() || rest.starts_with(r"\)") || rest.starts_with(r"\|")),
            '^' | '$' | '.' | '*' | '[' => !is_escaped,
            _ => is_escaped && (letter.is_alphanumeric() || "<>`'".contains(letter)),
        };
        let follows_atom = std::mem::replace(&mut repeatable, true);
        at_start = false;
        match letter {
            _ if !is_operator => regex += &escape(letter),
            '.' => regex.push('.'),
            '[' => regex += &bracket(&mut rest, false)?,
            'w' | 'W' | 's' | 'S' => regex.extend(['\\', letter]),
            ')' => {
                depth = depth.checked_sub(1)?;
                regex.push(')');
            }
            '(' | '|' => {
                depth = depth.checked_add(u8::from(letter == '(')).filter(|depth| *depth < 50)?;
                (at_start, repeatable, has_choices) = (true, false, true);
                regex.push(letter);
            }
            '*' | '+' | '?' | '{' if follows_atom => {
                (repeatable, repetitions) = (false, repetitions + 1);
                regex += &if letter == '{' { interval(&mut rest, extended)? } else { letter.to_string() };
            }
            _ => {
                repeatable = false;
                regex += match letter {
                    '^' => "^",
                    '$' => "$",
                    'b' => r"\b",
                    'B' => r"\B",
                    '<' => r"\b{start}",
                    '>' => r"\b{end}",
                    _ => return None,
                };
            }
        }
    }
    (depth == 0).then_some(Translated { regex, is_simple: !has_choices && repetitions <= 1 })
}

/// A shell pattern, in which `*` also matches `/` and a leading dot.
#[derive(Debug)]
pub(super) struct Wildcard(Regex);

impl Wildcard {
    pub fn new(pattern: &str, any_case: bool) -> Option<Self> {
        let (mut regex, mut rest) = (String::new(), pattern);
        while let Some(letter) = take(&mut rest) {
            regex += &match letter {
                '*' => ".*".to_owned(),
                '?' => ".".to_owned(),
                '[' => bracket(&mut rest, true)?,
                '\\' => escape(take(&mut rest)?),
                letter => escape(letter),
            };
        }
        let mut builder = RegexBuilder::new(&format!("^{regex}$"));
        builder.case_insensitive(any_case).dot_matches_new_line(true).size_limit(1 << 20).build().ok().map(Self)
    }

    pub fn matches(&self, name: &OsStr) -> bool {
        self.0.is_match(&name.to_string_lossy())
    }
}

/// Reads what follows a `{`.
fn interval(rest: &mut &str, extended: bool) -> Option<String> {
    let (bounds, after) = rest.split_once(if extended { "}" } else { r"\}" })?;
    *rest = after;
    let number = |text| super::flags::number(text).filter(|number| *number <= 255);
    let (least, most) = bounds.split_once(',').unwrap_or((bounds, bounds));
    let least = number(least)?;
    if most.is_empty() {
        return Some(format!("{{{least},}}"));
    }
    number(most).filter(|most| *most >= least).map(|most| format!("{{{least},{most}}}"))
}

/// Reads what follows a `[`.
fn bracket(rest: &mut &str, in_wildcard: bool) -> Option<String> {
    let mut class = String::from("[");
    if let Some(after) = rest.strip_prefix(|letter| letter == '^' || (in_wildcard && letter == '!')) {
        *rest = after;
        class.push('^');
    }
    // grep refuses `[:alpha:]`, as a slip for `[[:alpha:]]`.
    if rest.starts_with(':') && rest.split_once(']')?.0[1..].ends_with(':') {
        return None;
    }
    let opening = class.len();
    loop {
        let letter = take(rest)?;
        let starts_range = |rest: &str| rest.starts_with('-') && !rest.starts_with("-]");
        match letter {
            ']' if class.len() > opening => return Some(class + "]"),
            '\\' if in_wildcard => return None,
            '[' if rest.starts_with(['.', '=']) => return None,
            '[' if rest.starts_with(':') => {
                let (name, after) = rest[1..].split_once(":]")?;
                *rest = after;
                class += named_class(name)?;
            }
            _ if starts_range(rest) => {
                take(rest);
                let last = take(rest)?;
                // Other ranges depend on the locale.
                let alike = |kind: fn(&char) -> bool| kind(&letter) && kind(&last) && letter <= last;
                [char::is_ascii_lowercase, char::is_ascii_uppercase, char::is_ascii_digit]
                    .into_iter()
                    .find(|it| alike(*it))?;
                class.extend([letter, '-', last]);
            }
            _ => class += &escape(letter),
        }
        if starts_range(rest) {
            return None;
        }
    }
}

fn named_class(name: &str) -> Option<&'static str> {
    Some(match name {
        "alpha" => r"\p{Alphabetic}",
        "alnum" => r"\p{Alphabetic}\d",
        "upper" => r"\p{Uppercase}",
        "lower" => r"\p{Lowercase}",
        "digit" => "0-9",
        "xdigit" => "0-9A-Fa-f",
        "space" => r"\s",
        "blank" => r"\t\p{Zs}",
        _ => return None,
    })
}

fn escape(letter: char) -> String {
    regex::escape(letter.encode_utf8(&mut [0; 4]))
}

fn take(rest: &mut &str) -> Option<char> {
    let letter = rest.chars().next()?;
    *rest = &rest[letter.len_utf8()..];
    Some(letter)
}
