//! Splitting a paragraph by font, direction and script, and shaping each piece.

use std::ops::Range;
use std::sync::Arc;

use drypoint_scene::kurbo::{Affine, BezPath};
use foldhash::HashMap;
use harfrust::{Buffer, Feature, Language, ShapeOptions, ShaperFont, Tag};
use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_script::{Script, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

use crate::face::Face;
use crate::selection::Selection;
use crate::{
    Cluster, Direction, Error, FontId, FontLibrary, FontSpec, Glyph, GlyphArt, Metrics, Paragraph, Substitution,
    WebFont, unicode,
};

/// The size of small capitals that are made from capitals.
const SMALL_CAPS_SCALE: f32 = 0.7;

/// A part of a paragraph that has one font. Ligatures and kerning do not cross from one run to the next.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The byte offset at which it ends. It starts where the run before it ends.
    pub end: usize,
    /// Its font.
    pub font: FontId,
}

/// What all the text of one call of the shaping engine has in common.
#[derive(Clone, Copy, PartialEq)]
struct Item {
    font: FontId,
    face: u32,
    level: u8,
    script: Script,
    /// True for lower case that is drawn as scaled capitals.
    is_scaled_capitals: bool,
}

/// Shapes the text of one document.
pub struct Shaper<'a> {
    selection: Selection<'a>,
    buffer: Buffer,
    /// ASCII runs that have been shaped, and for each font the clusters that each of its runs has there.
    shaped: Paragraph,
    shaped_runs: HashMap<FontId, HashMap<Box<str>, Range<usize>>>,
}

impl<'a> Shaper<'a> {
    /// A shaper that uses the fonts of `library`.
    pub fn new(library: &'a FontLibrary) -> Self {
        Self {
            selection: Selection::new(library),
            buffer: Buffer::new(),
            shaped: Paragraph::default(),
            shaped_runs: HashMap::default(),
        }
    }

    /// Adds a font of the document's own. It serves the fonts that are looked up after this call.
    pub fn add_web_font(&mut self, font: WebFont) {
        self.selection.add_web_font(font);
    }

    /// Looks up the families of `spec`. This fails only if there is no font at all.
    pub fn font(&mut self, spec: &FontSpec) -> Result<FontId, Error> {
        self.selection.font(spec)
    }

    /// The metrics of the first face of `font` that is there.
    pub fn metrics(&self, font: FontId) -> &Metrics {
        self.selection.metrics(font)
    }

    /// The metrics of the face that `glyph` comes from.
    pub fn glyph_metrics(&self, glyph: &Glyph) -> &Metrics {
        &self.face(glyph).metrics
    }

    /// What has been substituted since the last call.
    pub fn take_substitutions(&mut self) -> Vec<Substitution> {
        std::mem::take(&mut self.selection.substitutions)
    }

    /// How many faces have been considered since the last call, for callers that bound their work.
    pub fn take_steps(&mut self) -> u64 {
        std::mem::take(&mut self.selection.steps)
    }

    /// The family of each face that has been used. A name comes once for each weight and style.
    pub fn families(&self) -> impl Iterator<Item = &str> {
        self.selection.faces.iter().map(|face| face.family.as_str())
    }

    /// What `glyph` looks like.
    pub fn art(&self, glyph: &Glyph) -> Arc<GlyphArt> {
        self.face(glyph).art(glyph.id)
    }

    /// Whether the font of `glyph` has glyphs that are [`GlyphArt::Svg`]. This is quicker than asking for its art.
    pub fn may_be_svg(&self, glyph: &Glyph) -> bool {
        self.face(glyph).has_svg
    }

    /// Appends the outline of `glyph` to `path`, if it has one. `transform` places its cluster's em square.
    pub fn append_outline(&self, glyph: &Glyph, transform: Affine, path: &mut BezPath) {
        if let GlyphArt::Outline(outline) | GlyphArt::Svg { outline, .. } = &*self.art(glyph) {
            let transform = glyph.place(transform);
            path.extend(outline.iter().map(|element| transform * element));
        }
    }

