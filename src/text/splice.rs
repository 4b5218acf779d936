//! A replacement as a value.

use std::ops::Range;

use ropey::Rope;
use serde::{Deserialize, Serialize};

/// Replaces a range of bytes. In a list, all ranges refer to the same text, ascend, and do not overlap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// A splice without its text: enough to move offsets.
#[derive(Clone, Debug, PartialEq)]
pub struct Shift {
    pub range: Range<usize>,
    pub len: usize,
}

impl Splice {
    pub fn shift(&self) -> Shift {
        Shift { range: self.range.clone(), len: self.text.len() }
    }

    pub fn apply_to(&self, text: &mut Rope) {
        let start = text.byte_to_char(self.range.start);
        text.remove(start..text.byte_to_char(self.range.end));
        text.insert(start, &self.text);
    }

    /// Whether the range lies within `text`, on character boundaries.
    pub fn fits(&self, text: &Rope) -> bool {
        self.range.start <= self.range.end && text.get_byte_slice(self.range.clone()).is_some()
    }
}

/// `text` with all the splices made.
pub fn apply<'a>(text: &Rope, splices: impl IntoIterator<Item = &'a Splice, IntoIter: DoubleEndedIterator>) -> Rope {
    let mut text = text.clone();
    splices.into_iter().rev().for_each(|splice| splice.apply_to(&mut text));
    text
}

/// The splices that turn `apply(before, splices)` back into `before`.
pub fn invert<'a>(before: &Rope, splices: impl IntoIterator<Item = &'a Splice>) -> Vec<Splice> {
    let (mut added, mut removed) = (0, 0);
    let invert_one = |splice: &Splice| {
        let start = splice.range.start + added - removed;
        added += splice.text.len();
        removed += splice.range.len();
        Splice { range: start..start + splice.text.len(), text: before.byte_slice(splice.range.clone()).into() }
    };
    splices.into_iter().map(invert_one).collect()
}
