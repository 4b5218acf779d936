//! The approval dialog.
//!
//! It never takes the keys by itself, since the user may be typing ahead. They are given to one approval at a time.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph};

use crate::client::review::{self, Review};
use crate::client::view::text::{hang, one_line};
use crate::client::view::{diff, render};
use crate::protocol::{Approval, ApprovalId};

/// The border and padding on both sides.
const FRAME_WIDTH: u16 = 4;

#[derive(Default)]
pub struct Dialog {
    pub review: Review,
    /// The approval that the user has turned to. Without it, keys go to the input box.
    pub focus: Option<ApprovalId>,
    /// The user has been shown the approval as it now is, so a key may act on it.
    pub seen: bool,
    scroll: usize,
    width: u16,
    body: Vec<Line<'static>>,
}

impl Dialog {
    /// The approvals have changed.
    pub fn refresh(&mut self) {
        *self = Self { review: std::mem::take(&mut self.review), focus: self.focus.take(), ..Self::default() };
    }

    pub fn has_focus(&self, approval: &Approval) -> bool {
        self.focus.as_ref() == Some(&approval.approval_id)
    }

    pub fn scroll(&mut self, rows: isize) {
        self.scroll = self.scroll.saturating_add_signed(rows);
    }

    /// Renders the approval, and returns the height that would show all of it.
    pub fn prepare(&mut self, approval: &Approval, width: u16) -> usize {
        if std::mem::replace(&mut self.width, width) != width || self.body.is_empty() {
            self.body = body(approval, width.saturating_sub(FRAME_WIDTH).into());
        }
        self.body.len() + self.footer(approval).len() + 2
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, approval: &Approval) {
        let border = Style::new().yellow();
        let block =
            Block::bordered().border_type(BorderType::Rounded).border_style(border).padding(Padding::horizontal(1));
        let footer = self.footer(approval);
        let [top, bottom] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(footer.len() as u16)]).areas(block.inner(area));
        let hidden = self.body.len().saturating_sub(top.height.into());
        self.scroll = self.scroll.min(hidden);
        let more = (hidden > self.scroll).then(|| format!(" ↓ {} more lines ", hidden - self.scroll));
        frame.render_widget(block.title_bottom(Line::from(more.unwrap_or_default()).bold().right_aligned()), area);
        let rows: Vec<_> = self.body.iter().skip(self.scroll).take(top.height.into()).cloned().collect();
        frame.render_widget(Paragraph::new(rows), top);
        frame.render_widget(Paragraph::new(footer), bottom);
        self.seen = true;
    }

    /// The question and its keys, on as many rows as they need.
    fn footer(&self, approval: &Approval) -> Vec<Line<'static>> {
        let keys = if self.has_focus(approval) {
            review::choices(approval).into_iter().map(|(key, _, what)| (key.to_string(), what)).collect()
        } else {
            vec![("Tab".to_owned(), "decide".to_owned()), ("Enter".into(), "reject with what you type".into())]
        };
        let room = usize::from(self.width.saturating_sub(FRAME_WIDTH));
        let mut rows = vec![Line::default(), Line::from(self.review.question(approval).bold())];
        for (key, meaning) in keys {
            let item = [format!("  {key} ").yellow().bold(), Span::raw(one_line(&meaning))];
            match rows.last_mut() {
                Some(row) if row.width() + item[0].width() + item[1].width() <= room => row.extend(item),
                _ => rows.push(Line::from(item.to_vec())),
            }
        }
        rows
    }
}

/// What is asked, and every undecided hunk, with a bar beside the one that `y` and `n` decide.
fn body(approval: &Approval, width: usize) -> Vec<Line<'static>> {
    let mut rows = render::question(approval, width);
    let next = review::hunks(approval).first().copied();
    for file in &approval.files {
        rows.extend(hang("  ".into(), [diff::heading(file)], width));
        for (index, (hunk, lines)) in diff::proposed(file, width.saturating_sub(1)).enumerate() {
            let bar = if Some(&hunk.id) == next { "▌".yellow() } else { " ".into() };
            rows.extend((index > 0).then(diff::gap));
            rows.extend(lines.into_iter().map(|line| Line::from_iter([bar.clone()].into_iter().chain(line.spans))));
        }
    }
    rows
}
