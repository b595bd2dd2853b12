//! Drawing the layers of a glyph of a COLR table, of version 0 or 1.

use drypoint_scene::kurbo::{Affine, Circle, Point, Rect};
use drypoint_scene::{Blend, Color, Error, Fill, Gradient, Layer, Paint, PathId, Scene, Spread, Stop};
use read_fonts::model::glyph::color::{self, Brush, ColorStop, CompositeMode, Extend, PaintSink};
use read_fonts::types::{self, BoundingBox, GlyphId, Matrix};

use super::{DRAW_BYTES, GlyphPainter};
use crate::Glyph;
use crate::face::Face;

/// Draws `glyph` inside a layer that the caller has opened. `transform` leads from its ems to the scene's space.
pub(super) fn paint(
    painter: &mut GlyphPainter,
    face: &Face,
    scene: &mut Scene,
    glyph: &Glyph,
    transform: Affine,
    foreground: Color,
) -> Result<(), Error> {
    let Some(layers) = face.font.color_glyphs().get(glyph.id.into()) else { return Ok(()) };
    let mut sink = Sink {
        painter,
        face,
        face_index: glyph.face,
        scene,
        palette: face.font.palettes().get(0).map_or(&[], |palette| palette.colors()),
        foreground,
        base: transform * face.units_to_ems(),
        transforms: Vec::new(),
        open_layers: Vec::new(),
    };
    // A damaged glyph is drawn as far as it can be read.
    let _ = layers.paint(&mut sink);
    sink.open_layers.iter().filter(|&&is_open| is_open).try_for_each(|_| sink.scene.pop_layer())
}

struct Sink<'a> {
    painter: &'a mut GlyphPainter,
    face: &'a Face,
    face_index: u32,
    scene: &'a mut Scene,
    palette: &'a [color::Color],
    foreground: Color,
    /// From the font's units to the scene's space.
    base: Affine,
    transforms: Vec<Affine>,
    /// For each clip or layer that the glyph has opened, whether the scene took it. It refuses numbers out of range.
    open_layers: Vec<bool>,
}

impl Sink<'_> {
    fn transform(&self) -> Affine {
        self.transforms.last().copied().unwrap_or(self.base)
    }

    fn outline(&mut self, glyph: GlyphId) -> Result<PathId, Error> {
        let key = (self.face_index, glyph.to_u32());
        if let Some(&known) = self.painter.layers.get(&key) {
            return Ok(known);
        }
        let path = self.painter.store(self.scene, &self.face.outline_in_units(glyph))?;
        self.painter.layers.insert(key, path);
        Ok(path)
    }

    /// Runs one step under the current transform, and tells whether the scene took it.
    fn step(&mut self, step: impl FnOnce(&mut Self) -> Result<(), Error>) -> bool {
        self.painter.bytes += DRAW_BYTES;
        self.scene.set_transform(self.transform()).and_then(|()| step(self)).is_ok()
    }

    fn open(&mut self, push: impl FnOnce(&mut Self) -> Result<(), Error>) {
        let is_open = self.step(push);
        self.open_layers.push(is_open);
    }

    fn close(&mut self) {
        if self.open_layers.pop() == Some(true) {
            self.step(|this| this.scene.pop_layer());
        }
    }

    fn color(&self, palette_index: u16, alpha: f32) -> Color {
        let entry = self.palette.get(usize::from(palette_index));
        let color =
            entry.map_or(self.foreground, |entry| Color::rgba8(entry.red, entry.green, entry.blue, entry.alpha));
        color.with_alpha((color.a * alpha).clamp(0.0, 1.0))
    }

    fn paint(&mut self, brush: Brush, transform: Affine) -> Paint {
        let point = |point: types::Point<f32>| Point::new(point.x.into(), point.y.into());
        let stops = |stops: &[ColorStop], place: &dyn Fn(f32) -> f32| -> Vec<Stop> {
            stops.iter().map(|stop| (place(stop.offset), self.color(stop.palette_index, stop.alpha)).into()).collect()
        };
        let (gradient, extend) = match brush {
            Brush::Solid { palette_index, alpha } => return self.color(palette_index, alpha).into(),
            Brush::LinearGradient { p0, p1, color_stops, extend } => {
                (Gradient::linear(point(p0), point(p1), stops(color_stops, &|offset| offset)), extend)
            }
            Brush::RadialGradient { c0, r0, c1, r1, color_stops, extend } => {
                let circle = |center, radius: f32| Circle::new(point(center), radius.max(0.0).into());
                (Gradient::two_point(circle(c0, r0), circle(c1, r1), stops(color_stops, &|offset| offset)), extend)
            }
            Brush::SweepGradient { c0, start_angle, end_angle, color_stops, .. } => {
                // The angles run clockwise in a space whose y grows upwards.
                let turn = |offset| (start_angle + offset * (end_angle - start_angle)) / 360.0;
                let flip = Affine::translate(point(c0).to_vec2()) * Affine::FLIP_Y;
                (Gradient::conic(Point::ORIGIN, 0.0, stops(color_stops, &turn)).with_transform(flip), Extend::Pad)
            }
        };
        self.painter.bytes += size_of_val(&gradient.stops[..]) as u64;
        let spread = match extend {
            Extend::Repeat => Spread::Repeat,
            Extend::Reflect => Spread::Reflect,
            _ => Spread::Pad,
        };
        let transform = transform * gradient.transform;
        gradient.with_spread(spread).with_transform(transform).into()
    }
}