    /// Shapes `text`, which `runs` cover, and appends it to `paragraph`. The clusters' offsets are those in `text`.
    pub fn shape(&mut self, text: &str, runs: &[Run], direction: Direction, paragraph: &mut Paragraph) {
        let levels = (direction == Direction::RightToLeft || !text.is_ascii()).then(|| {
            let base = if direction == Direction::RightToLeft { Level::rtl() } else { Level::ltr() };
            ParagraphBidiInfo::new(text, Some(base)).levels
        });
        let levels = levels.filter(|levels| levels.iter().any(|level| level.number() != 0));
        let mut start = 0;
        for &Run { end, font } in runs {
            let is_plain = levels.is_none() && !self.spec(font).small_caps;
            if is_plain && self.selection.is_plain(font, &text[start..end]) {
                self.shape_plain(text, start..end, font, paragraph);
            } else {
                for (range, item) in self.itemize(text, start..end, font, levels.as_deref()) {
                    self.shape_item(text, range, item, paragraph);
                }
            }
            start = end;
        }
    }

    pub(crate) fn face(&self, glyph: &Glyph) -> &Face {
        &self.selection.faces[glyph.face as usize]
    }

    fn spec(&self, font: FontId) -> &FontSpec {
        &self.selection.fonts[font.0 as usize].spec
    }

    /// Shapes left-to-right ASCII in the primary face, or copies it if the same run has been shaped before.
    fn shape_plain(&mut self, text: &str, range: Range<usize>, font: FontId, paragraph: &mut Paragraph) {
        let run = &text[range.clone()];
        if let Some(known) = self.shaped_runs.get(&font).and_then(|runs| runs.get(run)) {
            return paragraph.append(&self.shaped, known.clone(), 0, range.start as u32);
        }
        let face = self.selection.fonts[font.0 as usize].primary;
        let script = if run.bytes().any(|byte| byte.is_ascii_alphabetic()) { Script::Latin } else { Script::Common };
        let first = paragraph.clusters.len();
        self.shape_item(
            text,
            range.clone(),
            Item { font, face, level: 0, script, is_scaled_capitals: false },
            paragraph,
        );
        let stored = self.shaped.clusters.len();
        self.shaped.append(paragraph, first..paragraph.clusters.len(), range.start as u32, 0);
        self.shaped_runs.entry(font).or_default().insert(run.into(), stored..self.shaped.clusters.len());
    }

    fn itemize(
        &mut self,
        text: &str,
        range: Range<usize>,
        font: FontId,
        levels: Option<&[Level]>,
    ) -> Vec<(Range<usize>, Item)> {
        let own_script = |character: char| {
            Some(character.script())
                .filter(|script| !matches!(script, Script::Common | Script::Inherited | Script::Unknown))
        };
        let run = &text[range.clone()];
        let small_caps = self.spec(font).small_caps;
        // Punctuation, digits and spaces take the script of the letters before them, or of the first ones after.
        let mut script = run.chars().find_map(own_script).unwrap_or(Script::Common);
        let mut items: Vec<(Range<usize>, Item)> = Vec::new();
        for (offset, grapheme) in run.grapheme_indices(true) {
            let start = range.start + offset;
            let face = self.selection.face_for(font, grapheme);
            let level = levels.map_or(0, |levels| levels[start].number());
            let turns = items.last().is_some_and(|(_, last)| last.level != level);
            script = grapheme.chars().find_map(own_script).unwrap_or(if turns { Script::Common } else { script });
            let is_scaled_capitals = small_caps
                && grapheme.starts_with(char::is_lowercase)
                && !self.selection.faces[face as usize].has_feature(b"smcp");
            let item = Item { font, face, level, script, is_scaled_capitals };
            match items.last_mut() {
                Some((range, last)) if *last == item => range.end = start + grapheme.len(),
                _ => items.push((start..start + grapheme.len(), item)),
            }
        }
        items
    }

