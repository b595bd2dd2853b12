//! One face that is ready to use: its metrics, its plans for shaping, and its glyphs.

use std::sync::{Arc, Mutex, PoisonError};

use drypoint_scene::kurbo::{self, Affine, BezPath, Diagonal2, Rect};
use drypoint_scene::{Image, Sampling};
use foldhash::HashMap;
use harfrust::{Buffer, Feature, ShapePlan, ShapePlanKey};
use read_fonts::TableProvider;
use read_fonts::model::Font;
use read_fonts::model::glyph::bitmap::Pixels;
use read_fonts::model::glyph::outline::{DrawMemory, DrawOptions, PathSink};
use read_fonts::types::{F48Dot16, GlyphId, Tag};

use crate::matching::{Attributes, nearest};
use crate::{FontSpec, FontStyle};

/// A line under, over or through text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decoration {
    /// How far it is below the baseline.
    pub offset: f64,
    /// Its thickness.
    pub thickness: f64,
}

/// The measures of a font, in ems. Each is positive unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metrics {
    /// From the baseline to the top of a line.
    pub ascent: f64,
    /// From the baseline to the bottom of a line.
    pub descent: f64,
    /// The space between lines.
    pub line_gap: f64,
    /// The height of lower case letters.
    pub x_height: f64,
    /// The height of capitals.
    pub cap_height: f64,
    /// The advance of the digit zero.
    pub zero_width: f64,
    /// How far subscripts are lowered.
    pub subscript_offset: f64,
    /// How far superscripts are raised.
    pub superscript_offset: f64,
    /// The line under text.
    pub underline: Decoration,
    /// The line through text, whose offset is negative.
    pub line_through: Decoration,
}

impl Metrics {
    fn of(font: &Font) -> Self {
        let em = f64::from(font.units_per_em());
        let in_ems = |units: F48Dot16| units.to_f64() / em;
        let positive = |units: Option<F48Dot16>| units.map(in_ems).filter(|&ems| ems > 0.0);
        let glyph = |character| font.charmap().map_unicode(character);
        let height = |character| Some(f64::from(font.glyph_metrics().extents(glyph(character)?)?.y_bearing) / em);
        let metrics = font.metrics();
        let style = font.style_metrics();
        let line = metrics.h_line();
        let ascent = line.map_or(0.8, |line| in_ems(line.ascender));
        let x_height = positive(metrics.x_height).or_else(|| height('x')).unwrap_or(0.5);
        let thickness = positive(style.underline.map(|line| line.thickness)).unwrap_or(1.0 / 12.0);
        Self {
            ascent,
            descent: line.map_or(0.2, |line| -in_ems(line.descender)),
            line_gap: line.map_or(0.0, |line| in_ems(line.line_gap)),
            x_height,
            cap_height: positive(metrics.cap_height).or_else(|| height('H')).unwrap_or(ascent),
            zero_width: glyph('0').map_or(0.5, |zero| f64::from(font.glyph_metrics().h_advance(zero)) / em),
            subscript_offset: positive(style.subscript.map(|script| script.y_offset)).unwrap_or(0.2),
            superscript_offset: positive(style.superscript.map(|script| script.y_offset)).unwrap_or(1.0 / 3.0),
            underline: Decoration { offset: style.underline.map_or(0.1, |line| -in_ems(line.position)), thickness },
            line_through: Decoration {
                offset: -positive(style.strike_through.map(|line| line.position)).unwrap_or(x_height / 2.0),
                thickness,
            },
        }
    }
}

/// What is done to a face's outlines when its family has no bold or no italic face.
#[derive(Clone, Copy)]
pub(crate) struct Synthesis {
    bold: bool,
    oblique: bool,
}

impl Synthesis {
    pub const COUNT: usize = 4;

    pub fn needed(offered: &Attributes, spec: &FontSpec) -> Self {
        const BOLD_FROM: f32 = 600.0;
        Self {
            bold: spec.weight >= BOLD_FROM && nearest(offered.weight, spec.weight) < BOLD_FROM,
            oblique: spec.style != FontStyle::Normal && offered.style == FontStyle::Normal,
        }
    }

    pub fn index(self) -> usize {
        2 * usize::from(self.bold) + usize::from(self.oblique)
    }

    fn apply(self, mut outline: BezPath) -> BezPath {
        /// How far each edge moves outwards, in ems, and the slope of the slant. Both are Chromium's.
        const THICKENING: f64 = 1.0 / 56.0;
        const SLANT: f64 = 0.25;
        if self.bold {
            outline =
                kurbo::expand_path(&outline, Diagonal2::new(THICKENING, THICKENING), kurbo::Join::Miter, 4.0, 1e-3);
        }
        if self.oblique {
            outline.apply_affine(Affine::skew(-SLANT, 0.0));
        }
        outline
    }
}

/// What a glyph looks like, in ems from its origin.
#[derive(Debug)]
pub enum GlyphArt {
    /// A shape that takes the text's paint. It is empty for a space.
    Outline(BezPath),
    /// Layers of the font's own colours, which [`GlyphPainter`](crate::GlyphPainter) draws.
    Layers,
    /// An image, and the rectangle that it fills.
    Bitmap(Image, Rect),
    /// The element with the id `glyphN` of an SVG document, where N is the glyph's id.
    Svg {
        /// The document, which may be compressed with gzip.
        document: Vec<u8>,
        /// The units of the document in one em.
        units_per_em: f64,
        /// The glyph in one colour, for callers that cannot read SVG.
        outline: BezPath,
    },
}

