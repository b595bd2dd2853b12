//! Limits on single elements, which usvg and the filters would otherwise take on at any cost.

use usvg::roxmltree::{Document, Node};

use super::xml::svg_name;
use super::{LimitError, Limits};

pub(super) fn check(document: &Document, limits: &Limits) -> Result<(), LimitError> {
    let mut open = Vec::new();
    for element in document.descendants().filter(Node::is_element) {
        while open.pop_if(|last| Some(*last) != element.parent()).is_some() {}
        if open.len() > limits.depth as usize {
            return Err(LimitError::Depth(limits.depth));
        }
        open.push(element);
        match svg_name(element) {
            // usvg lays a text out in a time that grows with the square of its length.
            Some("text") if text_bytes(element.descendants()) > limits.text_bytes => {
                return Err(LimitError::TextBytes(limits.text_bytes));
            }
            Some("filter") if filter_steps(element) > limits.filter_steps => {
                return Err(LimitError::FilterSteps(limits.filter_steps));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The bytes of the text among `nodes`, less the white space around each piece.
pub(super) fn text_bytes<'a>(nodes: impl Iterator<Item = Node<'a, 'a>>) -> u64 {
    nodes.filter(Node::is_text).filter_map(|node| node.text()).map(|text| text.trim().len() as u64).sum()
}

/// The passes that a filter makes over each pixel: one for each primitive, and one for each weight of a convolution.
fn filter_steps(filter: Node) -> u64 {
    let weights = |primitive: Node| {
        svgtypes::NumberListParser::from(primitive.attribute("kernelMatrix").unwrap_or_default())
            .map_while(Result::ok)
            .count()
    };
    filter.children().filter(Node::is_element).map(|primitive| weights(primitive).max(1) as u64).sum()
}
