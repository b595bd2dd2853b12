//! Painting a `<text>` element that has been laid out.

use std::ops::Range;
use std::rc::Rc;

use drypoint_scene::kurbo::{Affine, BezPath, Point, Rect, Shape};
use drypoint_scene::{Color, Fill};

use super::PlacedGlyph;
use super::content::Content;
use super::layout::{Layout, SpanFont};
use crate::css::Painting;
use crate::dom::Element;
use crate::draw::{Bounds, FindBounds, Ink, Mode, Reader, Side, State};
use crate::error::Result;
use crate::geometry;
use crate::limits::cost;
use crate::session::with_stack;
use crate::values::{PaintStep, VectorEffect};

/// The places of the lines among the decorators of a style.
const UNDERLINE: usize = 0;
const OVERLINE: usize = 1;
const LINE_THROUGH: usize = 2;

pub(super) struct Text<'a, 't> {
    pub content: &'t Content<'a>,
    pub layout: &'t Layout,
}

impl<'a> Text<'a, '_> {
    pub fn paint(&self, reader: &mut Reader<'a>, state: &State) -> Result {
        // The paint of every span goes by the bounding box of the whole text.
        let bounds = std::cell::OnceCell::new();
        self.span(reader, 0, state, &|_| Ok(*bounds.get_or_init(|| self.cells(0..self.layout.items.len()))))
    }

    /// Paints the span with this index and those inside it.
    fn span(&self, reader: &mut Reader<'a>, index: usize, state: &State, bounds: &FindBounds<'a, '_>) -> Result {
        let spans = &self.content.spans;
        let items = self.layout.items_of(&spans[index].characters);
        let mut next = items.start;
        let mut child = index + 1;
        while child < spans[index].end {
            let inner = self.layout.items_of(&spans[child].characters);
            self.piece(reader, index, next..inner.start, state, bounds)?;
            if !inner.is_empty() {
                let content =
                    |reader: &mut Reader<'a>, state: &State| with_stack(|| self.span(reader, child, state, bounds));
                reader.with_effects(spans[child].element, &spans[child].style, state, &content)?;
            }
            next = inner.end;
            child = spans[child].end;
        }
        self.piece(reader, index, next..items.end, state, bounds)
    }

    /// Paints items that follow one another in one span.
    fn piece(
        &self,
        reader: &mut Reader<'a>,
        span: usize,
        items: Range<usize>,
        state: &State,
        bounds: &FindBounds<'a, '_>,
    ) -> Result {
        let Some(font) = self.layout.fonts[span].filter(|_| !items.is_empty()) else { return Ok(()) };
        let element = self.content.spans[span].element;
        let style = &self.content.spans[span].style;
        let effect = style.effects.vector_effect;
        if let Mode::Measure(Bounds::Fill | Bounds::Stroke) = state.mode {
            reader.add_bounds(self.cells(items), state);
            return Ok(());
        }
        if !style.is_visible() {
            return Ok(());
        }
        let glyphs = self.glyphs(items.clone());
        if state.mode == Mode::Coverage {
            return reader.fill_glyphs(&glyphs, Color::WHITE, state);
        }
        if let Some(shadows) = &style.text.shadows {
            reader.shadows(shadows, style.color(), state, &|reader, _, color, state| {
                reader.fill_glyphs(&glyphs, color, state)
            })?;
        }
        let decorate = |reader: &mut Reader<'a>, line: usize| {
            let Some(decorator) = &style.ambient.decorators[line] else { return Ok(()) };
            let path = self.decoration(items.clone(), &font, line, decorator.thickness);
            reader.session.charge(cost::SEGMENT * path.elements().len() as u64)?;
            // A group has no text of its own, so a line that it asks for has the paint of the `<text>` element.
            let root = &self.content.spans[0].style;
            let is_of_root = root.ambient.decorators[line].as_ref().is_some_and(|own| Rc::ptr_eq(own, decorator));
            reader.paint_path(
                element,
                &path,
                if is_of_root { &root.painting } else { &decorator.painting },
                effect,
                state,
                bounds,
            )
        };
        decorate(reader, UNDERLINE)?;
        decorate(reader, OVERLINE)?;
        let painting = &*style.painting;
        match reader.ink(element, painting, Side::Fill, state, bounds)? {
            Some(Ink::Color(color)) if reader.pen(painting, state)?.is_none() => {
                reader.fill_glyphs(&glyphs, color, state)?
            }
            fill => {
                let (path, colored) = reader.glyph_outlines(&glyphs)?;
                reader.paint_path(element, &path, painting, effect, state, bounds)?;
                if fill.is_some() {
                    reader.fill_glyphs(&colored, Color::BLACK.with_alpha(painting.fill_opacity.0), state)?;
                }
            }
        }
        decorate(reader, LINE_THROUGH)
    }

    fn glyphs(&self, items: Range<usize>) -> Vec<PlacedGlyph> {
        let paragraph = &self.layout.paragraph;
        let mut glyphs = Vec::with_capacity(items.len());
        for (item, cluster) in self.layout.items[items.clone()].iter().zip(&paragraph.clusters[items]) {
            if let Some(frame) = item.frame {
                let transform = frame * item.glyph_transform;
                glyphs.extend(paragraph.glyphs(cluster).iter().map(|&glyph| PlacedGlyph { glyph, transform }));
            }
        }
        glyphs
    }

    /// The bounds of the cells of `items`, each as wide as its advance and as high as its font.
    fn cells(&self, items: Range<usize>) -> Option<Rect> {
        let cells = self.layout.items[items].iter().map(|item| {
            let font = self.layout.fonts[item.span]?.font;
            let cell = Rect::new(0.0, -font.size * font.metrics.ascent, item.advance, font.size * font.metrics.descent);
            Some(item.frame?.transform_rect_bbox(cell))
        });
        cells.fold(None, geometry::union)
    }

    /// One line along `items`, as a rectangle for each stretch of them that is straight.
    fn decoration(
        &self,
        items: Range<usize>,
        SpanFont { font, .. }: &SpanFont,
        line: usize,
        thickness: Option<f64>,
    ) -> BezPath {
        let metrics = &font.metrics;
        // Browsers draw a tenth of an em, which keeps the line of small text from fading. Large text has its font's line.
        const HEAVIEST_MINIMUM: f64 = 2.0;
        let usual = (font.size * metrics.underline.thickness).max((font.size / 10.0).min(HEAVIEST_MINIMUM));
        let thickness = thickness.unwrap_or(usual);
        let below = (font.size * metrics.underline.offset).max(thickness);
        let middle = [below, -font.size * metrics.ascent, font.size * metrics.line_through.offset][line];
        let mut stretches: Vec<(Affine, f64)> = Vec::new();
        for index in self.layout.paragraph.visual_order(items) {
            let item = &self.layout.items[index];
            let Some(frame) = item.frame else { continue };
            let goes_on = |&(start, length): &(Affine, f64)| {
                [0.0, font.size].iter().all(|x| {
                    (start * Point::new(length + x, 0.0)).distance(frame * Point::new(*x, 0.0)) < 1e-6 * font.size
                })
            };
            match stretches.last_mut() {
                Some(last) if goes_on(last) => last.1 += item.advance,
                _ => stretches.push((frame, item.advance)),
            }
        }
        let outline = |(frame, length): (Affine, f64)| {
            Rect::new(0.0, middle - thickness / 2.0, length, middle + thickness / 2.0)
                .path_elements(0.0)
                .map(move |element| frame * element)
        };
        stretches.into_iter().flat_map(outline).collect()
    }
}

