//! Reads a command line as bash would, and gives up on whatever could do more than its words say.

use brush_parser::ast::{Command, CommandPrefixOrSuffixItem, CompoundListItem, SeparatorOperator};
use brush_parser::word::{self, WordPiece};
use brush_parser::{ParserOptions, Token};

const MAX_LINE_BYTES: usize = 16 << 10;
/// The parser recurses and backtracks on nesting, so a line that may nest more deeply than this never reaches it.
const MAX_NESTING: usize = 4;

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
    let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
    let program = brush_parser::parse_tokens(&flat_tokens(line, &options)?, &options).ok()?;
    let mut commands = Vec::new();
    for CompoundListItem(list, separator) in program.complete_commands.iter().flat_map(|list| &list.0) {
        for (_, pipeline) in list {
            if matches!(separator, SeparatorOperator::Async) || pipeline.bang || pipeline.timed.is_some() {
                return None;
            }
            for command in &pipeline.seq {
                commands.push(words(command, &options)?);
            }
        }
    }
    (!commands.is_empty()).then_some(commands)
}

/// The tokens of a line that is safe to parse.
fn flat_tokens(line: &str, options: &ParserOptions) -> Option<Vec<Token>> {
    let substitutions: usize = ["$(", "${", "$["].iter().map(|opener| line.matches(opener).count()).sum();
    // Bash joins continued lines before it reads `$(`, and the parser does so afterwards.
    let is_obscure = line.contains("$\\\n") || line.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t'));
    if line.len() > MAX_LINE_BYTES || substitutions > MAX_NESTING || is_obscure || breaks_the_parser(line) {
        return None;
    }
    let tokens = brush_parser::uncached_tokenize_str(line, &options.tokenizer_options()).ok()?;
    let mut openers = 0;
    for token in &tokens {
        match (token, token.to_str()) {
            (Token::Operator(..), "&&" | "||" | "|" | ";" | "\n") => {}
            (Token::Operator(..), _) => return None,
            (_, "{" | "[[" | "!" | "if" | "while" | "until" | "for" | "case" | "coproc" | "function") => openers += 1,
            _ => {}
        }
    }
    (openers <= MAX_NESTING).then_some(tokens)
}

/// The parser can loop for ever on a here-document with an empty tag, and panics on a huge number after `~`.
fn breaks_the_parser(line: &str) -> bool {
    let joined = line.replace("\\\n", "");
    let is_huge = |rest: &str| rest.trim_start_matches(['+', '-']).bytes().take_while(u8::is_ascii_digit).count() > 9;
    joined.contains("<<") || joined.split('~').skip(1).any(is_huge)
}

fn words(command: &Command, options: &ParserOptions) -> Option<Vec<Word>> {
    let Command::Simple(command) = command else { return None };
    if command.prefix.is_some() {
        return None;
    }
    let mut words = vec![unquote(&command.word_or_name.as_ref()?.value, options)?];
    for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
        match item {
            // After the program's name, `a=b` is an ordinary argument.
            CommandPrefixOrSuffixItem::Word(word) | CommandPrefixOrSuffixItem::AssignmentWord(_, word) => {
                words.push(unquote(&word.value, options)?);
            }
            _ => return None,
        }
    }
    Some(words)
}

fn unquote(raw: &str, options: &ParserOptions) -> Option<Word> {
    let mut word = Word { text: String::new(), literal: true };
    for piece in word::parse(raw, options).ok()? {
        match piece.piece {
            WordPiece::Text(text) if !text.contains(['$', '`']) => {
                let has_tilde = text.starts_with('~') || text.contains("=~") || text.contains(":~");
                let has_braces = text.contains('{') && (raw.contains(',') || raw.contains(".."));
                word.literal &= !(has_tilde || has_braces || text.contains(['*', '?', '[']));
                word.text += &text;
            }
            WordPiece::TildeExpansion(_) => {
                word.literal = false;
                word.text += raw.get(piece.start_index..piece.end_index)?;
            }
            WordPiece::SingleQuotedText(text) => word.text += &text,
            WordPiece::EscapeSequence(escape) => word.text += escape.strip_prefix('\\')?,
            WordPiece::DoubleQuotedSequence(pieces) => {
                for inner in pieces {
                    match inner.piece {
                        WordPiece::Text(text) if is_inert(&text) => word.text += &text,
                        WordPiece::EscapeSequence(escape) => word.text += escape.strip_prefix('\\')?,
                        _ => return None,
                    }
                }
            }
            _ => return None,
        }
    }
    Some(word)
}

/// Whether double-quoted text is surely literal. The parser passes a substitution that it cannot read as text, so `$`
/// is accepted only where a regular expression has it.
fn is_inert(text: &str) -> bool {
    !text.contains('`') && text.split('$').skip(1).all(|after| after.is_empty() || after.starts_with(['|', ')', ' ']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_only_looks_like_one_that_breaks_the_parser_is_given_up_but_never_misread() {
        assert_eq!(plain_words(r"rg A~99999999\99").unwrap(), ["rg", "A~9999999999"]);
        assert_eq!(plain_words("rg 'A~9999999999'"), None);
    }
}
