//! The scrolling transcript. Only entries that come into view are rendered, and each only once.

use ratatui::style::Stylize;
use ratatui::text::Line;

use crate::client::view::render::{self, Look};
use crate::client::view::{Entry, ToolState};

#[derive(Default)]
pub struct Transcript {
    pub look: Look,
    drawn_with: Look,
    rendered: Vec<Option<Vec<Line<'static>>>>,
    /// The entry and row at the top of the screen. Without it, the screen follows the end.
    anchor: Option<(usize, usize)>,
    /// What was at the top when it was last drawn.
    top: (usize, usize),
    pub height: usize,
}

impl Transcript {
    /// The entries from `first` on have changed.
    pub fn forget_from(&mut self, first: usize) {
        self.rendered.truncate(first);
    }

    /// `count` older entries have been put before the others.
    pub fn prepended(&mut self, count: usize) {
        self.rendered.clear();
        self.top.0 += count;
    }

    pub fn follow(&mut self) {
        self.anchor = None;
    }

    pub fn is_following(&self) -> bool {
        self.anchor.is_none()
    }

    pub fn is_at_top(&self) -> bool {
        self.top == (0, 0)
    }

    /// Moves down by `rows`, or up if that is negative.
    pub fn scroll(&mut self, entries: &[Entry], rows: isize) {
        self.top = self.moved(entries, self.top, rows);
        self.anchor = Some(self.top);
    }

    /// The rows to show.
    pub fn rows(&mut self, entries: &[Entry], spinner: &str) -> Vec<Line<'static>> {
        if std::mem::replace(&mut self.drawn_with, self.look) != self.look {
            self.rendered.clear();
        }
        let last_page = self.moved(entries, (entries.len(), 0), -(self.height as isize));
        self.anchor = self.anchor.map(|anchor| self.moved(entries, anchor, 0)).filter(|anchor| *anchor < last_page);
        self.top = self.anchor.unwrap_or(last_page);
        let (mut shown, (first, mut skip)) = (Vec::new(), self.top);
        for index in first..entries.len() {
            let room = self.height - shown.len();
            if room == 0 {
                break;
            }
            let running = matches!(&entries[index], Entry::Tool(tool) if tool.state == ToolState::Running);
            for mut row in self.entry(entries, index).iter().skip(std::mem::take(&mut skip)).take(room).cloned() {
                if let Some(sign) = row.spans.first_mut().filter(|sign| running && sign.content == render::RUNNING) {
                    *sign = format!("{spinner} ").cyan();
                }
                shown.push(row);
            }
        }
        shown
    }

    fn moved(&mut self, entries: &[Entry], (index, row): (usize, usize), by: isize) -> (usize, usize) {
        let (mut index, mut row) = (index.min(entries.len()), row as isize + by);
        while row < 0 && index > 0 {
            index -= 1;
            row += self.entry(entries, index).len() as isize;
        }
        while index < entries.len() && row >= self.entry(entries, index).len() as isize {
            row -= self.entry(entries, index).len() as isize;
            index += 1;
        }
        (index, row.max(0) as usize)
    }

    fn entry(&mut self, entries: &[Entry], index: usize) -> &[Line<'static>] {
        self.rendered.resize(entries.len(), None);
        self.rendered[index].get_or_insert_with(|| {
            let mut rows = render::entry(&entries[index], self.look);
            let run_of_calls = matches!(entries[..=index], [.., Entry::Tool(_), Entry::Tool(_)]);
            if index > 0 && !rows.is_empty() && !run_of_calls {
                rows.insert(0, Line::default());
            }
            rows
        })
    }
}
