//! The text of a block, with the inline elements in it, shaped and ready to be broken into lines.

use std::cell::OnceCell;
use std::ops::Range;

use drypoint_text::{Paragraph, Run};
use taffy::NodeId;

use crate::LimitError;
use crate::css::{SizedFont, Style};
use crate::dom::Element;
use crate::draw::Reader;
use crate::draw::text::{bidi_controls, push_transformed};
use crate::error::Result;
use crate::limits::cost;
use crate::session::Session;
use crate::values::{LineHeight, ListPosition, ListStyle, VerticalAlign, WhiteSpace, WordBreak};

/// Stands in the text for an inline block or an image.
const OBJECT: char = '\u{fffc}';

/// The bullet or the number of a list item, or the ellipsis that ends a line which is too long.
#[derive(Clone)]
pub(super) struct Marker {
    pub style: Style,
    /// Empty for a bullet, which is drawn as a shape.
    pub text: String,
}

impl Marker {
    pub fn new(style: &Style, ordinal: i64) -> Option<Self> {
        let text = match (style.text.list_style, ordinal) {
            (ListStyle::None, _) => return None,
            (ListStyle::Disc | ListStyle::Circle | ListStyle::Square, _) => String::new(),
            (ListStyle::LowerAlpha, 1..) => alphabetic(ordinal) + ". ",
            (ListStyle::UpperAlpha, 1..) => alphabetic(ordinal).to_uppercase() + ". ",
            (ListStyle::LowerRoman, 1..4000) => roman(ordinal) + ". ",
            (ListStyle::UpperRoman, 1..4000) => roman(ordinal).to_uppercase() + ". ",
            _ => format!("{ordinal}. "),
        };
        Some(Self { style: style.clone(), text })
    }
}

fn alphabetic(ordinal: i64) -> String {
    let higher = if ordinal > 26 { alphabetic((ordinal - 1) / 26) } else { String::new() };
    format!("{higher}{}", char::from(b'a' + ((ordinal - 1) % 26) as u8))
}

fn roman(mut ordinal: i64) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut text = String::new();
    for (value, letters) in values.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')) {
        text += &letters.repeat((ordinal / value) as usize);
        ordinal %= value;
    }
    text
}

/// A marker that has been shaped.
pub(super) struct ShapedMarker {
    pub style: Style,
    pub font: SizedFont,
    pub paragraph: Paragraph,
    /// The room that it takes before the first line's text.
    pub width: f64,
}

/// The block itself, or an inline element in it.
pub(super) struct Span<'a> {
    pub element: Element<'a>,
    pub style: Style,
    /// `None` where the font size is zero, which diagrams use to make a line as low as what it holds.
    pub font: Option<SizedFont>,
    /// How far its baseline is below the line's.
    pub baseline: f64,
    /// How far it and the spans around it reach above and below the line's baseline.
    pub extent: [f64; 2],
    /// The product of its opacity and those of the inline elements around it.
    pub opacity: f32,
    pub items: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ItemKind {
    Text,
    /// A space that takes no room at the end of a line.
    HangingSpace,
    Break,
    /// An index into [`Inline::atomics`].
    Atomic(usize),
}

/// A cluster of the paragraph.
pub(super) struct Item {
    pub kind: ItemKind,
    pub span: usize,
    pub advance: f64,
    /// The margins, borders and padding of the spans that start just before it, and of those that end just after it.
    pub edges: [f64; 2],
    /// When a line may be broken before it.
    pub break_before: WordBreak,
}

pub(super) struct Inline<'a> {
    pub paragraph: Paragraph,
    pub items: Vec<Item>,
    /// The first is the block's own.
    pub spans: Vec<Span<'a>>,
    pub atomics: Vec<NodeId>,
    pub marker: Option<ShapedMarker>,
    /// Its narrowest and its widest width, once they are known.
    pub intrinsic_widths: OnceCell<[f32; 2]>,
}

#[derive(Clone)]
struct OpenSpan<'a> {
    element: Element<'a>,
    style: Style,
    parent: usize,
    bytes: Range<usize>,
}