    fn shape_item(&mut self, text: &str, range: Range<usize>, item: Item, paragraph: &mut Paragraph) {
        let is_right_to_left = item.level % 2 == 1;
        let is_cursive = unicode::is_cursive(item.script);
        let spec = &self.selection.fonts[item.font.0 as usize].spec;
        let buffer = &mut self.buffer;
        buffer.clear();
        for (offset, character) in text[range.clone()].char_indices() {
            let cluster = (range.start + offset) as u32;
            if item.is_scaled_capitals {
                character.to_uppercase().for_each(|capital| buffer.push(capital.into(), cluster));
            } else if character.is_control() || character == '\u{fffc}' {
                // These have no glyph, and a zero width space is not drawn by any font.
                buffer.push(0x200b, cluster);
            } else {
                buffer.push(character.into(), cluster);
            }
        }
        if is_cursive {
            buffer.set_pre_context(&text[..range.start]);
            buffer.set_post_context(&text[range.end..]);
        }
        buffer.set_direction(if is_right_to_left {
            harfrust::Direction::RightToLeft
        } else {
            harfrust::Direction::LeftToRight
        });
        buffer.set_script(harfrust::Script::from_iso15924_tag(Tag::from_u32(item.script.as_iso15924_tag())));
        buffer.set_language(spec.language.as_ref().and_then(|language| language.parse::<Language>().ok()));

        let small_caps = spec.small_caps.then(|| Feature::new(Tag::new(b"smcp"), 1, ..));
        let chosen = spec.features.iter().map(|setting| Feature::new(Tag::new(&setting.tag), setting.value as u32, ..));
        let features: Vec<Feature> = small_caps.into_iter().chain(chosen).collect();
        let face = &self.selection.faces[item.face as usize];
        let plan = face.plan(buffer, &features);
        let options = ShapeOptions::new().plan(Some(&plan)).features(&features);
        // Only a font that is built to exhaust the shaper fails, and its text is left without glyphs.
        if harfrust::shape(&ShaperFont::new(&face.font), buffer, options).is_err() || buffer.is_empty() {
            return;
        }

        let scale = if item.is_scaled_capitals { SMALL_CAPS_SCALE } else { 1.0 };
        let unit = scale / f32::from(face.font.units_per_em());
        let first_cluster = paragraph.clusters.len();
        let mut positions = buffer.glyph_positions().iter();
        for infos in buffer.glyph_infos().chunk_by(|a, b| a.cluster == b.cluster) {
            let first_glyph = paragraph.glyphs.len() as u32;
            let mut advance = 0.0;
            for (info, position) in infos.iter().zip(&mut positions) {
                let offset = [advance + position.x_offset as f32 * unit, -(position.y_offset as f32) * unit];
                paragraph.glyphs.push(Glyph { face: item.face, id: info.glyph_id, offset, scale });
                advance += position.x_advance as f32 * unit;
            }
            let glyphs = first_glyph..paragraph.glyphs.len() as u32;
            paragraph.clusters.push(Cluster {
                start: infos[0].cluster,
                advance,
                level: item.level,
                is_cursive: is_cursive && text[infos[0].cluster as usize..].starts_with(char::is_alphabetic),
                glyphs,
            });
        }
        if is_right_to_left {
            paragraph.clusters[first_cluster..].reverse();
        }
    }
}

impl Glyph {
    /// From the glyph's own ems to the space that `cluster` leads to from its cluster's.
    pub fn place(&self, cluster: Affine) -> Affine {
        let [x, y] = self.offset.map(f64::from);
        let scale = f64::from(self.scale);
        cluster * Affine::new([scale, 0.0, 0.0, scale, x, y])
    }
}