impl<'a> Reader<'a> {
    /// Fills and strokes the outlines of glyphs or of their decorations, or measures them.
    fn paint_path(
        &mut self,
        element: Element<'a>,
        path: &BezPath,
        painting: &Painting,
        effect: VectorEffect,
        state: &State,
        bounds: &FindBounds<'a, '_>,
    ) -> Result {
        if path.is_empty() || !path.is_finite() {
            return Ok(());
        }
        let mut pen = self.pen(painting, state)?.map(|pen| pen.with_antialias(true));
        if state.is_measuring() {
            let reach = pen.map_or(0.0, |pen| pen.width / 2.0);
            self.add_bounds(Some(path.bounding_box().inflate(reach, reach)), state);
            return Ok(());
        }
        let stored = self.canvas.scene.add_path(path)?;
        for step in painting.paint_order.0 {
            let (side, area) = match step {
                PaintStep::Fill => (Side::Fill, Fill::NON_ZERO.into()),
                PaintStep::Stroke if let Some(pen) = pen.take() => (Side::Stroke, effect.apply(pen).into()),
                _ => continue,
            };
            if let Some(ink) = self.ink(element, painting, side, state, bounds)? {
                self.draw(stored, area, ink, state.transform)?;
            }
        }
        Ok(())
    }
}
