//! Labels: a few lines of text in one font, placed in a scene by an anchor.

use std::ops::Range;

use drypoint_scene::kurbo::{Affine, Point, Rect, Vec2};
use drypoint_scene::{Color, Scene};

use crate::{Direction, Error, FontLibrary, FontSpec, GlyphPainter, Paragraph, Run, Shaper, Substitution};

/// The side of a label that lies at its position, and to which its lines are aligned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum HorizontalAnchor {
    #[default]
    Left,
    Center,
    Right,
}

/// The level of a label that lies at its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VerticalAnchor {
    /// The top of its box.
    Top,
    /// The middle of its box.
    Middle,
    /// The baseline of its first line.
    #[default]
    Baseline,
    /// The bottom of its box.
    Bottom,
}

/// What the labels of one call have in common.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelStyle {
    /// The font.
    pub font: FontSpec,
    /// The size of an em.
    pub size: f64,
    /// From one baseline to the next, in ems. By default, the font's own.
    pub line_spacing: Option<f64>,
    /// The point of a label's box that lies at its position.
    pub anchor: (HorizontalAnchor, VerticalAnchor),
    /// Radians from the x axis towards the y axis, which is clockwise on the screen, about the label's position.
    pub rotation: f64,
    /// How far the box reaches beyond the text on every side.
    pub padding: f64,
}

impl LabelStyle {
    /// Upright text of this size in the default font, which starts on its baseline.
    pub fn new(size: f64) -> Self {
        let anchor = Default::default();
        Self { font: FontSpec::default(), size, line_spacing: None, anchor, rotation: 0.0, padding: 0.0 }
    }

    fn validate(&self) -> Result<(), LabelError> {
        let check = |what, expected, value: f64, range: std::ops::RangeInclusive<f64>| {
            range.contains(&value).then_some(()).ok_or(drypoint_scene::Error::Value { what, expected, value })
        };
        let length = |what, value| check(what, "finite and not negative", value, 0.0..=f64::MAX);
        length("a font's size", self.size)?;
        length("the spacing of lines", self.line_spacing.unwrap_or(0.0))?;
        length("a label's padding", self.padding)?;
        check("a label's rotation", "finite", self.rotation, f64::MIN..=f64::MAX)?;
        Ok(check("a font's weight", "from 1 to 1000", self.font.weight.into(), 1.0..=1000.0)?)
    }
}

/// One piece of text, and where it goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label<'a> {
    /// It may have several lines. Each is read in the direction of its first letter.
    pub text: &'a str,
    /// Where its anchor lies. If that is not finite, the label is skipped.
    pub position: Point,
    /// The colour of its glyphs.
    pub color: Color,
    /// The colour of its box.
    pub background: Option<Color>,
}

impl<'a> Label<'a> {
    /// A label with no background.
    pub fn new(text: &'a str, position: impl Into<Point>, color: Color) -> Self {
        Self { text, position: position.into(), color, background: None }
    }
}

/// The box of a label, without its padding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LabelSize {
    /// The advance of its longest line.
    pub width: f64,
    /// From the font's ascent on the first line to its descent on the last.
    pub height: f64,
    /// From the top of the box to the first baseline.
    pub baseline: f64,
}

/// Why labels cannot be drawn.
#[derive(Debug, thiserror::Error)]
pub enum LabelError {
    /// There is no font at all.
    #[error(transparent)]
    Fonts(#[from] Error),
    /// A number or a colour is out of its range.
    #[error(transparent)]
    Scene(#[from] drypoint_scene::Error),
}

/// Measures labels and draws them in scenes.
///
/// ```
/// use drypoint_scene::{Color, Scene};
/// use drypoint_text::{FontLibrary, FontOptions, HorizontalAnchor, Label, LabelStyle, Labeller, VerticalAnchor};
///
/// let fonts = FontLibrary::new(FontOptions::default())?;
/// let mut labeller = Labeller::new(&fonts);
/// let style = LabelStyle { anchor: (HorizontalAnchor::Right, VerticalAnchor::Top), ..LabelStyle::new(20.0) };
/// let Ok(size) = labeller.measure("Two\nlines", &style) else { return Ok(()) }; // No font is installed.
///
/// let mut scene = Scene::new();
/// labeller.draw(&mut scene, [Label::new("Two\nlines", (100.0, 0.0), Color::BLACK)], &style)?;
/// let ink = scene.bounds().unwrap();
/// assert!(ink.x0 > 99.0 - size.width && ink.x1 < 101.0 && ink.y0 > 0.0 && ink.y1 < size.height);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Labeller<'a> {
    shaper: Shaper<'a>,
}

/// A label that has been shaped. Its lengths are in the units of the scene.
struct Layout {
    paragraph: Paragraph,
    /// The clusters and the advance of each line.
    lines: Vec<(Range<usize>, f64)>,
    line_step: f64,
    size: LabelSize,
}

impl<'a> Labeller<'a> {
    /// A labeller that uses the fonts of `library`.
    pub fn new(library: &'a FontLibrary) -> Self {
        Self { shaper: Shaper::new(library) }
    }