/// Gathers text, and collapses its white space as it comes.
pub(super) struct InlineBuilder<'a> {
    text: String,
    /// Where each stretch of the text ends, and its span.
    pieces: Vec<(usize, usize)>,
    spans: Vec<OpenSpan<'a>>,
    current: usize,
    atomics: Vec<NodeId>,
    /// True at the start of a line and after a collapsible space, where another such space is dropped.
    skips_space: bool,
}

impl<'a> InlineBuilder<'a> {
    pub fn new(element: Element<'a>, style: &Style) -> Self {
        let spans = vec![OpenSpan { element, style: style.clone(), parent: 0, bytes: 0..usize::MAX }];
        Self { text: String::new(), pieces: Vec::new(), spans, current: 0, atomics: Vec::new(), skips_space: true }
    }

    pub fn open(&mut self, element: Element<'a>, style: &Style) {
        self.spans.push(OpenSpan {
            element,
            style: style.clone(),
            parent: self.current,
            bytes: self.text.len()..usize::MAX,
        });
        self.current = self.spans.len() - 1;
        self.push_str(bidi_controls(style)[0]);
    }

    pub fn close(&mut self) {
        self.push_str(bidi_controls(&self.spans[self.current].style)[1]);
        self.spans[self.current].bytes.end = self.text.len();
        self.current = self.spans[self.current].parent;
    }

    pub fn push_break(&mut self, element: Element<'a>, style: &Style) {
        self.open(element, style);
        self.push_str("\n");
        self.close();
        self.skips_space = true;
    }

    pub fn push_atomic(&mut self, node: NodeId) {
        self.atomics.push(node);
        self.push_str(OBJECT.encode_utf8(&mut [0; 4]));
        self.skips_space = false;
    }

    pub fn push_text(&mut self, text: &str, session: &Session) -> Result {
        const TAB_SIZE: usize = 8;
        let properties = &self.spans[self.current].style.text;
        let white_space = properties.white_space;
        let limit = session.options.limits.text_bytes;
        session.charge(text.len() as u64)?;
        for character in text.chars().filter(|&character| character != OBJECT) {
            let is_break = character == '\n' && white_space.keeps_newlines();
            let is_collapsible =
                !is_break && white_space.collapses_spaces() && matches!(character, ' ' | '\t' | '\n' | '\r');
            match character {
                _ if is_collapsible && self.skips_space => {}
                _ if is_collapsible => self.text.push(' '),
                '\t' => {
                    let column = self.text.chars().rev().take_while(|&earlier| earlier != '\n').take(1024).count();
                    self.text.extend(std::iter::repeat_n(' ', TAB_SIZE - column % TAB_SIZE));
                }
                _ => push_transformed(character, self.text.chars().next_back(), properties.transform, |value| {
                    self.text.push(value)
                }),
            }
            self.skips_space = is_collapsible || is_break;
            if self.text.len() as u64 > limit {
                return Err(LimitError::TextBytes(limit).into());
            }
        }
        self.push_str("");
        Ok(())
    }

    /// Appends `text`, and gives the current span all that has no span yet.
    fn push_str(&mut self, text: &str) {
        self.text += text;
        if self.text.len() > self.pieces.last().map_or(0, |&(end, _)| end) {
            self.pieces.push((self.text.len(), self.current));
        }
    }

