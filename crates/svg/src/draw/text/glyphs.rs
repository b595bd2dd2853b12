//! Drawing glyphs that have been placed, and shadows.

use drypoint_scene::Color;
use drypoint_scene::filter::{Filter, FilterFunction};
use drypoint_scene::kurbo::{Affine, BezPath, Shape};
use drypoint_text::{Glyph, GlyphArt};

use crate::draw::{self, Reader, State};
use crate::error::Result;
use crate::geometry;
use crate::limits::cost;
use crate::values::Shadow;

#[derive(Clone, Copy)]
pub(crate) struct PlacedGlyph {
    pub glyph: Glyph,
    /// From the ems of its cluster to the user space.
    pub transform: Affine,
}

impl<'a> Reader<'a> {
    /// Fills `glyphs` with one colour, or measures them. Each outline is stored once, however often it is drawn.
    pub fn fill_glyphs(&mut self, glyphs: &[PlacedGlyph], color: Color, state: &State) -> Result {
        if state.is_measuring() {
            return glyphs.iter().try_for_each(|placed| self.measure_glyph(placed, state));
        }
        let shaper = self.fonts.shaper();
        for PlacedGlyph { glyph, transform } in glyphs {
            let transform = state.transform * *transform;
            if !geometry::is_invertible(transform) {
                continue;
            }
            if shaper.may_be_svg(glyph)
                && let GlyphArt::Svg { document, units_per_em, .. } = &*shaper.art(glyph)
            {
                let inner = self.descend(state)?.referenced(glyph.place(transform).pre_scale(units_per_em.recip()));
                self.draw_svg_glyph(document, glyph.id, &inner)?;
                continue;
            }
            self.canvas.glyphs.fill(&shaper, &mut self.canvas.scene, glyph, transform, color)?;
            self.session.charge(self.canvas.glyphs.take_bytes())?;
        }
        Ok(())
    }

    fn measure_glyph(&mut self, placed: &PlacedGlyph, state: &State) -> Result {
        let shaper = self.fonts.shaper();
        let metrics = shaper.glyph_metrics(&placed.glyph);
        let bounds = match &*shaper.art(&placed.glyph) {
            GlyphArt::Outline(outline) => {
                self.session.charge(outline.elements().len() as u64)?;
                (!outline.is_empty()).then(|| outline.bounding_box())
            }
            GlyphArt::Bitmap(_, frame) => Some(*frame),
            // Colour glyphs are emoji, which are about as wide as a line is high.
            GlyphArt::Layers | GlyphArt::Svg { .. } => {
                Some((0.0, -metrics.ascent, metrics.ascent + metrics.descent, metrics.descent))
                    .map(|(left, top, right, bottom)| drypoint_scene::kurbo::Rect::new(left, top, right, bottom))
            }
        };
        self.add_bounds(bounds, &state.within(placed.glyph.place(placed.transform)));
        Ok(())
    }

    /// The outlines of `glyphs` as one path in the user space, and the glyphs that have colours of their own instead.
    pub fn glyph_outlines(&self, glyphs: &[PlacedGlyph]) -> Result<(BezPath, Vec<PlacedGlyph>)> {
        let shaper = self.fonts.shaper();
        let mut path = BezPath::new();
        let mut colored = Vec::new();
        for placed in glyphs {
            match &*shaper.art(&placed.glyph) {
                GlyphArt::Outline(outline) => {
                    self.session.charge(cost::SEGMENT * outline.elements().len() as u64)?;
                    let transform = placed.glyph.place(placed.transform);
                    path.extend(outline.iter().map(|element| transform * element));
                }
                _ => colored.push(*placed),
            }
        }
        Ok((path, colored))
    }

    /// Draws each of `shadows`, the last one first, by letting `draw` draw the shape in one colour.
    pub fn shadows(
        &mut self,
        shadows: &[Shadow],
        current: Color,
        state: &State,
        draw: &dyn Fn(&mut Self, &Shadow, Color, &State) -> Result,
    ) -> Result {
        for shadow in shadows.iter().rev() {
            let color = shadow.color.resolve(current);
            let moved = state.within(Affine::translate(shadow.offset));
            self.session.charge(cost::ELEMENT)?;
            if shadow.blur == 0.0 || state.is_measuring() {
                draw(self, shadow, color, &moved)?;
                continue;
            }
            let inner = State { transform: Affine::IDENTITY, ..moved };
            let scene = self.nested_scene(moved.transform, |reader| draw(reader, shadow, color, &inner))?;
            if let Some(bounds) = scene.bounds() {
                let blur = FilterFunction::Blur((shadow.blur / 2.0).min(1e30) as f32);
                self.canvas.scene.set_transform(moved.transform)?;
                self.canvas.scene.draw_filtered(
                    scene,
                    vec![Filter::from_functions(&[blur], draw::primitives::to_filter_rect(bounds))],
                )?;
            }
        }
        Ok(())
    }
}
