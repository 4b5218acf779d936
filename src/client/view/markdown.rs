//! Markdown as styled, wrapped lines.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::text::{span, wrap};

/// Blocks that are nested deeper than this are indented no further.
const MAX_MARGINS: usize = 12;
/// No column of a table is made narrower than this.
const MIN_COLUMN: usize = 4;

/// Renders `source` for a screen `width` cells wide.
pub fn render(source: &str, width: usize) -> Vec<Line<'static>> {
    let mut page = Page { width, ..Page::default() };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(source, options).for_each(|event| page.take(event));
    page.end_line();
    page.rows
}

#[derive(Default)]
struct Page {
    width: usize,
    rows: Vec<Line<'static>>,
    line: Line<'static>,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list; `None` for bullets.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    table: Vec<Vec<Line<'static>>>,
    /// A blank row goes before the next block.
    gap: bool,
}

/// What an enclosing block puts before its first row, and before the others.
struct Margin {
    first: Option<Span<'static>>,
    rest: Span<'static>,
}

impl Page {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                for piece in text.split_inclusive('\n') {
                    self.write(piece.trim_end_matches(['\r', '\n']), Style::new());
                    if piece.ends_with('\n') {
                        self.end_line();
                    }
                }
            }
            Event::Code(code) => self.write(&code, Style::new().cyan()),
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::TaskListMarker(done) => self.write(if done { "[x] " } else { "[ ] " }, Style::new()),
            Event::Rule => {
                self.begin_block();
                self.write(&"─".repeat(self.width.min(40)), Style::new().dim());
                self.end_block();
            }
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        let mut style = Style::new();
        match tag {
            Tag::Paragraph | Tag::HtmlBlock | Tag::Table(_) => self.begin_block(),
            Tag::Heading { .. } => {
                self.begin_block();
                style = style.bold().magenta();
            }
            Tag::BlockQuote(_) | Tag::CodeBlock(_) => {
                self.begin_block();
                self.margins.push(Margin { first: None, rest: "│ ".dim() });
                style = if matches!(tag, Tag::CodeBlock(_)) { style.cyan() } else { style.italic() };
            }
            Tag::List(first) => {
                self.begin_block();
                self.lists.push(first);
            }
            Tag::Item => {
                self.begin_block();
                let sign = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".into(),
                };
                let rest = " ".repeat(sign.chars().count()).into();
                self.margins.push(Margin { first: Some(sign.into()), rest });
            }
            Tag::TableHead | Tag::TableRow => {
                self.table.push(Vec::new());
                style = if tag == Tag::TableHead { style.bold() } else { style };
            }
            Tag::Emphasis => style = style.italic(),
            Tag::Strong => style = style.bold(),
            Tag::Strikethrough => style = style.crossed_out(),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push(dest_url.into_string());
                style = style.underlined();
            }
            _ => {}
        }
        self.styles.push(self.style().patch(style));
    }

    fn end(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.end_block(),
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock => {
                self.end_block();
                self.margins.pop();
            }
            TagEnd::Item => {
                self.end_line();
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.gap |= self.lists.is_empty();
            }
            TagEnd::TableCell => {
                if let Some(row) = self.table.last_mut() {
                    row.push(std::mem::take(&mut self.line));
                }
            }
            TagEnd::Table => self.end_table(),
            TagEnd::Link | TagEnd::Image => {
                let url = self.links.pop().filter(|url| self.line.spans.last().is_none_or(|text| text.content != *url));
                url.into_iter().for_each(|url| self.write(&format!(" ({url})"), Style::new().dim()));
            }
            _ => {}
        }
    }

    /// Lays the table out, narrowing its widest columns until it fits.
    fn end_table(&mut self) {
        let table = std::mem::take(&mut self.table);
        let widest = |column| table.iter().filter_map(|row| row.get(column)).map(Line::width).max().unwrap_or(0);
        let mut widths: Vec<_> = (0..table.first().map_or(0, Vec::len)).map(widest).collect();
        let fits = |most: &usize| widths.iter().map(|width| width.min(most) + 2).sum::<usize>() <= self.width;
        let longest = widths.iter().copied().max().unwrap_or(0).min(self.width);
        let most = (MIN_COLUMN..=longest).rev().find(fits).unwrap_or(MIN_COLUMN);
        widths.iter_mut().for_each(|width| *width = most.min(*width));
        for (index, row) in table.iter().enumerate() {
            let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| wrap(cell, &[], &[], *width)).collect();
            for depth in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                for (cell, width) in cells.iter().zip(&widths) {
                    let part = cell.get(depth).cloned().unwrap_or_default();
                    let padding = " ".repeat((width + 2).saturating_sub(part.width()));
                    self.line.extend(part.spans.into_iter().chain([padding.into()]));
                }
                self.line.spans.pop();
                self.end_line();
            }
            if index == 0 {
                let rules: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
                self.write(&rules.join("  "), Style::new().dim());
                self.end_line();
            }
        }
        self.gap = true;
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn write(&mut self, text: &str, style: Style) {
        self.line.push_span(span(text, self.style().patch(style)));
    }

    fn begin_block(&mut self) {
        self.end_line();
        if std::mem::take(&mut self.gap) {
            self.rows.push(self.margins.iter().take(MAX_MARGINS).map(|margin| margin.rest.clone()).collect());
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        self.gap = true;
    }

    fn end_line(&mut self) {
        if self.line.spans.is_empty() {
            return;
        }
        let margins = self.margins.iter_mut().take(MAX_MARGINS);
        let (first, rest): (Vec<_>, Vec<_>) =
            margins.map(|it| (it.first.take().unwrap_or_else(|| it.rest.clone()), it.rest.clone())).unzip();
        self.rows.extend(wrap(&std::mem::take(&mut self.line), &first, &rest, self.width));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::view::text::paint;

    #[track_caller]
    fn check(source: &str, expected: &str) {
        assert_eq!(paint(&render(source, 20), false), expected);
    }

    #[test]
    fn lists_nest_and_wrap_under_their_text() {
        check(
            "# Plan\n1. **read** the file with care\n   - `a`\n2. edit",
            "Plan\n\n1. read the file \n   with care\n   • a\n2. edit\n",
        );
    }

    #[test]
    fn code_keeps_its_blank_lines_and_indentation() {
        check("```rust\nif a {\n\n\tb\n```\nafter", "│ if a {\n│ \n│     b\n\nafter\n");
    }

    #[test]
    fn a_wide_table_is_narrowed_to_fit() {
        check("a|b\n-|-\n1|one two three four five", "a  b\n─  ───────────────\n1  one two three \n   four five\n");
    }

    #[test]
    fn an_entity_cannot_smuggle_in_an_escape() {
        check("&#27;[2J [x](y)", "␛[2J x (y)\n");
    }
}
