//! The `<text>` element.
//!
//! `content` gathers its characters and their positions, `layout` shapes and places them, and `paint` draws them. `glyphs`
//! serves HTML too.

mod content;
mod glyphs;
mod layout;
mod paint;

pub(crate) use content::push_transformed;
pub(crate) use glyphs::PlacedGlyph;
pub(crate) use layout::bidi_controls;

use crate::css::Style;
use crate::dom::Element;
use crate::draw::{Reader, State};
use crate::error::Result;

impl<'a> Reader<'a> {
    pub fn text(&mut self, element: Element<'a>, style: &Style, state: &State) -> Result {
        let content = content::Content::gather(self, element, style, state)?;
        if content.characters.is_empty() {
            return Ok(());
        }
        let layout = layout::Layout::new(self, &content, state)?;
        paint::Text { content: &content, layout: &layout }.paint(self, state)
    }
}