pub(crate) struct Face {
    pub font: Font,
    pub family: String,
    pub metrics: Metrics,
    pub has_svg: bool,
    synthesis: Synthesis,
    plans: Mutex<Vec<Arc<ShapePlan>>>,
    glyphs: Mutex<HashMap<u32, Arc<GlyphArt>>>,
}

impl Face {
    /// The instance of `font` that is nearest to `spec`, within what it `offers`.
    pub fn new(font: &Font, family: &str, offers: &Attributes, spec: &FontSpec) -> Self {
        let mut font = font.clone();
        if !font.axes().is_empty() {
            let weight = (Tag::new(b"wght"), nearest(offers.weight, spec.weight));
            let width = (Tag::new(b"wdth"), nearest(offers.stretch, spec.stretch));
            let chosen = spec.variations.iter().map(|setting| (Tag::new(&setting.tag), setting.value));
            font = font.instance_builder().variations([weight, width].into_iter().chain(chosen)).build();
        }
        Self {
            metrics: Metrics::of(&font),
            has_svg: font.tables().svg().is_ok(),
            font,
            family: family.into(),
            synthesis: Synthesis::needed(offers, spec),
            plans: Mutex::default(),
            glyphs: Mutex::default(),
        }
    }

    pub fn has_feature(&self, tag: &[u8; 4]) -> bool {
        let features = self.font.tables().gsub().and_then(|table| table.feature_list());
        features.is_ok_and(|list| list.feature_records().iter().any(|record| record.feature_tag() == Tag::new(tag)))
    }

    /// The plan for shaping text with the script, direction and language of `buffer`.
    pub fn plan(&self, buffer: &Buffer, features: &[Feature]) -> Arc<ShapePlan> {
        /// Files choose their own languages and features, so only this many plans are kept.
        const KEPT_PLANS: usize = 32;
        let key = ShapePlanKey::new(&self.font, buffer.script(), buffer.direction());
        let key = key.language(buffer.language()).features(features);
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = plans.iter().find(|plan| key.matches(plan)) {
            return plan.clone();
        }
        let plan =
            Arc::new(ShapePlan::new(&self.font, buffer.direction(), buffer.script(), buffer.language(), features));
        plans.truncate(KEPT_PLANS - 1);
        plans.insert(0, plan.clone());
        plan
    }

    pub fn art(&self, glyph: u32) -> Arc<GlyphArt> {
        let mut glyphs = self.glyphs.lock().unwrap_or_else(PoisonError::into_inner);
        glyphs.entry(glyph).or_insert_with(|| Arc::new(self.read_art(glyph.into()))).clone()
    }

    /// From the font's units, in which y grows upwards, to ems.
    pub fn units_to_ems(&self) -> Affine {
        let scale = f64::from(self.font.units_per_em()).recip();
        Affine::scale_non_uniform(scale, -scale)
    }

    /// The outline of `glyph` in the font's units. A damaged glyph has none.
    pub fn outline_in_units(&self, glyph: GlyphId) -> BezPath {
        let mut pen = Pen(BezPath::new());
        let outline = self.font.outline_glyphs().get(glyph);
        match outline.map(|outline| outline.draw(&DrawOptions::new(), DrawMemory::Scratch, &mut pen)) {
            Some(Ok(_)) => pen.0,
            _ => BezPath::new(),
        }
    }

    fn read_art(&self, glyph: GlyphId) -> GlyphArt {
        if self.font.color_glyphs().get(glyph).is_some() {
            return GlyphArt::Layers;
        }
        if let Some(bitmap) = self.bitmap(glyph) {
            return bitmap;
        }
        let outline = self.synthesis.apply(self.units_to_ems() * self.outline_in_units(glyph));
        match self.font.tables().svg().ok().and_then(|table| table.glyph_data(glyph)) {
            Some(document) => {
                GlyphArt::Svg { document: document.into(), units_per_em: self.font.units_per_em().into(), outline }
            }
            None => GlyphArt::Outline(outline),
        }
    }

    fn bitmap(&self, glyph: GlyphId) -> Option<GlyphArt> {
        /// Emoji have up to 512 pixels on a side.
        const MAX_PIXELS: u64 = 1 << 18;
        let bitmap = self.font.bitmap_strikes().select_bitmap(glyph, None)?;
        let Pixels::Png(png) = bitmap.pixels() else { return None };
        let header = drypoint_codecs::decode::Header::read(png).ok().filter(|header| header.pixels() <= MAX_PIXELS)?;
        let pixels = header.decode(png).ok()?;
        let extents = bitmap.extents();
        let [left, top, width, height] =
            [extents.x_bearing, extents.y_bearing, extents.width, extents.height].map(f64::from);
        let frame = self.units_to_ems().transform_rect_bbox(Rect::new(left, top - height.abs(), left + width, top));
        let scale = Affine::scale_non_uniform(
            frame.width() / f64::from(pixels.width()),
            frame.height() / f64::from(pixels.height()),
        );
        let transform = scale.then_translate(frame.origin().to_vec2());
        let image = Image::new(pixels).with_sampling(Sampling::Bilinear).with_transform(transform);
        transform.is_finite().then_some(GlyphArt::Bitmap(image, frame))
    }
}

struct Pen(BezPath);

impl PathSink for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to((x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to((x, y));
    }

    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        self.0.quad_to((control_x, control_y), (x, y));
    }

    fn curve_to(&mut self, first_x: f32, first_y: f32, second_x: f32, second_y: f32, x: f32, y: f32) {
        self.0.curve_to((first_x, first_y), (second_x, second_y), (x, y));
    }

    fn close(&mut self) {
        self.0.close_path();
    }
}
