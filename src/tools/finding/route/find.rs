//! Reads and evaluates the arguments of `find`: tests of names, paths and types, joined in any way.

use std::iter::Peekable;
use std::path::Path;
use std::slice::Iter;

use super::flags::number;
use super::posix::Wildcard;
use super::{Program, Request};
use crate::search::{Entry, Filter, Kind, Verdict};

const MAX_NESTING: usize = 32;
const MAX_WORDS: usize = 500;

#[derive(Debug)]
pub(super) struct Expression {
    test: Test,
    min_depth: usize,
}

#[derive(Debug)]
enum Test {
    Name(Wildcard),
    Path(Wildcard),
    Is(Kind),
    Not(Box<Test>),
    /// True if it is empty.
    All(Vec<Test>),
    Any(Vec<Test>),
    Print,
    Prune,
}

pub(super) fn parse(words: &[String]) -> Option<Request> {
    let operands = words.iter().take_while(|word| !word.starts_with('-') && *word != "!" && *word != "(").count();
    let (starts, words) = words.split_at(operands);
    if words.len() > MAX_WORDS {
        return None;
    }
    let mut parser = Parser { words: words.iter().peekable(), min_depth: 0, max_depth: None, prints: false };
    let test = if words.is_empty() { Test::All(Vec::new()) } else { parser.any(0)? };
    let test = if parser.prints { test } else { Test::All(vec![test, Test::Print]) };
    parser.words.next().is_none().then(|| Request {
        starts: if starts.is_empty() { vec![".".to_owned()] } else { starts.to_vec() },
        filter: Filter { max_depth: parser.max_depth, ..Filter::default() },
        program: Program::Find(Expression { test, min_depth: parser.min_depth }),
    })
}

struct Parser<'a> {
    words: Peekable<Iter<'a, String>>,
    min_depth: usize,
    max_depth: Option<usize>,
    prints: bool,
}

impl Parser<'_> {
    fn any(&mut self, nesting: usize) -> Option<Test> {
        let mut tests = vec![self.all(nesting)?];
        while self.eat(&["-o", "-or"]) {
            tests.push(self.all(nesting)?);
        }
        Some(Test::Any(tests))
    }

    fn all(&mut self, nesting: usize) -> Option<Test> {
        let mut tests = vec![self.one(nesting)?];
        while self.words.peek().is_some_and(|word| !matches!(word.as_str(), "-o" | "-or" | ")")) {
            self.eat(&["-a", "-and"]);
            tests.push(self.one(nesting)?);
        }
        Some(Test::All(tests))
    }

    fn one(&mut self, nesting: usize) -> Option<Test> {
        let word = self.words.next().filter(|_| nesting < MAX_NESTING)?.as_str();
        Some(match word {
            "!" | "-not" => Test::Not(Box::new(self.one(nesting + 1)?)),
            "(" => self.any(nesting + 1).filter(|_| self.eat(&[")"]))?,
            "-name" | "-iname" => Test::Name(Wildcard::new(self.words.next()?, word == "-iname")?),
            "-path" | "-ipath" | "-wholename" => Test::Path(Wildcard::new(self.words.next()?, word == "-ipath")?),
            "-type" => Test::Is(match self.words.next()?.as_str() {
                "f" => Kind::File,
                "d" => Kind::Folder,
                "l" => Kind::Link,
                _ => return None,
            }),
            "-prune" => Test::Prune,
            "-print" => {
                self.prints = true;
                Test::Print
            }
            // These hold for the whole command, wherever they stand.
            "-maxdepth" => {
                self.max_depth = Some(number(self.words.next()?)?);
                Test::All(Vec::new())
            }
            "-mindepth" => {
                self.min_depth = number(self.words.next()?)?;
                Test::All(Vec::new())
            }
            _ => return None,
        })
    }

    fn eat(&mut self, any_of: &[&str]) -> bool {
        self.words.next_if(|word| any_of.contains(&word.as_str())).is_some()
    }
}

impl Expression {
    /// `start` is the entry's start as it was written, which `-path` sees.
    pub fn judge(&self, start: &str, entry: &Entry) -> Verdict {
        let mut verdict = Verdict::take_if(false);
        let depth = entry.relative.iter().count();
        if depth >= self.min_depth {
            let path = if depth == 0 { start.into() } else { Path::new(start).join(entry.relative) };
            self.test.holds(&path, entry.kind, &mut verdict);
        }
        verdict
    }
}

impl Test {
    fn holds(&self, path: &Path, kind: Kind, verdict: &mut Verdict) -> bool {
        match self {
            // `Path::file_name` has nothing to say of `.` and `..`.
            Self::Name(glob) => {
                let path = path.to_string_lossy();
                glob.matches(path.trim_end_matches('/').rsplit('/').next().unwrap_or_default().as_ref())
            }
            Self::Path(glob) => glob.matches(path.as_os_str()),
            Self::Is(wanted) => kind == *wanted,
            Self::Not(test) => !test.holds(path, kind, verdict),
            Self::All(tests) => tests.iter().all(|test| test.holds(path, kind, verdict)),
            Self::Any(tests) => tests.iter().any(|test| test.holds(path, kind, verdict)),
            Self::Print => {
                verdict.take = true;
                true
            }
            Self::Prune => {
                verdict.descend = false;
                true
            }
        }
    }
}
