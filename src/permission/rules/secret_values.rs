//! Picks the values that look secret out of a denied file.
//!
//! A value is masked in every tool result, source files included, so `DEBUG=true` and `PORT=3000` must be left alone.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use rustix::fs::{Mode, OFlags};

const MAX_FILE_BYTES: u64 = 256 << 10;

/// Endings of names whose value is a secret.
const SECRET_NAMES: &[&str] =
    &["auth", "credential", "credentials", "key", "pass", "passphrase", "passwd", "password", "pwd", "salt", "token"];

static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let pair =
        r#"(?-u)([\w.-]+["']?[ \t]*[=:]|\bpassword[ \t])[ \t]*(?u:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^ \t]*[^ \t"',;]))"#;
    let login = r"://([^/:@ ]*):([^/@ ]+)@";
    [pair, login].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

/// Text to look for, of which the first `shown` bytes are left in place.
#[derive(Debug, PartialEq)]
pub(super) struct Secret {
    pub text: String,
    pub shown: usize,
}

/// A file that cannot be read has no secrets that a command could print either.
pub(super) fn read_start(path: &Path) -> String {
    let mut bytes = Vec::new();
    // A command may have put a pipe in its place.
    if let Ok(file) = rustix::fs::open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()) {
        let _ = File::from(file).take(MAX_FILE_BYTES).read_to_end(&mut bytes);
    }
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
}

pub(super) fn find(file: &str) -> Vec<Secret> {
    let [pair, login] = &*PATTERNS;
    let mut secrets = Vec::new();
    let mut block = None;
    for line in file.split(['\n', '\r']).map(str::trim) {
        if let Some((_, title)) = line.rsplit_once("-----BEGIN ").filter(|_| !line.contains("-----END ")) {
            block = Some(title);
        } else if block.is_some() && line.contains("-----END ") {
            block = None;
        } else if let Some(title) = block {
            secrets.extend((title.contains("PRIVATE") && line.len() >= 16).then(|| Secret::whole(line)));
        } else {
            // A URL's query and a connection string hold pairs of their own.
            for part in [line].into_iter().chain(line.split(['?', '&', ';']).skip(1)) {
                let pairs = pair.captures_iter(part).filter(|found| is_secret_name(&found[1]));
                for (index, found) in pairs.enumerate() {
                    let value = found.iter().skip(2).flatten().next().expect("one form of value matched");
                    let name = &part[found.get_match().start()..value.start()];
                    secrets.extend(Secret::named(name, value.as_str()));
                    // Without quotes, the first value may still run to the end of the line.
                    if index == 0 && found.get(4).is_some() {
                        let rest = part[value.start()..].split(" #").next().unwrap_or_default().trim_end();
                        secrets.extend(Secret::named(name, rest).filter(|_| rest.contains(' ')));
                    }
                }
            }
            for found in login.captures_iter(line) {
                secrets.extend(Secret::named(&format!("://{}:", &found[1]), &found[2]));
            }
            let words = line.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-' | '+'));
            secrets.extend(words.filter(|word| looks_random(word)).map(Secret::whole));
        }
    }
    secrets
}

impl Secret {
    pub fn whole(text: &str) -> Self {
        Self { text: text.to_owned(), shown: 0 }
    }

    /// A value that could be an ordinary word or number, such as `postgres`, is masked only after its name.
    fn named(name: &str, value: &str) -> Option<Self> {
        let is_reference = ["${", "./", "../", "~/"].iter().any(|start| value.starts_with(start));
        if value.len() < 3 || is_reference || ["true", "false", "null", "none"].contains(&&*value.to_lowercase()) {
            return None;
        }
        let is_plain = value.chars().all(char::is_alphabetic) || value.chars().all(|c| c.is_ascii_digit());
        Some(if value.len() < if is_plain { 14 } else { 6 } {
            Self { text: format!("{name}{value}"), shown: name.len() }
        } else {
            Self::whole(value)
        })
    }
}

fn is_secret_name(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| !c.is_ascii_alphabetic()).to_ascii_lowercase();
    name.contains("secret") || SECRET_NAMES.iter().any(|ending| name.ends_with(ending))
}

/// Whether it has a long unbroken run of letters and digits in no pronounceable order.
fn looks_random(word: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    word.split(['_', '-']).any(|run| {
        let changes = run.as_bytes().windows(2).filter(|two| class(&two[0]) != class(&two[1])).count();
        run.len() >= 16 && changes >= 4 && (run.contains(|c: char| c.is_ascii_digit()) || changes * 5 >= run.len() * 2)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(file: &str) -> Vec<String> {
        let shown = |secret: Secret| format!("{}<{}>", &secret.text[..secret.shown], &secret.text[secret.shown..]);
        find(file).into_iter().map(shown).collect()
    }

    #[test]
    fn secrets_are_found_in_the_usual_formats() {
        for (file, expected) in [
            ("TOKEN=dummy-41\r\n", "<dummy-41>"),
            ("export API_KEY_2='dummy é 41' # note", "<dummy é 41>"),
            ("# OLD_SECRET = \"dummy-41\"", "<dummy-41>"),
            ("PORT=1\rTOKEN=dummy-41\r", "<dummy-41>"),
            ("PASSPHRASE=my dummy words # note", "<my dummy words>"),
            (r#"PASSWORD="dummy\"41""#, r#"<dummy\"41>"#),
            ("URL=\"https://example.invalid/?a=1&token=dummy-41\"", "<dummy-41>"),
            ("DB=Server=localhost;Password=dummy-41;Pooling=true", "<dummy-41>"),
            ("DB_PASSWORD=postgres", "DB_PASSWORD=<postgres>"),
            ("DATABASE_URL=postgres://app:dummy-41@localhost/app", "<dummy-41>"),
            ("\turl = https://me:word@example.invalid/x.git", "://me:<word>"),
            ("//example.invalid/:_authToken=dummy-41", "<dummy-41>"),
            ("machine example.invalid login me password dummy-41", "<dummy-41>"),
            (r#"{"user":"me","token":"dummy-41"}"#, "<dummy-41>"),
            ("HOOK=https://example.invalid/x/dummy_a1B2c3D4e5F6g7H8", "<dummy_a1B2c3D4e5F6g7H8>"),
            (
                "-----BEGIN PRIVATE KEY-----\ndummy/dummy+dummy/dummy\n-----END PRIVATE KEY-----",
                "<dummy/dummy+dummy/dummy>",
            ),
        ] {
            assert_eq!(found(file), [expected], "{file}");
        }
    }

    #[test]
    fn a_line_of_many_pairs_gives_no_more_text_than_a_few_copies_of_it() {
        let line = "key=dummy-41 ".repeat(1000);
        assert!(find(&line).iter().map(|secret| secret.text.len()).sum::<usize>() < 3 * line.len());
    }

    #[test]
    fn ordinary_values_are_not_secrets() {
        let file = "DEBUG=true\nUSE_AUTH=false\nPORT=3000\nAUTHOR=Somebody\nTOKEN_TTL=3600\nAPI_KEY=\nKEY=${OTHER}\n\
            AUTH_URL=http://localhost:3000/auth\nMODEL=large-model-4-5-20250929\nTLS_KEY=./certs/dev.pem\n\
            CLASS=ApplicationController\nmerge = refs/heads/fix-1234-long-branch-name\n\
            -----BEGIN CERTIFICATE-----\na1B2c3D4e5F6g7H8a1B2c3D4\n-----END CERTIFICATE-----";
        assert_eq!(found(file), [""; 0]);
    }
}
