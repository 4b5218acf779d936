//! What a file holds, and its bytes. No encoding is guessed: text is UTF-8, or UTF-16 with a byte order mark.

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use ropey::Rope;

/// The largest file that is held in memory, and so the largest that can be edited.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// The most lines that are compared one by one, and so the most that a file can have and be edited.
pub const MAX_LINES: usize = 4_000_000;

/// The state of one path. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub enum FileContent {
    Missing,
    Text(Rope, Format),
    /// Binary data, or text in an encoding that the file does not name.
    Bytes(Arc<[u8]>),
}

/// How text is written to disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
}

impl FileContent {
    /// New text, to be written as plain UTF-8.
    pub fn utf8(text: &str) -> Self {
        Self::Text(text.into(), Format::Utf8)
    }

    /// Reads bytes so that [`FileContent::encode`] gives exactly them back.
    pub fn decode(bytes: Vec<u8>) -> Self {
        let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
        let format = match mark {
            0 => Format::Utf8,
            _ if encoding == UTF_16LE => Format::Utf16Le,
            _ if encoding == UTF_16BE => Format::Utf16Be,
            _ => Format::Utf8Bom,
        };
        match encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) {
            Some(text) if !text.contains('\0') => Self::Text(Rope::from(&*text), format),
            _ => Self::Bytes(bytes.into()),
        }
    }

    /// The file's bytes, or `None` if there is no file.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let (text, format) = match self {
            Self::Missing => return None,
            Self::Bytes(bytes) => return Some(bytes.to_vec()),
            Self::Text(text, format) => (text, *format),
        };
        let mut bytes = Vec::with_capacity(text.len_bytes() + 3);
        for chunk in (format != Format::Utf8).then_some("\u{feff}").into_iter().chain(text.chunks()) {
            match format {
                Format::Utf8 | Format::Utf8Bom => bytes.extend_from_slice(chunk.as_bytes()),
                Format::Utf16Le => bytes.extend(chunk.encode_utf16().flat_map(u16::to_le_bytes)),
                Format::Utf16Be => bytes.extend(chunk.encode_utf16().flat_map(u16::to_be_bytes)),
            }
        }
        Some(bytes)
    }

    pub fn text(&self) -> Option<&Rope> {
        if let Self::Text(text, _) = self { Some(text) } else { None }
    }

    /// Other text in the same format.
    pub fn with_text(&self, text: Rope) -> Self {
        Self::Text(text, if let Self::Text(_, format) = self { *format } else { Format::Utf8 })
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        match self {
            Self::Missing => 0,
            Self::Text(text, _) => text.len_bytes(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_file_keeps_its_bytes() {
        let cases: [(&[u8], Option<&str>); 8] = [
            (b"a\r\nb", Some("a\r\nb")),
            (b"\xef\xbb\xbfa", Some("a")),
            (b"\xef\xbb\xbf\xef\xbb\xbfa", Some("\u{feff}a")),
            (b"\xff\xfea\0\x3d\xd8\x00\xde", Some("a😀")),
            (b"\xfe\xff\0a", Some("a")),
            (b"\xff\xfe\x3d\xd8", None),
            (b"caf\xe9", None),
            (b"a\0b", None),
        ];
        for (bytes, text) in cases {
            let content = FileContent::decode(bytes.to_vec());
            assert_eq!(content.text().map(String::from).as_deref(), text);
            assert_eq!(content.encode().as_deref(), Some(bytes));
        }
    }
}