    /// The size of a label that holds `text`.
    pub fn measure(&mut self, text: &str, style: &LabelStyle) -> Result<LabelSize, LabelError> {
        style.validate()?;
        Ok(self.lay_out(text, style)?.size)
    }

    /// Draws `labels` in turn, under the scene's transform. Each glyph's outline is stored once for the call. After an
    /// error the scene is as it was.
    pub fn draw<'t>(
        &mut self,
        scene: &mut Scene,
        labels: impl IntoIterator<Item = Label<'t>>,
        style: &LabelStyle,
    ) -> Result<(), LabelError> {
        style.validate()?;
        let (mut drawn, mut painter) = (Scene::new(), GlyphPainter::default());
        for label in labels.into_iter().filter(|label| label.position.is_finite() && !label.text.is_empty()) {
            let layout = self.lay_out(label.text, style)?;
            let LabelSize { width, height, baseline } = layout.size;
            let frame = Rect::new(0.0, 0.0, width, height).inflate(style.padding, style.padding);
            let (anchor_x, alignment) = match style.anchor.0 {
                HorizontalAnchor::Left => (frame.x0, 0.0),
                HorizontalAnchor::Center => (frame.center().x, 0.5),
                HorizontalAnchor::Right => (frame.x1, 1.0),
            };
            let anchor_y = match style.anchor.1 {
                VerticalAnchor::Top => frame.y0,
                VerticalAnchor::Middle => frame.center().y,
                VerticalAnchor::Baseline => baseline,
                VerticalAnchor::Bottom => frame.y1,
            };
            let turned = Affine::rotate(style.rotation).then_translate(label.position.to_vec2());
            let placement = turned.pre_translate(Vec2::new(-anchor_x, -anchor_y));
            if let Some(background) = label.background {
                drawn.set_transform(placement)?;
                drawn.fill(&frame, background)?;
            }
            for (row, (clusters, advance)) in layout.lines.iter().enumerate() {
                let mut pen = Vec2::new((width - advance) * alignment, baseline + row as f64 * layout.line_step);
                for cluster in layout.paragraph.visual_order(clusters.clone()).map(|at| &layout.paragraph.clusters[at])
                {
                    let from_ems = placement.pre_translate(pen).pre_scale(style.size);
                    for glyph in layout.paragraph.glyphs(cluster) {
                        painter.fill(&self.shaper, &mut drawn, glyph, from_ems, label.color)?;
                    }
                    pen.x += f64::from(cluster.advance) * style.size;
                }
            }
        }
        Ok(scene.append(&drawn)?)
    }

    /// The families and characters that were missing since the last call.
    pub fn take_substitutions(&mut self) -> Vec<Substitution> {
        self.shaper.take_substitutions()
    }

    fn lay_out(&mut self, text: &str, style: &LabelStyle) -> Result<Layout, Error> {
        let font = self.shaper.font(&style.font)?;
        let mut paragraph = Paragraph::default();
        let mut lines = Vec::new();
        for line in text.lines() {
            let direction = match unicode_bidi::get_base_direction(line) {
                unicode_bidi::Direction::Rtl => Direction::RightToLeft,
                _ => Direction::LeftToRight,
            };
            let first = paragraph.clusters.len();
            if !line.is_empty() {
                self.shaper.shape(line, &[Run { end: line.len(), font }], direction, &mut paragraph);
            }
            let ems: f64 = paragraph.clusters[first..].iter().map(|cluster| f64::from(cluster.advance)).sum();
            lines.push((first..paragraph.clusters.len(), ems * style.size));
        }
        let metrics = self.shaper.metrics(font);
        let line_height = metrics.ascent + metrics.descent;
        let line_step = style.line_spacing.unwrap_or(line_height + metrics.line_gap) * style.size;
        let size = LabelSize {
            width: lines.iter().map(|&(_, advance)| advance).fold(0.0, f64::max),
            height: line_height * style.size + lines.len().saturating_sub(1) as f64 * line_step,
            baseline: metrics.ascent * style.size,
        };
        Ok(Layout { paragraph, lines, line_step, size })
    }
}
