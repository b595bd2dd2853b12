//! The HTML in `<foreignObject>`, as diagrams use it for their labels.
//!
//! `build` turns elements into a tree of boxes. `taffy` places block and flex boxes, `lines` breaks text into lines, and
//! `table` sizes columns. This is no browser: forms, media and MathML are reported as not drawn, and floats and grids as
//! laid out differently.

mod build;
mod frame;
mod grid;
mod inline;
mod lines;
mod paint;
mod table;
mod tree;

use drypoint_scene::kurbo::{Affine, Size};

use self::build::{Builder, Problem};
use self::tree::Tree;
use crate::css::Style;
use crate::dom::Element;
use crate::draw::{Bounds, Mode, Reader, State};
use crate::error::Result;
use crate::values::Overflow;

impl<'a> Reader<'a> {
    pub fn foreign_object(&mut self, element: Element<'a>, style: &Style, state: &State) -> Result {
        let Some(frame) = self.geometry_frame(element, style, state, [None; 2]) else { return Ok(()) };
        if let Mode::Measure(Bounds::Fill | Bounds::Stroke) = state.mode {
            self.add_bounds(Some(frame), state);
            return Ok(());
        }
        let mut builder = Builder::new(self, state);
        let root = builder.root(element, style, frame.size())?;
        let Builder { nodes, problems, .. } = builder;
        for (element, problem) in problems {
            match problem {
                Problem::Element => {
                    self.session.report.omit(element.place(), format_args!("<{}> cannot be drawn", element.name()))
                }
                Problem::Layout(what) => self.warn(element, format_args!("{what} is laid out as an ordinary block")),
            }
        }
        let mut tree = Tree::new(nodes, self.session);
        tree.lay_out(root, Size::new(frame.width(), frame.height()))?;
        let is_clipped = style.effects.overflow != Overflow::Visible;
        let inner = state.within(Affine::translate(frame.origin().to_vec2()));
        self.clipped_to(is_clipped.then_some(&frame), state, |reader| paint::paint(reader, tree, root, &inner))
    }

    /// Whether all the HTML in a `<foreignObject>` can be laid out as a browser would, for a `<switch>` to know.
    pub fn can_lay_out(&mut self, element: Element<'a>, parent: &Style) -> Result<bool> {
        // Styles are only worth computing here if some text of the file could make one of them a problem.
        let inside = || (element.id + 1..element.end()).map(|id| self.dom.get(id));
        self.session.charge(crate::limits::cost::STEP * u64::from(element.end() - element.id))?;
        if inside().any(build::is_unsupported) {
            return Ok(false);
        }
        if !self.may_have_unsupported_layout() {
            return Ok(true);
        }
        let mut styles = vec![(element, self.cascade.compute(element, parent)?)];
        for inner in inside() {
            while styles.pop_if(|(outer, _)| !outer.contains(inner.id)).is_some() {}
            self.charge_copy(inner)?;
            let style = self.cascade.compute(inner, &styles[styles.len() - 1].1)?;
            if build::unsupported_layout(&style).is_some() {
                return Ok(false);
            }
            styles.push((inner, style));
        }
        Ok(true)
    }

    fn may_have_unsupported_layout(&self) -> bool {
        *self.mentions_unsupported_layout.get_or_init(|| {
            let text = self.dom.document().input_text().as_bytes();
            [&b"float"[..], b"grid"].iter().any(|word| memchr::memmem::find(text, word).is_some())
        })
    }
}

/// A length for `taffy`, held within the range that browsers hold it in.
fn pixels(value: f64) -> f32 {
    const LARGEST: f64 = (1 << 25) as f64;
    if value.is_nan() { 0.0 } else { value.clamp(-LARGEST, LARGEST) as f32 }
}
