//! Turns a downloaded page into text for the model.

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use htmd::element_handler::Handlers;
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};

use super::page_cost::affordable;

/// Elements below this depth are left out.
const MAX_DEPTH: usize = 200;
const NOT_CONTENT: [&str; 9] = ["script", "style", "noscript", "template", "svg", "iframe", "nav", "button", "select"];

/// What a `Content-Type` header says about a body that is text.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    html: bool,
    encoding: &'static Encoding,
}

impl Kind {
    pub fn of(content_type: &str) -> Result<Self> {
        let content_type = content_type.to_lowercase();
        let mut parts = content_type.split(';').map(str::trim);
        let media = parts.next().unwrap_or_default();
        let textual =
            ["json", "/xml", "+xml", "script", "yaml", "toml", "/x-sh"].iter().any(|end| media.ends_with(end));
        ensure!(textual || media.starts_with("text/"), "the page is {media}, which is not text");
        let label = parts.find_map(|part| part.strip_prefix("charset="));
        let encoding = label.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
        Ok(Self { html: media.contains("html"), encoding: encoding.unwrap_or(UTF_8) })
    }

    /// HTML as Markdown, and other text as it is.
    pub fn read(self, body: &[u8]) -> Result<String> {
        let text = self.encoding.decode(body).0;
        if self.html { markdown(&text) } else { Ok(text.into_owned()) }
    }
}

fn markdown(html: &str) -> Result<String> {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Omit(MAX_DEPTH),
        ..Options::default()
    };
    // A picture's address can be the whole picture, in base64.
    let picture = |_: &dyn Handlers, image: &Element| {
        image.node.attr("alt").filter(|alt| !alt.is_empty()).map(|alt| format!("[Image: {}]", &*alt).into())
    };
    let converter = HtmlToMarkdown::builder().options(options).skip_tags(NOT_CONTENT.into());
    let start = affordable(html);
    let text = converter.add_handler(vec!["img"], picture).build().convert(start)?;
    Ok(if start.len() < html.len() { text + "\n\n[The rest of the page is too complex to read.]" } else { text })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content_type: &str, body: impl AsRef<[u8]>) -> String {
        Kind::of(content_type).and_then(|kind| kind.read(body.as_ref())).unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn a_page_keeps_its_content_and_loses_the_rest() {
        let html = "<style>p{}</style><nav>Menu</nav><h1>Caf&eacute;</h1><script>x()</script><ul><li><a href=/a>A</a></ul>\
                    <img alt=Plan src='data:image/png;base64,AAAA'><pre>a\n  b</pre>";
        assert_eq!(read("text/html", html), "# Café\n\n- [A](/a)\n\n[Image: Plan]\n\n```\na\n  b\n```");
    }

    #[test]
    fn other_text_is_decoded_as_its_header_says() {
        assert_eq!(read("Text/Plain; charset=\"ISO-8859-1\"", b"<b>caf\xe9"), "<b>café");
        assert_eq!(read("application/ld+json", "\u{feff}{}"), "{}");
        assert_eq!(read("application/pdf", ""), "the page is application/pdf, which is not text");
    }

    #[test]
    fn deep_nesting_is_left_out() {
        assert_eq!(read("text/html", format!("top{}deep", "<div>".repeat(1000))), "top");
        assert_eq!(read("text/html", "<p>a<br>".repeat(6000)).matches('a').count(), 6000);
    }

    #[test]
    fn a_page_that_would_multiply_is_cut() {
        for html in [
            format!("<p><a href={}></p>{}", "x".repeat(100_000), "<p>x".repeat(9000)),
            format!("{}<pre>{}", "<blockquote>".repeat(190), "x\n".repeat(9000)),
            format!("<table><tr>{}{}", "<th>".repeat(9000), "<tr><td>".repeat(9000)),
        ] {
            let start = affordable(&html);
            assert!(!start.is_empty() && start.len() < html.len(), "{html:.30}");
        }
    }
}
