//! What the fuzz targets share. Inputs are plain bytes, so that seeds and findings can be read as they are.

use pilcrow::conversation::Part;
use pilcrow::seam::Delta;

/// Two ways to cut `units` into pieces: one by one, and at irregular places that depend only on the length.
pub fn cuts<T>(units: &[T]) -> [Vec<&[T]>; 2] {
    let mut random = fastrand::Rng::with_seed(units.len() as u64);
    [units.chunks(1).collect(), units.chunk_by(|_, _| random.u8(..12) > 0).collect()]
}

/// The words of a reply.
#[derive(Debug, Default, PartialEq)]
pub struct Words {
    pub text: String,
    pub thinking: String,
}

impl Words {
    /// Adds what the user is shown while the reply streams.
    pub fn hear(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Text(text) => self.text += text,
            Delta::Thinking(text) => self.thinking += text,
            Delta::Retry { .. } | Delta::Notice(_) => {}
        }
    }

    /// What is kept in the conversation.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Self {
        let mut words = Self::default();
        for part in parts {
            match part {
                Part::Text(text) => words.text += text,
                Part::Thinking(text) => words.thinking += text,
                Part::Call(_) => {}
            }
        }
        words
    }
}

/// The characters of `text`, in an order that does not depend on theirs.
pub fn sorted(text: &str) -> Vec<char> {
    let mut characters = Vec::from_iter(text.chars());
    characters.sort_unstable();
    characters
}