impl PaintSink for Sink<'_> {
    fn push_transform(&mut self, transform: Matrix<f32>) {
        self.transforms.push(self.transform() * affine(transform));
    }

    fn pop_transform(&mut self) {
        self.transforms.pop();
    }

    fn push_clip_glyph(&mut self, glyph: GlyphId) {
        self.open(|this| {
            let outline = this.outline(glyph)?;
            this.scene.push_clip(outline, Fill::NON_ZERO)
        });
    }

    fn push_clip_box(&mut self, clip: BoundingBox<f32>) {
        let clip = Rect::new(clip.x_min.into(), clip.y_min.into(), clip.x_max.into(), clip.y_max.into());
        self.open(|this| this.scene.push_clip(&clip, Fill::NON_ZERO));
    }

    fn pop_clip(&mut self) {
        self.close();
    }

    fn fill(&mut self, brush: Brush<'_>) {
        /// A font's coordinates have 16 bits, so this holds any clip.
        const WHOLE_GLYPH: Rect = Rect::new(-32768.0, -32768.0, 32768.0, 32768.0);
        let paint = self.paint(brush, self.base.inverse() * self.transform());
        self.transforms.push(self.base);
        self.step(|this| this.scene.fill(&WHOLE_GLYPH, paint));
        self.transforms.pop();
    }

    fn fill_glyph(&mut self, glyph: GlyphId, brush_transform: Option<Matrix<f32>>, brush: Brush<'_>) {
        let paint = self.paint(brush, brush_transform.map_or(Affine::IDENTITY, affine));
        self.step(|this| {
            let outline = this.outline(glyph)?;
            this.scene.fill(outline, paint)
        });
    }

    fn push_layer(&mut self, mode: CompositeMode) {
        self.open(|this| this.scene.push_layer(Layer::new().with_blend(blend(mode))));
    }

    fn pop_layer(&mut self) {
        self.close();
    }
}

fn affine(matrix: Matrix<f32>) -> Affine {
    Affine::new([matrix.xx, matrix.yx, matrix.xy, matrix.yy, matrix.dx, matrix.dy].map(f64::from))
}

fn blend(mode: CompositeMode) -> Blend {
    match mode {
        CompositeMode::Clear => Blend::Clear,
        CompositeMode::Src => Blend::Source,
        CompositeMode::Dest => Blend::Destination,
        CompositeMode::DestOver => Blend::DestinationOver,
        CompositeMode::SrcIn => Blend::SourceIn,
        CompositeMode::DestIn => Blend::DestinationIn,
        CompositeMode::SrcOut => Blend::SourceOut,
        CompositeMode::DestOut => Blend::DestinationOut,
        CompositeMode::SrcAtop => Blend::SourceAtop,
        CompositeMode::DestAtop => Blend::DestinationAtop,
        CompositeMode::Xor => Blend::Xor,
        CompositeMode::Plus => Blend::PlusLighter,
        CompositeMode::Screen => Blend::Screen,
        CompositeMode::Overlay => Blend::Overlay,
        CompositeMode::Darken => Blend::Darken,
        CompositeMode::Lighten => Blend::Lighten,
        CompositeMode::ColorDodge => Blend::ColorDodge,
        CompositeMode::ColorBurn => Blend::ColorBurn,
        CompositeMode::HardLight => Blend::HardLight,
        CompositeMode::SoftLight => Blend::SoftLight,
        CompositeMode::Difference => Blend::Difference,
        CompositeMode::Exclusion => Blend::Exclusion,
        CompositeMode::Multiply => Blend::Multiply,
        CompositeMode::HslHue => Blend::Hue,
        CompositeMode::HslSaturation => Blend::Saturation,
        CompositeMode::HslColor => Blend::Color,
        CompositeMode::HslLuminosity => Blend::Luminosity,
        _ => Blend::Normal,
    }
}
