//! Finds how much of an HTML page can be converted in bounded time and memory.
//!
//! A few kilobytes of odd HTML can make a parser take quadratic time, or build millions of elements. No count of tags
//! foresees that, so the parser itself is run first, piece by piece, into a tree that keeps nothing but a bill.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{Attribute, ParseOpts, QualName, local_name, ns, parse_document};

const PIECE_BYTES: usize = 512;
const MAX_TIME: Duration = Duration::from_secs(2);
/// The unit is an element or a piece of text, or [`BYTES_A_UNIT`] of Markdown that the page does not spell out.
const MAX_COST: usize = 1_000_000;
const BYTES_A_UNIT: usize = 16;

/// The longest start of `html` that is within the limits.
pub(super) fn affordable(html: &str) -> &str {
    let (bill, began) = (Bill::default(), Instant::now());
    let mut parser = parse_document(&bill, ParseOpts::default());
    let mut paid = 0;
    while paid < html.len() {
        let end = html.floor_char_boundary(paid + PIECE_BYTES);
        parser.process(html[paid..end].into());
        if bill.total() > MAX_COST || began.elapsed() > MAX_TIME {
            break;
        }
        paid = end;
    }
    &html[..paid]
}

#[derive(Default)]
struct Bill {
    cost: Cell<usize>,
    rows: Cell<usize>,
    widest_row: Cell<usize>,
}

struct Node {
    name: QualName,
    children: Cell<usize>,
    /// How many quotes and list items it is in. Each indents every line.
    indent: Cell<usize>,
}

impl Bill {
    fn add(&self, cost: usize) {
        self.cost.update(|total| total + cost);
    }

    /// In Markdown, every row of a table has all of its columns.
    fn total(&self) -> usize {
        self.cost.get() + self.rows.get().saturating_mul(self.widest_row.get()) / BYTES_A_UNIT
    }
}

impl Node {
    fn new(name: QualName) -> Rc<Self> {
        Rc::new(Self { name, children: 0.into(), indent: 0.into() })
    }

    fn unnamed() -> Rc<Self> {
        Self::new(QualName::new(None, ns!(), local_name!("")))
    }
}

impl TreeSink for &Bill {
    type Handle = Rc<Node>;
    type Output = ();
    type ElemName<'a>
        = &'a QualName
    where
        Self: 'a;

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, _: ElementFlags) -> Rc<Node> {
        // The parser copies an element that was left open, with its attributes, into each block that follows.
        self.add(1 + attributes.iter().map(|it| 1 + it.value.len() / BYTES_A_UNIT).sum::<usize>());
        self.rows.update(|rows| rows + usize::from(name.local == local_name!("tr")));
        Node::new(name)
    }

    fn append(&self, parent: &Rc<Node>, child: NodeOrText<Rc<Node>>) {
        let indent = parent.indent.get();
        match child {
            NodeOrText::AppendText(text) => self.add(1 + text.matches('\n').count() * indent),
            NodeOrText::AppendNode(node) => {
                node.indent.set(indent + usize::from(matches!(&*node.name.local, "blockquote" | "li")));
                self.add(indent / 2);
                parent.children.update(|children| children + 1);
                if parent.name.local == local_name!("tr") {
                    self.widest_row.update(|widest| widest.max(parent.children.get()));
                }
            }
        }
    }

    fn append_based_on_parent_node(&self, sibling: &Rc<Node>, _: &Rc<Node>, child: NodeOrText<Rc<Node>>) {
        self.append(sibling, child);
    }

    fn append_before_sibling(&self, sibling: &Rc<Node>, child: NodeOrText<Rc<Node>>) {
        self.append(sibling, child);
    }

    /// Each one that is added is compared with all that were.
    fn add_attrs_if_missing(&self, _: &Rc<Node>, attributes: Vec<Attribute>) {
        self.add(100 * attributes.len());
    }

    fn create_comment(&self, _: StrTendril) -> Rc<Node> {
        self.add(1);
        Node::unnamed()
    }

    fn create_pi(&self, _: StrTendril, text: StrTendril) -> Rc<Node> {
        self.create_comment(text)
    }

    fn get_document(&self) -> Rc<Node> {
        Node::unnamed()
    }

    fn get_template_contents(&self, template: &Rc<Node>) -> Rc<Node> {
        template.clone()
    }

    fn elem_name<'a>(&'a self, node: &'a Rc<Node>) -> &'a QualName {
        &node.name
    }

    fn same_node(&self, a: &Rc<Node>, b: &Rc<Node>) -> bool {
        Rc::ptr_eq(a, b)
    }

    fn finish(self) {}
    fn parse_error(&self, _: Cow<'static, str>) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn remove_from_parent(&self, _: &Rc<Node>) {}
    fn reparent_children(&self, _: &Rc<Node>, _: &Rc<Node>) {}
}
