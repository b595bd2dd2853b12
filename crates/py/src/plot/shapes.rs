//! Paths, markers, glyphs and images, by the conventions of Matplotlib's Agg renderer.

use super::arguments::{Dashes, Hatch, State};
use super::canvas::{Canvas, HatchTile};
use super::polyline::{Simplifier, clip};
use crate::coded_path::{PathView, is_usable, should_snap, snap};
use crate::error::Result;
use drypoint::kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape, Vec2};
use drypoint::scene::PathId;
use drypoint::{Antialias, Cap, Color, Fill, Join, Pattern, Scene, Stroke, Surface};

/// A polyline with more elements than this is stroked in pieces, so that the engine never holds all of it.
const LONGEST_WHOLE_POLYLINE: usize = 1 << 16;
const PIECE_ELEMENTS: usize = 1 << 11;

/// With no antialiasing Agg paints every pixel that a shape touches, as a pen of this width along its edge does.
const TOUCH: f64 = 0.99;

/// An outline that is stored in the scene once, and drawn at many places.
pub struct Stamp {
    elements: Vec<PathEl>,
    /// Holds the outline and its stroke.
    reach: Rect,
    /// The generation of the scene that holds it, and its path there.
    stored: Option<(u64, PathId)>,
}

impl Stamp {
    /// `margin` is the farthest that a stroke of it can reach.
    pub fn new(elements: Vec<PathEl>, margin: f64) -> Self {
        Self { reach: elements.as_slice().bounding_box().inflate(margin, margin), elements, stored: None }
    }
}

impl Canvas {
    pub fn draw_path(&mut self, state: &State<'_>, path: PathView<'_>, transform: Affine, face: Color) -> Result<()> {
        self.begin(state, Antialias::Area)?;
        self.draw_outline(state, path, self.flip() * transform, face)
    }