    /// Shapes the text so far, unless there is none, and gives it `marker`. The spans that are open stay open.
    pub fn take(&mut self, reader: &Reader<'a>, marker: &mut Option<Marker>) -> Result<Option<Inline<'a>>> {
        if self.text.is_empty() {
            return Ok(None);
        }
        let lineage = std::iter::successors(Some(self.current), |&span| (span > 0).then(|| self.spans[span].parent));
        let open: Vec<usize> = lineage.collect();
        reader.session.charge(cost::ELEMENT * open.len() as u64)?;
        let mut next = Self::new(self.spans[0].element, &self.spans[0].style);
        for &span in open.iter().rev().skip(1) {
            next.spans.push(OpenSpan { parent: next.current, bytes: 0..usize::MAX, ..self.spans[span].clone() });
            next.current += 1;
        }
        std::mem::replace(self, next).finish(reader, marker.take()).map(Some)
    }

    fn finish(self, reader: &Reader<'a>, marker: Option<Marker>) -> Result<Inline<'a>> {
        let mut spans: Vec<Span> = Vec::with_capacity(self.spans.len());
        for open in &self.spans {
            spans.push(Span::new(reader, open, spans.get(open.parent))?);
        }
        let mut paragraph = Paragraph::default();
        let is_only_objects = self.text.chars().all(|character| character == OBJECT);
        if is_only_objects {
            self.text.char_indices().for_each(|(offset, _)| paragraph.push_placeholder(offset));
        } else {
            let mut runs: Vec<(Run, f64)> = Vec::new();
            for &(end, span) in &self.pieces {
                let font = spans[span].font.map_or_else(|| reader.fonts.select(&spans[span].style, false), Ok)?;
                match runs.last_mut() {
                    Some((run, size)) if run.font == font.id && *size == font.size => run.end = end,
                    _ => runs.push((Run { end, font: font.id }, font.size)),
                }
            }
            let runs: Vec<Run> = runs.into_iter().map(|(run, _)| run).collect();
            reader.fonts.shape(spans[0].element, &self.text, &runs, spans[0].style.text.direction, &mut paragraph)?;
        }
        reader.session.charge(cost::MEASUREMENT * paragraph.clusters.len() as u64)?;

        let mut items = self.items(&paragraph, &spans);
        for (span, open) in spans.iter_mut().zip(&self.spans).skip(1) {
            let before = |offset| paragraph.clusters.partition_point(|cluster| (cluster.start as usize) < offset);
            span.items = before(open.bytes.start)..before(open.bytes.end);
            if !span.items.is_empty() {
                let [left, right] = span.style.inline_edges();
                let [left_margin, right_margin] = span.style.inline_margins();
                items[span.items.start].edges[0] += left + left_margin;
                items[span.items.end - 1].edges[1] += right + right_margin;
            }
        }
        let marker = marker.map(|marker| ShapedMarker::new(reader, spans[0].element, marker)).transpose()?;
        Ok(Inline { paragraph, items, spans, atomics: self.atomics, marker, intrinsic_widths: OnceCell::new() })
    }

    fn items(&self, paragraph: &Paragraph, spans: &[Span]) -> Vec<Item> {
        let wraps = spans.iter().any(|span| span.style.text.white_space.wraps());
        let mut breaks = wraps.then(|| drypoint_text::line_breaks(&self.text)).into_iter().flatten().peekable();
        let mut pieces = self.pieces.iter().peekable();
        let mut atomics = 0..;
        let mut previous_white_space = WhiteSpace::NoWrap;
        let item = |cluster: &drypoint_text::Cluster| {
            let offset = cluster.start as usize;
            while pieces.next_if(|&&(end, _)| end <= offset).is_some() {}
            while breaks.next_if(|&place| place < offset).is_some() {}
            let span = pieces.peek().map_or(0, |&&(_, span)| span);
            let style = &spans[span].style;
            let white_space = style.text.white_space;
            let (before, after) = self.text.split_at(offset);
            let kind = match after.chars().next() {
                Some('\n') => ItemKind::Break,
                Some(OBJECT) => ItemKind::Atomic(atomics.next().unwrap_or_default()),
                Some(' ') if !matches!(white_space, WhiteSpace::BreakSpaces | WhiteSpace::Pre) => {
                    ItemKind::HangingSpace
                }
                _ => ItemKind::Text,
            };
            let size = spans[span].font.map_or(0.0, |font| font.size);
            let mut advance = f64::from(cluster.advance) * size;
            if !cluster.is_cursive && advance != 0.0 {
                advance += style.font.letter_spacing.0.map_or(0.0, |spacing| spacing.of(size));
            }
            if after.starts_with([' ', '\u{a0}']) {
                advance += style.text.word_spacing.0.map_or(0.0, |spacing| spacing.of(size));
            }
            let may_break = breaks.peek() == Some(&offset) && browsers_break(before, after)
                || previous_white_space == WhiteSpace::BreakSpaces && before.ends_with(' ');
            let break_before = match (style.text.word_break, style.text.overflow_wrap) {
                _ if !std::mem::replace(&mut previous_white_space, white_space).wraps() && !white_space.wraps() => {
                    WordBreak::Never
                }
                _ if may_break => WordBreak::Anywhere,
                _ if kind == ItemKind::HangingSpace => WordBreak::Never,
                (WordBreak::IfTooLong, _) => WordBreak::IfTooLongOrShrunk,
                (WordBreak::Never, in_a_word) | (in_a_word, _) => in_a_word,
            };
            Item { kind, span, advance, edges: [0.0; 2], break_before }
        };
        paragraph.clusters.iter().map(item).collect()
    }
}

/// Whether browsers take a break that Unicode allows. Between two printing ASCII characters they take few: not after `/`.
fn browsers_break(before: &str, after: &str) -> bool {
    match (before.as_bytes().last(), after.as_bytes().first()) {
        (Some(last), Some(first)) if last.is_ascii_graphic() && first.is_ascii_graphic() => matches!(last, b'-' | b'?'),
        _ => true,
    }
}

impl SizedFont {
    /// Its ascent and descent in pixels. Browsers round each to a whole pixel for HTML.
    pub(super) fn rounded_extent(&self) -> [f64; 2] {
        [self.metrics.ascent, self.metrics.descent].map(|ems| (ems * self.size).round())
    }
}

impl<'a> Span<'a> {
    fn new(reader: &Reader<'a>, open: &OpenSpan<'a>, parent: Option<&Self>) -> Result<Self> {
        let style = &open.style;
        let font = (style.font.pixels() > 0.0).then(|| reader.fonts.select(style, false)).transpose()?;
        let [ascent, descent] = font.map_or([0.0; 2], |font| font.rounded_extent());
        let line_height = match style.text.line_height {
            LineHeight::Normal => {
                ascent + descent + font.map_or(0.0, |font| (font.metrics.line_gap * font.size).round())
            }
            LineHeight::Multiple(multiple) => multiple * style.font.pixels(),
            LineHeight::Pixels(pixels) => pixels,
        };
        let above = ascent + ((line_height - ascent - descent) / 2.0).floor();
        let own = [above, line_height - above];
        let baseline = parent.map_or(0.0, |parent| parent.baseline_of(style.details.vertical_align, own));
        let outer = parent.map_or([f64::MIN; 2], |parent| parent.extent);
        let extent = [outer[0].max(own[0] - baseline), outer[1].max(own[1] + baseline)];
        let opacity = parent.map_or(1.0, |parent| parent.opacity * style.effects.opacity.0);
        Ok(Self { element: open.element, style: style.clone(), font, baseline, extent, opacity, items: 0..0 })
    }

    /// How far below the line's baseline that of something inside this span lies, which reaches `above` and `below` it.
    pub fn baseline_of(&self, align: VerticalAlign, [above, below]: [f64; 2]) -> f64 {
        let size = self.style.font.pixels();
        let [ascent, descent] = self.font.map_or([0.0; 2], |font| font.rounded_extent());
        self.baseline
            + match align {
                VerticalAlign::Length(length) => -length.of(above + below),
                VerticalAlign::Sub => size / 5.0 + 1.0,
                VerticalAlign::Super => -(size / 3.0 + 1.0),
                VerticalAlign::Middle => {
                    (above - below - self.font.map_or(0.0, |font| font.metrics.x_height * font.size)) / 2.0
                }
                VerticalAlign::TextTop => above - ascent,
                VerticalAlign::TextBottom => descent - below,
                VerticalAlign::Top => above - self.extent[0] - self.baseline,
                VerticalAlign::Bottom => self.extent[1] - below - self.baseline,
            }
    }
}

impl ShapedMarker {
    /// The room between a bullet and its text, in pixels.
    pub const BULLET_GAP: f64 = 7.0;

    pub fn new(reader: &Reader, element: Element, Marker { style, text }: Marker) -> Result<Self> {
        let font = reader.fonts.select(&style, false)?;
        let mut paragraph = Paragraph::default();
        let mut width = (font.rounded_extent()[0] * 2.0 / 3.0).floor() + Self::BULLET_GAP;
        if !text.is_empty() {
            reader.fonts.shape(
                element,
                &text,
                &[Run { end: text.len(), font: font.id }],
                Default::default(),
                &mut paragraph,
            )?;
            width = paragraph.clusters.iter().map(|cluster| f64::from(cluster.advance) * font.size).sum();
        }
        Ok(Self { style, font, paragraph, width })
    }

    /// The room that it takes from the first line.
    pub fn inside_width(&self) -> f64 {
        if self.style.text.list_position == ListPosition::Inside { self.width } else { 0.0 }
    }
}