    /// Draws a marker on the pixel that holds each vertex of `places`.
    pub fn draw_markers(
        &mut self,
        state: &State<'_>,
        (marker, marker_transform): (PathView<'_>, Affine),
        (places, transform): (PathView<'_>, Affine),
        face: Color,
    ) -> Result<()> {
        self.begin(state, Antialias::Area)?;
        let state = State { dashes: &Dashes(None, None), antialiased: true, hatch: None, ..*state };
        let mut elements: Vec<PathEl> = marker.elements(Affine::FLIP_Y * marker_transform).collect();
        if should_snap(state.snap, marker.len(), &elements) {
            snap(&mut elements, state.width * self.pixels_per_point());
        } else {
            elements.iter_mut().for_each(|element| *element = Affine::translate((0.5, 0.5)) * *element);
        }
        let mut stamp = Stamp::new(elements, self.pen(&state).reach());
        let transform = (self.flip() * transform).then_translate((0.5, 0.5).into());
        places.vertices.iter().try_for_each(|&[x, y]| {
            self.draw_stamp(&state, &mut stamp, (transform * Point::new(x, y)).floor().to_vec2(), face)
        })
    }

    /// Fills outlines, each under its own transform.
    pub fn draw_glyphs(&mut self, state: &State<'_>, glyphs: &[(&BezPath, Affine)]) -> Result<()> {
        self.begin(state, Antialias::Area)?;
        for &(outline, transform) in glyphs.iter().filter(|(_, transform)| is_usable(*transform * Point::ORIGIN)) {
            self.scene.set_transform(self.flip() * transform)?;
            self.scene.draw(outline, Fill::NON_ZERO.with_antialias(state.antialiased), state.color)?;
            self.account(outline.elements().len())?;
        }
        Ok(())
    }

    pub fn draw_image(&mut self, state: &State<'_>, [left, bottom]: [f64; 2], pixels: Surface) -> Result<()> {
        self.begin(state, Antialias::Area)?;
        let top = self.area().height() - bottom.round() - f64::from(pixels.height());
        self.paste(pixels, [left.round(), top], 1.0)
    }

    /// Fills, hatches and strokes one path. `transform` leads to the surface's pixels.
    pub(super) fn draw_outline(
        &mut self,
        state: &State<'_>,
        path: PathView<'_>,
        transform: Affine,
        face: Color,
    ) -> Result<()> {
        let mut elements = std::mem::take(&mut self.elements);
        elements.clear();
        let width = if state.color.a > 0.0 { state.width * self.pixels_per_point() } else { 0.0 };
        let is_bare_polyline = face.a == 0.0 && state.hatch.is_none() && path.is_polyline();
        if is_bare_polyline {
            self.shorten(state, path, transform, &mut elements);
        } else {
            elements.extend(path.elements(transform));
        }
        if should_snap(state.snap, path.len(), &elements) {
            snap(&mut elements, width);
        }
        if is_bare_polyline && elements.len() > LONGEST_WHOLE_POLYLINE && state.dashes.1.is_none() {
            return self.stroke_in_pieces(state, &mut elements);
        }
        self.scene.set_transform(Affine::IDENTITY)?;
        let stored = self.scene.add_path(elements.iter().copied())?;
        let segments = elements.len();
        self.elements = elements;
        self.paint(state, stored, face, Vec2::ZERO)?;
        self.account(segments)
    }

    /// Draws `stamp` with its origin at `place`, unless that is out of sight or not finite.
    #[inline]
    pub(super) fn draw_stamp(&mut self, state: &State<'_>, stamp: &mut Stamp, place: Vec2, face: Color) -> Result<()> {
        /// What a draw of a stored path costs in memory, in segments.
        const SEGMENTS_IN_A_DRAW: usize = 2;
        if !(place.is_finite() && (stamp.reach + place).overlaps(self.clip_area())) {
            return Ok(());
        }
        let path = match stamp.stored {
            Some((generation, path)) if generation == self.generation => path,
            _ => stamp.stored.insert((self.generation, self.scene.add_path(stamp.elements.iter().copied())?)).1,
        };
        self.scene.set_transform(Affine::translate(place))?;
        self.paint(state, path, face, place)?;
        self.account(SEGMENTS_IN_A_DRAW)
    }

    /// Paints a stored path. The scene's transform is the translation by `place`.
    #[inline]
    fn paint(&mut self, state: &State<'_>, path: PathId, face: Color, place: Vec2) -> Result<()> {
        if face.a > 0.0 {
            self.scene.draw(path, Fill::NON_ZERO.with_antialias(state.antialiased), face)?;
            if !state.antialiased && !state.is_tile && face.a == 1.0 {
                let pen = Stroke::new(TOUCH).with_join(Join::Bevel).with_min_pixel_width(1.0).with_antialias(false);
                self.scene.stroke(path, pen, face)?;
            }
        }
        if let Some(hatch) = &state.hatch {
            let pattern = self.hatch_pattern(hatch)?;
            self.scene.fill(path, pattern.with_transform(Affine::translate(-place)))?;
        }
        if state.color.a > 0.0 && state.width > 0.0 {
            self.scene.stroke(path, self.pen(state), state.color)?;
        }
        Ok(())
    }

    /// The stroke of `state`, in pixels.
    #[inline]
    pub(super) fn pen(&self, state: &State<'_>) -> Stroke {
        let scale = self.pixels_per_point();
        let width = if state.width.is_finite() { (state.width * scale).abs() } else { 0.0 };
        let Dashes(offset, lengths) = state.dashes;
        Stroke {
            width: if state.antialiased { width } else { width + TOUCH },
            cap: state.cap,
            join: state.join,
            // Matplotlib gives Agg the width as the limit, so thin lines have blunter corners.
            miter_limit: width,
            dashes: lengths.iter().flatten().map(|length| length * scale).collect(),
            dash_offset: offset.unwrap_or(0.0) * scale,
            antialias: state.antialiased,
            min_pixel_width: 0.0,
        }
    }

    /// Appends what shows of a polyline, simplified if `state` allows that.
    fn shorten(&self, state: &State<'_>, path: PathView<'_>, transform: Affine, elements: &mut Vec<PathEl>) {
        // Dashes start afresh where a line comes within a pixel of the canvas, so that margin settles their phase.
        let margin = 1.0 + if state.dashes.1.is_some() { 0.0 } else { self.pen(state).reach() };
        let area = self.area().inflate(margin, margin);
        let Some(tolerance) = state.simplify else {
            return clip(path.elements(transform), area, |element| elements.push(element));
        };
        let mut simplifier = Simplifier::new(tolerance, elements);
        clip(path.elements(transform), area, |element| simplifier.push(element));
        simplifier.end_run();
    }

    /// Strokes a long, solid polyline. Its pieces share a segment, so every join is drawn.
    fn stroke_in_pieces(&mut self, state: &State<'_>, elements: &mut [PathEl]) -> Result<()> {
        if state.color.a < 1.0 {
            // The pieces must not darken each other, so they are drawn apart, and faded as a whole.
            let mut apart = Self::new(self.surface.width(), self.surface.height(), self.dpi)?;
            apart.cancel = self.cancel.clone();
            apart.stroke_in_pieces(&State { color: state.color.with_alpha(1.0), ..*state }, elements)?;
            apart.flush()?;
            return self.paste(apart.surface, [0.0, 0.0], state.color.a);
        }
        let mut pen = self.pen(state);
        if pen.cap == Cap::Square {
            // Square caps would stick out where pieces meet, so the real ends are lengthened instead.
            pen.cap = Cap::Butt;
            for contour in elements.chunk_by_mut(|_, next| matches!(next, PathEl::LineTo(_))) {
                lengthen(contour, pen.width / 2.0);
            }
        }
        for first in (0..elements.len()).step_by(PIECE_ELEMENTS) {
            let piece = &elements[first..elements.len().min(first + PIECE_ELEMENTS + 2)];
            let start = piece[0].end_point().map(PathEl::MoveTo);
            self.scene.set_transform(Affine::IDENTITY)?;
            let path = self.scene.add_path(start.into_iter().chain(piece[1..].iter().copied()))?;
            self.scene.stroke(path, pen.clone(), state.color)?;
            self.account(piece.len())?;
        }
        Ok(())
    }

    /// A hatch repeats every inch, in whole pixels, from the top left corner of the canvas.
    fn hatch_pattern(&mut self, &Hatch { path, color, width }: &Hatch<'_>) -> Result<Pattern> {
        let is_same = |tile: &&HatchTile| (tile.color, tile.width) == (color, width) && tile.vertices == path.vertices;
        if let Some(tile) = self.hatch.as_ref().filter(is_same) {
            return Ok(tile.pattern.clone());
        }
        let (side, mut tile) = (self.dpi.floor(), Scene::new());
        let outline = tile.add_path(path.elements(Affine::new([side, 0.0, 0.0, -side, 0.0, side])))?;
        tile.fill(outline, color)?;
        tile.stroke(outline, Stroke::new(width * self.pixels_per_point()).with_cap(Cap::Square), color)?;
        let pattern = Pattern::new(tile, (side, side));
        self.hatch = Some(HatchTile { vertices: path.vertices.to_vec(), color, width, pattern: pattern.clone() });
        Ok(pattern)
    }
}

/// Moves both ends of a move and its lines outwards by `distance`.
fn lengthen(contour: &mut [PathEl], distance: f64) {
    let Some(before_last) = contour.len().checked_sub(2) else { return };
    for (end, neighbour) in [(0, 1), (before_last + 1, before_last)] {
        let inner = contour[neighbour].end_point();
        if let (PathEl::MoveTo(point) | PathEl::LineTo(point), Some(inner)) = (&mut contour[end], inner)
            && *point != inner
        {
            *point += (*point - inner).normalize() * distance;
        }
    }
}
